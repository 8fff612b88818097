"""The kinds that a GKE cluster has."""
