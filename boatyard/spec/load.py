"""Loads one cluster's spec from its sources, fills in the defaults and checks it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

from boatyard.spec import defaults, group_addons, values
from boatyard.spec.checks.balancers import check_balancers
from boatyard.spec.checks.cluster import (
    check_cluster,
    check_etcd_placement,
    check_groups,
    check_name,
)
from boatyard.spec.checks.egress import warn_of_private_zone, warn_of_shared_egress
from boatyard.spec.checks.gce_roles import check_roles
from boatyard.spec.checks.identity import warn_of_profiles
from boatyard.spec.checks.ingress import check_ingresses
from boatyard.spec.checks.networking import check_networking
from boatyard.spec.checks.topology import check_topology
from boatyard.spec.clouds import BUCKET_SCHEMES
from boatyard.spec.documents import ParsedDocument, read_document
from boatyard.spec.kinds import CLUSTER_KINDS, CLUSTER_LABEL, NETWORK_KINDS
from boatyard.spec.kinds.addons import warn_of_gates
from boatyard.spec.kinds.cluster import Cluster
from boatyard.spec.kinds.etcd_variables import check_etcd_variables
from boatyard.spec.kinds.group import InstanceGroup, SSHCredential
from boatyard.spec.kinds.ingress import Ingress, Namespaced, Service
from boatyard.spec.kinds.ingress_nginx import warn_of_closed_ports, warn_of_retirement
from boatyard.spec.kinds.scheduler import SchedulerConfiguration
from boatyard.spec.objects import objects, parse
from boatyard.spec.problems import Report, SpecError
from boatyard.spec.spec import Spec
from boatyard.spec.yaml.nodes import YamlNode
from boatyard.spec.yaml.source import Position, Source

if TYPE_CHECKING:
    from boatyard.spec.gke import GkeSpec

__all__ = ["Spec", "load_spec"]

N = TypeVar("N", bound=Namespaced)


def load_spec(
    sources: Sequence[Source],
    *,
    name: str | None = None,
    allow_unsupported: bool = False,
    default_config_base: Callable[[str], str | None] | None = None,
) -> "Spec | GkeSpec":
    """Load the cluster called `name`, or the only one. A `SpecError` holds every problem."""
    report = Report(allow_unsupported)
    parsed = [parse(source, report) for source in sources]
    whole = all(whole for _, whole in parsed)
    nodes = _select(list(objects(chain.from_iterable(roots for roots, _ in parsed))), name, report)
    nodes = _without_networks_of_kops(nodes, report)
    cloud = _cloud(nodes)
    documents = _without_duplicates((read_document(node, cloud, report) for node in nodes), report)

    head = next((document for document in documents if document.kind in CLUSTER_KINDS), None)
    if head and head.kind == "ContainerCluster":
        from boatyard.spec.load_gke import gke_spec

        return gke_spec(documents, report)
    if head is None or not isinstance(head.spec, Cluster):
        if whole:
            start = Position(sources[0].name if sources else "<no file>", 1, 1)
            report.error(
                start,
                "no document has kind: Cluster or ContainerCluster; add the file that holds it",
            )
        raise SpecError(report.errors)
    name, cluster = head.metadata.name, head.spec
    for document in documents:
        if document.kind in ("ContainerCluster", "ContainerNodePool"):
            report.error(
                document.metadata.at(),
                f"kind {document.kind} is GKE's, and {name} is a kops Cluster; leave one out",
            )
    groups = [d.spec for d in documents if isinstance(d.spec, InstanceGroup)]

    defaults.fill_cluster(name, cloud, cluster, report)
    defaults.fill_ranges(cluster)
    _fill_scheduler(cluster, documents, report)
    subnet_types = {subnet.name: subnet.type for subnet in cluster.subnets if subnet.name}
    for group in groups:
        defaults.fill_group(group, cloud, subnet_types, report)
        group_addons.fill(cluster, group, report)
    group_addons.warn_of_kindnet(cluster, groups, report)
    defaults.warn_of_etcd_disks(cluster, groups, report)
    check_topology(cluster, groups, report)
    for etcd in cluster.etcd_clusters:
        check_etcd_variables(etcd.manager.env, report)
    defaults.warn_of_file_modes([cluster, *groups], report)
    defaults.warn_of_shared_identity(cluster, report)
    warn_of_gates(cluster.karpenter, report)
    check_networking(cloud, cluster, groups, report)
    warn_of_retirement(cluster, report)
    warn_of_closed_ports(cluster, report)
    warn_of_profiles(cluster, groups, report)
    if cloud == "aws":
        check_balancers(cluster, groups, report)
    warn_of_shared_egress(cluster, report)
    warn_of_private_zone(cluster, report)
    if name and not cluster.given("config_base"):
        default = default_config_base and default_config_base(name)
        _fill_config_base(cluster, BUCKET_SCHEMES[cloud], default, report)

    faults = [*check_cluster(cloud, cluster), *check_groups(cloud, cluster, groups)]
    if name:
        faults += check_name(name, head.metadata.at("name"), cloud, cluster)
    faults += check_roles(cloud, head.metadata)
    if whole:
        faults += check_etcd_placement(cluster, groups)
    for position, message in faults:
        report.error(position, message)
    ssh_keys = _ssh_keys(cloud, cluster, documents, report)
    ingresses, services = _namespaced(Ingress, documents), _namespaced(Service, documents)
    checked_cloud = cloud if cluster.sound("cloud_provider") else ""
    check_ingresses(name, checked_cloud, ingresses, services, head.metadata, report)
    if report.errors:
        raise SpecError(report.errors)
    return Spec(
        name=name,
        cloud=cluster.cloud_provider,
        region=next(subnet.region for subnet in cluster.subnets if subnet.region),
        project=cluster.project,
        config_base=cluster.config_base,
        cluster=cluster,
        annotations=head.metadata.annotations,
        groups=sorted(groups, key=lambda group: group.name),
        ssh_keys=ssh_keys,
        ingresses=ingresses,
        services=services,
        warnings=[warning.as_warning() for warning in sorted(set(report.warnings))],
    )


def _without_networks_of_kops(nodes: list[YamlNode], report: Report) -> list[YamlNode]:
    """A kops Cluster describes its own network, so Config Connector's are not read beside one."""
    if not any(node.text("kind") == "Cluster" for node in nodes):
        return nodes
    for node in nodes:
        if (kind := node.text("kind")) in NETWORK_KINDS:
            at_kind = (node.get("kind") or node).position
            report.unsupported(at_kind, f"kind {kind!r} is unsupported beside a kops Cluster")
    return [node for node in nodes if node.text("kind") not in NETWORK_KINDS]


