"""GKE: clusters, node pools, and operations that run one at a time on a cluster."""

from boatyard.sandbox.google.container import controls, methods

__all__ = ["controls", "methods"]
