"""GKE: clusters, node pools, and operations that run one at a time on a cluster.

A test replays six recordings of real GKE and compares the answers, apart from ids, times, versions,
chosen ranges and node counts. They cover zonal Standard clusters. The rest follows the discovery
document, Terraform's provider and bug reports, or is a guess. Most error messages are our own.

- An update takes one field and replaces the message that it names. Add-ons and endpoints merge.
- A new cluster joins the most mature channel that has its version, or `REGULAR`. In a channel,
  pools must have auto-upgrade and auto-repair.
- A pool gets GKE's own scopes, taints, labels and GPU driver. Whether its machine type supports
  its other settings is not checked.
- An Autopilot cluster lists two empty pools, and refuses every call on pools.
"""

from boatyard.sandbox.google.container import controls, methods

__all__ = ["controls", "methods"]
