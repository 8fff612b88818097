"""From a spec to the tasks of a GCE cluster."""
