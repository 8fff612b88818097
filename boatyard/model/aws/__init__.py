"""From a spec to the tasks of an AWS cluster."""
