from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from boatyard.clouds.google import Google, Json
from boatyard.tasks.gce.base import ComputeTask
from boatyard.tasks.gce.blockers import CALLS, users_of_network
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import IMMUTABLE
from boatyard.tasks.task import Found
from boatyard.tasks.terraform import Resource


@dataclass(frozen=True, kw_only=True)
class Network(ComputeTask):
    """A VPC network."""

    phase = Phase.NETWORK
    collection, path = "networks", "global/networks"
    terraform_type = "google_compute_network"
    writes = CALLS

    automatic_subnets: Annotated[bool | None, IMMUTABLE] = None

    @classmethod
    def read(cls, item: Json) -> dict[str, Any]:
        return {"automatic_subnets": item.get("autoCreateSubnetworks", False)}

    def body(self) -> Json:
        return {"autoCreateSubnetworks": self.automatic_subnets}

    @classmethod
    def blockers(cls, google: Google, found: Found[Any]) -> Iterator[str]:
        return users_of_network(google, found.id)

    def terraform(self) -> Resource:
        return self.resource(auto_create_subnetworks=self.automatic_subnets)
