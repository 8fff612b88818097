"""The builders of a GKE cluster."""

from boatyard.model.gke.cluster import cluster, node_pools

BUILDERS = [cluster, node_pools]
