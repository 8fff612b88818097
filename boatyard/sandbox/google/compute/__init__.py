"""Compute Engine: generic methods, and a table of what is particular to each collection.

- An operation finishes on its first `get`, on its second `wait`, or after a second. Until then its
  target is `resourceNotReady`, and a deleted resource is still there.
- References must exist and come back as self-links, except a template's image. A resource in use
  cannot be deleted. For a network, that error arrives in the operation.
- A stale fingerprint is a 412, and so is a missing one in a patch, except a forwarding rule's.
- A repeated `requestId` gets the first operation.
- An instance can be in only one group that a backend service uses.
- Addresses and forwarding rules take labels only through `setLabels`. Two forwarding rules cannot
  share an address and a port.
- A manager, like a GKE pool, is refused a machine type that its zone does not offer.
- Instances come only from zonal managers, and have no disk resources. They keep their template
  until they are recreated, whatever the update policy.
"""

from boatyard.sandbox.google.compute import (
    balancers,
    console,
    disks,
    groups,
    locations,
    networks,
    shared_vpc,
    templates,
)
from boatyard.sandbox.google.compute.methods import register_collections
from boatyard.sandbox.google.compute.store import Compute

__all__ = [
    "Compute",
    "balancers",
    "console",
    "disks",
    "groups",
    "locations",
    "networks",
    "shared_vpc",
    "templates",
]

register_collections()