def _cloud(nodes: list[YamlNode]) -> str:
    """The cloud that the spec is for. If cloudProvider is not valid, other fields suggest it."""
    for node in nodes:
        if node.text("kind") == "Cluster":
            written = (node.text("spec", "cloudProvider") or "").lower().replace("-", "")
            if written in BUCKET_SCHEMES:
                return written
            return "gce" if node.get("spec", "project") else "aws"
    return "gce" if any(node.get("spec", "zones") for node in nodes) else "aws"


def _select(nodes: list[YamlNode], wanted: str | None, report: Report) -> list[YamlNode]:
    """The documents of one cluster. Those of another are left out only if that one is here too."""
    clusters = {
        name: node
        for node in nodes
        if node.text("kind") in CLUSTER_KINDS and (name := node.text("metadata", "name"))
    }
    if not clusters:
        return nodes
    chosen = wanted if wanted in clusters else next(iter(clusters))
    names = ", ".join(sorted(clusters))
    position = (clusters[chosen].get("metadata", "name") or clusters[chosen]).position
    if wanted and wanted != chosen:
        report.error(position, f"the spec is of {names}, not {wanted}; check the name and the file")
    elif not wanted and len(clusters) > 1:
        report.error(
            position,
            f"there are several clusters ({names}); name the one you mean, "
            "or preview them all with `update cluster --all`",
        )

    selected = []
    for node in nodes:
        label = node.get("metadata", "labels", CLUSTER_LABEL)
        owner = node.text("metadata", "labels", CLUSTER_LABEL)
        if not owner and (named := node.text("spec", "clusterRef", "name")) in clusters:
            owner = named
        if node.text("kind") in CLUSTER_KINDS:
            owner = node.text("metadata", "name")
        elif label and owner and owner not in clusters:
            report.error(
                label.position,
                f"this document is labelled for the cluster {owner!r}, not {chosen!r}; "
                "correct the label or leave the document out",
            )
        elif not owner and len(clusters) > 1:
            report.error(
                node.position, f"there are several clusters; add the label {CLUSTER_LABEL}"
            )
        if owner == chosen or owner not in clusters:
            selected.append(node)
    return selected


def _without_duplicates(
    documents: Iterable[ParsedDocument | None], report: Report
) -> list[ParsedDocument]:
    first: dict[tuple[str, str, str | int], ParsedDocument] = {}
    for index, document in enumerate(filter(None, documents)):
        name = document.metadata.name
        namespace = document.spec.namespace if isinstance(document.spec, Namespaced) else ""
        earlier = first.setdefault((document.kind, namespace, name or index), document)
        if earlier is not document:
            report.error(
                document.metadata.at("name"),
                f"duplicate {document.kind} {name!r}, first at {earlier.metadata.at('name')}; "
                "remove or rename one",
            )
    return list(first.values())


def _namespaced(model: type[N], documents: list[ParsedDocument]) -> list[N]:
    specs = (document.spec for document in documents if isinstance(document.spec, model))
    return sorted(specs, key=lambda spec: (spec.namespace, spec.name))


def _fill_scheduler(cluster: Cluster, documents: list[ParsedDocument], report: Report) -> None:
    found = [d.spec for d in documents if isinstance(d.spec, SchedulerConfiguration)]
    for extra in found[1:]:
        report.error(extra.at(), f"the scheduler is configured at {found[0].at()}; join the two")
    cluster.scheduler_configuration = found[0].settings if found else {}


def _fill_config_base(cluster: Cluster, scheme: str, default: str | None, report: Report) -> None:
    try:
        cluster.config_base = values.config_base(default or "", scheme)
    except ValueError:
        report.error(
            cluster.at(),
            "spec.configBase is required unless the state store is a bucket on the same cloud; "
            f"set it to {scheme}://BUCKET/PATH",
        )


def _ssh_keys(
    cloud: str, cluster: Cluster, documents: list[ParsedDocument], report: Report
) -> list[str]:
    credentials = [d.spec for d in documents if isinstance(d.spec, SSHCredential)]
    keys: dict[str, str] = {}
    for credential in credentials:
        if credential.sound("public_key"):
            # One key may come with two comments.
            key, material = credential.public_key, credential.public_key.split()[1]
            if cloud == "aws" and keys and material not in keys and cluster.ssh_key_name is None:
                report.error(
                    credential.at("public_key"),
                    "an EC2 instance takes one SSH key, and this is another; keep one",
                )
            keys[material] = min(key, keys.get(material, key))
    return sorted(keys.values())
