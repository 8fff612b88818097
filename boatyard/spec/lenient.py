"""Where a cluster is, read from documents that need not be a valid spec.

`delete cluster` and `unlock` need only the name, `cloudProvider`, `configBase`, the subnets' region
and, on Google Cloud, the project. For GKE they need the name, the project and the location.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from boatyard.spec import values
from boatyard.spec.aws_values import REGION
from boatyard.spec.clouds import BUCKET_SCHEMES
from boatyard.spec.gce_values import region_of
from boatyard.spec.kinds import CLUSTER_KINDS, PROJECT
from boatyard.spec.objects import objects, parse
from boatyard.spec.problems import Report
from boatyard.spec.spec import BaseSpec
from boatyard.spec.yaml.nodes import YamlNode
from boatyard.spec.yaml.source import Source


@dataclass(frozen=True, kw_only=True)
class ClusterLocation(BaseSpec):
    """A cluster's name and place: enough to find its resources, but not to build them."""

    location: str = ""  # on GKE

    @property
    def place(self) -> tuple[str, ...]:
        return (self.project, self.location) if self.cloud == "gke" else super().place


def read_location(
    sources: Sequence[Source], name: str | None, default_config_base: Callable[[str], str] | None
) -> ClusterLocation | None:
    """Read where the cluster is, or return `None` if which one is meant or where is in doubt."""
    parsed = [parse(source, Report()) for source in sources]
    heads = [
        node
        for roots, _ in parsed
        for node in objects(roots)
        if node.text("kind") in CLUSTER_KINDS and name in (None, node.text("metadata", "name"))
    ]
    # A document that is not YAML could be another cluster's.
    if len(heads) != 1 or not (name or all(whole for _, whole in parsed)):
        return None
    head = heads[0]
    if not (name := head.text("metadata", "name")):
        return None
    if head.text("kind") == "ContainerCluster":
        return _on_gke(name, head)
    cloud = (head.text("spec", "cloudProvider") or "").lower()
    regions, project = _regions(head, cloud), head.text("spec", "project") or ""
    if cloud not in BUCKET_SCHEMES or len(regions) != 1 or (cloud == "gce" and not project):
        return None
    written = head.text("spec", "configBase")
    if not head.get("spec", "configBase") and default_config_base:
        written = default_config_base(name)
    try:
        base = values.config_base(written or "", BUCKET_SCHEMES[cloud])
    except ValueError:
        return None
    return ClusterLocation(
        name=name, cloud=cloud, region=regions.pop(), project=project, config_base=base, warnings=[]
    )


def _on_gke(name: str, head: YamlNode) -> ClusterLocation | None:
    project, location = head.text("metadata", "annotations", PROJECT), head.text("spec", "location")
    if not (project and location):
        return None
    return ClusterLocation(
        name=name,
        cloud="gke",
        region=region_of(location),
        project=project,
        location=location,
        config_base="",
        warnings=[],
    )


def _regions(head: YamlNode, cloud: str) -> set[str]:
    listed = head.get("spec", "subnets")
    subnets = listed.value if listed and isinstance(listed.value, list) else []
    if cloud == "gce":
        return {region for subnet in subnets if (region := subnet.text("region"))}
    return {found[0] for one in subnets if (found := re.match(REGION, one.text("zone") or ""))}
