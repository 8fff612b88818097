"""Makes a GKE cluster's spec from its documents, and checks it."""

from collections.abc import Sequence
from typing import TypeVar

from boatyard.spec.checks.gke import check_gke
from boatyard.spec.documents import ParsedDocument
from boatyard.spec.gce_values import region_of
from boatyard.spec.gke import GkeSpec
from boatyard.spec.kinds import PROJECT
from boatyard.spec.kinds.gke_models import ContainerCluster, ContainerNodePool
from boatyard.spec.kinds.gke_networks import ComputeNetwork, ComputeSubnetwork
from boatyard.spec.problems import Report, SpecError

C = TypeVar("C", ComputeNetwork, ComputeSubnetwork)


def gke_spec(documents: Sequence[ParsedDocument], report: Report) -> GkeSpec:
    """The spec of the one `ContainerCluster` among the documents."""
    head, cluster = next((d, d.spec) for d in documents if isinstance(d.spec, ContainerCluster))
    pools = [d.spec for d in documents if isinstance(d.spec, ContainerNodePool)]
    spec = GkeSpec(
        name=head.metadata.name,
        cloud="gke",
        region=region_of(cluster.location or ""),
        project=cluster.annotations.get(PROJECT, ""),
        config_base="",
        cluster=cluster,
        pools=sorted(pools, key=lambda pool: pool.cloud_name),
        networks=_by_name(ComputeNetwork, documents),
        subnetworks=_by_name(ComputeSubnetwork, documents),
        warnings=[],
    )
    check_gke(spec, documents, report)
    if report.errors:
        raise SpecError(report.errors)
    spec.warnings.extend(warning.as_warning() for warning in sorted(set(report.warnings)))
    return spec


def _by_name(model: type[C], documents: Sequence[ParsedDocument]) -> list[C]:
    specs = (document.spec for document in documents if isinstance(document.spec, model))
    return sorted(specs, key=lambda spec: spec.cloud_name)
