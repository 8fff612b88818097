"""From a spec to the tasks of a GKE cluster."""
