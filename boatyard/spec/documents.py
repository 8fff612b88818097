"""The kinds of document, and how a document's apiVersion, kind, metadata and spec are read."""

from dataclasses import dataclass

from pydantic import Field

from boatyard.spec.base import Model
from boatyard.spec.kinds import scheduler
from boatyard.spec.kinds.cluster import Cluster
from boatyard.spec.kinds.group import InstanceGroup, SSHCredential
from boatyard.spec.kinds.ingress import Ingress, Service
from boatyard.spec.problems import CLOSE, Report, did_you_mean
from boatyard.spec.reader import read
from boatyard.spec.values import Name, ObjectName
from boatyard.spec.yaml.nodes import YamlNode

KOPS_API = "kops.k8s.io/v1alpha2"
GKE_API = "container.cnrm.cloud.google.com/v1beta1"
COMPUTE_API = "compute.cnrm.cloud.google.com/v1beta1"


@dataclass(frozen=True)
class Kind:
    model: type[Model]
    api_versions: tuple[str, ...] = (KOPS_API, "kops/v1alpha2")
    needs_name: bool = True


# The kinds that kops defines. kops-fields.tsv lists all their fields.
KINDS = {
    "Cluster": Kind(Cluster),
    "InstanceGroup": Kind(InstanceGroup),
    "SSHCredential": Kind(SSHCredential, needs_name=False),
}
COMMON_KINDS = KINDS | {
    "Ingress": Kind(Ingress, ("networking.k8s.io/v1",)),
    "Service": Kind(Service, ("v1",)),
}

_ENVELOPE = ("apiVersion", "kind", "metadata", "spec", "status")
# What an API server adds to an object. None of it says what the cluster should be.
BOOKKEEPING = {
    "creationTimestamp",
    "finalizers",
    "generation",
    "managedFields",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
}


class Metadata(Model):
    name: Name = ""
    namespace: Name = ""
    labels: dict[str, str] = Field(default_factory=dict)
    annotations: dict[str, str] = Field(default_factory=dict)


class IngressMetadata(Metadata):
    name: ObjectName = ""


@dataclass(frozen=True)
class ParsedDocument:
    kind: str
    metadata: Metadata
    spec: Model


def read_document(node: YamlNode, cloud: str, report: Report) -> ParsedDocument | None:
    kind = node.text("kind")
    if not isinstance(node.value, dict) or not kind:
        report.error(
            node.position,
            "this has no kind; expected a document with apiVersion, kind, metadata and spec",
        )
        return None
    if kind == scheduler.KIND:
        return ParsedDocument(
            kind, Metadata.model_construct(), scheduler.read_scheduler(node, report)
        )
    kinds = COMMON_KINDS if kind in COMMON_KINDS else _all_kinds()
    if kind not in kinds and (advice := did_you_mean(kind, kinds, cutoff=0.85)):
        # Never a warning: to ignore a misspelt InstanceGroup is to delete its instances.
        report.error(node.value["kind"].node.position, f"unknown kind {kind!r}{advice}")
        return None
    if kind not in kinds:
        reason = f"boatyard reads {', '.join(kinds)}"
        if (api := node.text("apiVersion")) and not api.startswith("kops"):
            reason += ". To apply it to the cluster, put it in the Cluster's spec.addons[].manifest"
        if ".cnrm.cloud.google.com/" in (node.text("apiVersion") or ""):
            reason = "boatyard does not make it, so create it separately, before the cluster"
        at_kind = node.value["kind"].node.position
        report.unsupported(at_kind, f"kind {kind!r} is unsupported: {reason}")
        return None
    if node.text("apiVersion") not in kinds[kind].api_versions:
        report.error(
            (node.get("apiVersion") or node).position,
            f"a {kind} needs apiVersion: {kinds[kind].api_versions[0]}",
        )
    for key, entry in node.value.items():
        if key not in _ENVELOPE:
            advice = did_you_mean(key, _ENVELOPE, CLOSE) or "; check its indentation"
            report.unknown(entry.key_position, f"unknown field {key}{advice}")

    model = kinds[kind].model
    ignored = BOOKKEEPING if "namespace" in model.model_fields else {*BOOKKEEPING, "namespace"}
    envelope = IngressMetadata if model is Ingress else Metadata
    metadata = read(envelope, _part(node, "metadata", ignored), kind, "metadata", report)
    if kinds[kind].needs_name and not metadata.name and metadata.sound("name"):
        report.error(metadata.at(), "metadata.name is required; add it")
    spec = read(model, _part(node, "spec", set()), kind, "spec", report, cloud)
    _copy_metadata(node, metadata, spec)
    return ParsedDocument(kind, metadata, spec)


def _all_kinds() -> dict[str, Kind]:
    from boatyard.spec.all_kinds import ALL_KINDS

    return ALL_KINDS


def _copy_metadata(node: YamlNode, metadata: Metadata, spec: Model) -> None:
    """Copy the name, labels and so on into a spec model that has attributes for them."""
    for field, info in type(spec).model_fields.items():
        if not info.exclude or field not in Metadata.model_fields:
            continue
        value = getattr(metadata, field)
        if isinstance(value, str):
            # Even a refused name is kept, so that references to it cause no second error.
            value = node.text("metadata", field)
        if value:
            setattr(spec, field, value)
        spec._positions[field,] = metadata.at(field)
        spec._positions.update({k: at for k, at in metadata._positions.items() if field in k[:1]})


def _part(document: YamlNode, key: str, ignored: set[str]) -> YamlNode:
    """A top-level part of a document, placed at its key."""
    if not isinstance(document.value, dict) or key not in document.value:
        return YamlNode(document.position, None)
    position, node, _ = document.value[key]
    # A key that is merged from an earlier document stands there. Tasks know a group by its place.
    position = max(position, document.position)
    if isinstance(node.value, dict):
        return YamlNode(position, {k: entry for k, entry in node.value.items() if k not in ignored})
    return YamlNode(position, node.value)
