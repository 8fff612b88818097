"""The kinds of Google Cloud resource that a GCE cluster has."""
