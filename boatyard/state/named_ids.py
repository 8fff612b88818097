"""The ids by which a spec's raw documents name existing resources. They need not be valid."""

from collections.abc import Iterable, Iterator, Sequence, Set

from boatyard.spec.gce_values import region_of
from boatyard.spec.yaml.nodes import YamlNode
from boatyard.state.documents import GKE_PROJECT, Document

FIELDS = {
    "additionalSecurityGroups",
    "allocationId",
    "egress",
    "gceServiceAccount",
    "id",
    "kubernetes.io/ingress.global-static-ip-name",
    "networkID",
    "publicIP",
    "securityGroupOverride",
    "sshKeyName",
    "target",
    "targetGroupArn",
}
SUBNETWORK_FIELDS = {"subnetworkRef", "privateEndpointSubnetworkRef"}


def named_ids(documents: Iterable[Document]) -> set[str]:
    """Every id that the documents name. Google's `PROJECT/NAME` also counts as `NAME`."""
    documents = list(documents)
    texts = {text for each in documents for text in _texts(each.node, FIELDS)}
    return texts | {text.rpartition("/")[2] for text in texts} | _gke_networks(documents)


def _gke_networks(documents: Sequence[Document]) -> set[str]:
    """Return the links of the networks and subnetworks that are referred to and have no document.

    A bare name would also match the cluster, which often has the same one.
    """
    cluster = next((each for each in documents if each.kind == "ContainerCluster"), None)
    if cluster is None:
        return set()
    usual_project = cluster.value("metadata", "annotations", GKE_PROJECT)
    region = region_of(cluster.value("spec", "location") or "")
    links = set()
    for kind, fields, path in (
        ("ComputeNetwork", {"networkRef"}, "global/networks"),
        ("ComputeSubnetwork", SUBNETWORK_FIELDS, f"regions/{region}/subnetworks"),
    ):
        own = [each for each in documents if each.kind == kind]
        names = {name for each in own for name in (each.name, each.value("spec", "resourceID"))}
        for each in documents:
            project = each.value("metadata", "annotations", GKE_PROJECT) or usual_project
            for text in _texts(each.node, fields, within=("name", "external")):
                if text.rpartition("/")[2] not in names:
                    _, start, rest = text.partition("projects/")
                    links.add(start + rest or f"projects/{project}/{path}/{text}")
    return links


def _texts(
    node: YamlNode, fields: Set[str], *, within: Sequence[str] = (), is_id: bool = False
) -> Iterator[str]:
    """Yield the values of the fields, at any depth, and of the keys `within` them."""
    if isinstance(node.value, dict):
        for key, entry in (*node.value.items(), *node.repeats):
            is_named = key in fields or (is_id and key in within)
            yield from _texts(entry.node, fields, within=within, is_id=is_named)
    elif isinstance(node.value, list):
        for item in node.value:
            yield from _texts(item, fields, within=within, is_id=is_id)
    elif is_id and node.value:
        yield node.value
