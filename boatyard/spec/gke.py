"""A GKE cluster's spec: one `ContainerCluster`, its `ContainerNodePool`s and its networks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from boatyard.clouds.gke_fields import Row, sections
from boatyard.spec.base import Model
from boatyard.spec.kinds import PROJECT, REMOVE_DEFAULT_POOL
from boatyard.spec.kinds.gke_models import (
    ContainerCluster,
    ContainerNodePool,
)
from boatyard.spec.kinds.gke_networks import ComputeNetwork, ComputeSubnetwork
from boatyard.spec.spec import BaseSpec

DELETION_POLICY = "cnrm.cloud.google.com/deletion-policy"
# Where GKE puts Services when it is given no range for them. Exports spell it out.
MANAGED_SERVICE_RANGE = "34.118.224.0/20"

NetworkDocument = ComputeNetwork | ComputeSubnetwork


@dataclass(frozen=True, kw_only=True)
class GkeSpec(BaseSpec):
    cluster: ContainerCluster
    pools: list[ContainerNodePool]  # sorted by name
    networks: list[ComputeNetwork] = field(default_factory=list)
    subnetworks: list[ComputeSubnetwork] = field(default_factory=list)

    @property
    def place(self) -> tuple[str, ...]:
        return self.project, self.cluster.location

    @property
    def group_names(self) -> set[str]:
        return {pool.name for pool in self.pools}

    @property
    def removes_default_pool(self) -> bool:
        return self.cluster.annotations.get(REMOVE_DEFAULT_POOL, "").lower() == "true"

    @property
    def compute_objects(self) -> list[NetworkDocument]:
        return [*self.networks, *self.subnetworks]

    def project_of(self, document: NetworkDocument) -> str:
        return document.annotations.get(PROJECT, self.project)

    def link_of(self, document: NetworkDocument) -> str:
        start = f"projects/{self.project_of(document)}"
        if isinstance(document, ComputeNetwork):
            return f"{start}/global/networks/{document.cloud_name}"
        return f"{start}/regions/{document.region}/subnetworks/{document.cloud_name}"

    def document_at(self, link: str | None) -> NetworkDocument | None:
        """Return the document that describes the network or subnetwork with this link."""
        return next((one for one in self.compute_objects if self.link_of(one) == link), None)


def given_fields(document: Model) -> Iterator[tuple[Row, Any]]:
    """Yield the row of each field that the document has, at any depth, and the block it is in."""

    def below(block: Row, owner: Model) -> Iterator[tuple[Row, Any]]:
        for row in block.rows:
            if row.in_spec and owner.given(row.attribute):
                yield row, owner
                value = getattr(owner, row.attribute)
                for item in value if isinstance(value, list) else [value]:
                    if row.rows and item:
                        yield from below(row, item)

    for section in ("Nodes", type(document).__name__):
        yield from below(sections()[section], document)
