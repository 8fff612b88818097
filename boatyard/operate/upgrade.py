"""Proposing a cluster's next versions, and writing them into its stored spec."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pydantic import TypeAdapter, ValidationError

from boatyard.clouds.storage import Storage
from boatyard.cloudup.options import Options
from boatyard.cloudup.run import home_of
from boatyard.errors import BoatyardError
from boatyard.node import layout
from boatyard.operate.loading import LoadedSpec, load
from boatyard.operate.roll.versions import parse, published_version, version_in
from boatyard.platforms.kubeadm.old_nodes import old_nodes
from boatyard.spec.defaults import new_image
from boatyard.spec.pins import KUBERNETES_RELEASES, PINS, for_new_spec, pinned
from boatyard.spec.spec import Spec
from boatyard.spec.values import KubernetesVersion
from boatyard.spec.yaml.source import Source
from boatyard.state.documents import join
from boatyard.state.scalar_edit import with_scalar
from boatyard.state.spec_update import SpecEdit, SpecUpdate
from boatyard.tasks.bucket.objects import VERSION

FINISH_FIRST = "Finish that step first, with `boatyard reconcile cluster --yes`."
# Canonical's own server images, with the year and month of their release.
_STOCK_IMAGE = re.compile(
    r"(?:099720109477|ubuntu)/ubuntu/images/hvm-ssd[-\w]*/ubuntu-[a-z]+-(\d\d)\.(\d\d)-\w+-server-.*"
    r"|ubuntu-os-cloud/(?:family/)?ubuntu-(\d\d)(\d\d)-.*"
)


@dataclass(frozen=True)
class Upgrade:
    """The edits to the spec that `upgrade cluster` makes, or would make."""

    cluster: str
    edits: list[SpecEdit] = field(default_factory=list)
    """Each has a `document`, a `path`, and the values `before` and `after`."""
    notes: list[str] = field(default_factory=list)
    """What is left as it is, or for a later step, and why."""


def upgrade(loaded: LoadedSpec, asked: str | None, *, yes: bool) -> Upgrade:
    spec = loaded.valid_spec
    if not isinstance(spec, Spec):
        raise BoatyardError(
            f"{spec.name} is a GKE cluster, which its release channel upgrades. To go ahead of "
            "that, raise minMasterVersion and run `boatyard update cluster`."
        )
    if yes and not loaded.stored:
        raise BoatyardError(
            "An upgrade is written to the stored spec, and the next apply of these files would "
            "undo it. Leave out --yes, and make the edits that it shows in the files."
        )
    result, home = Upgrade(spec.name), home_of(spec, Options())
    cluster, current = f"Cluster/{spec.name}", spec.cluster.kubernetes_version
    version = _next_kubernetes(current, asked, result.notes)
    if parse(version)[:2] > parse(current)[:2] and (why := _unfinished(spec, home, version)):
        if asked:
            raise BoatyardError(why)
        version, result.notes[:] = current, [why]
    if version != current:
        result.edits.append(SpecEdit(cluster, "spec.kubernetesVersion", current, version))
    if cilium := spec.cluster.networking.cilium:
        before = cilium.version or pinned("cilium", current)
        if (after := _next_cilium(before, version, home, result.notes)) != before:
            result.edits.append(SpecEdit(cluster, "spec.networking.cilium.version", before, after))
    result.edits.extend(_images(spec, result.notes))
    if result.edits and loaded.stored:
        update = _edited(loaded, result.edits)
        if yes:
            update.write()
    return result


def _next_kubernetes(current: str, asked: str | None, notes: list[str]) -> str:
    minor = parse(current)[1]
    if asked is None:
        known = KUBERNETES_RELEASES.get(minor + 1) or KUBERNETES_RELEASES.get(minor, current)
        if minor + 2 in KUBERNETES_RELEASES:
            notes.append("Kubernetes moves one minor version at a time. Upgrade again after this.")
        return max(current, known, key=parse)
    if named := re.fullmatch(r"v?1\.(\d+)", asked):
        asked = KUBERNETES_RELEASES.get(int(named[1]), asked)
    try:
        version: str = TypeAdapter(KubernetesVersion).validate_python(asked)
    except ValidationError as error:
        why = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise BoatyardError(f"--kubernetes-version {asked}: {why}.") from error
    if parse(version) < parse(current):
        raise BoatyardError(f"{version} is older than the spec's {current}. Give a later version.")
    if parse(version)[:2] > (1, minor + 1):
        raise BoatyardError(
            f"Kubernetes cannot skip a minor version, as from {current} to {version}. "
            f"Upgrade to 1.{minor + 1} first."
        )
    return version


def _unfinished(spec: Spec, home: Storage, version: str) -> str:
    """Say what has not reached the spec's minor version yet, and so would have to skip it."""
    current, applied = spec.cluster.kubernetes_version, version_in(home, VERSION)
    if applied is None:
        return ""
    if min(applied, published_version(home) or applied)[:2] < parse(current)[:2]:
        return f"The cluster does not run the spec's Kubernetes {current} yet. {FINISH_FIRST}"
    older = old_nodes(spec, Options(), version)
    return older and f"{older} {FINISH_FIRST}"


def _next_cilium(current: str, kubernetes: str, home: Storage, notes: list[str]) -> str:
    """Cilium asks for the newest patch of one minor version before the move to the next."""
    wanted = for_new_spec("cilium", kubernetes)
    if parse(wanted) <= parse(current):
        return current
    if (applied := _applied_cilium(home)) and applied != current:
        notes.append(f"The spec's Cilium {current} is not applied yet. {FINISH_FIRST}")
        return current
    known = (PINS["cilium"].for_new_specs or {}).values()
    step = min((each for each in known if parse(each) > parse(current)), key=parse)
    if step != wanted:
        notes.append(f"Cilium reaches {wanted} in steps. Upgrade again after this one.")
    return step


def _applied_cilium(home: Storage) -> str | None:
    stored = home.read(layout.ADDONS)
    try:
        for one in json.loads(stored.data) if stored else ():
            if (one["kind"], one["metadata"]["name"]) == ("HelmRelease", "cilium"):
                return str(one["spec"]["version"])
    except (ValueError, LookupError, TypeError) as error:
        raise BoatyardError(f"{home.url}/{layout.ADDONS} is damaged ({error!r}).") from error
    return None


def _images(spec: Spec, notes: list[str]) -> Iterator[SpecEdit]:
    for group in spec.groups:
        image = new_image(spec.cloud, group.machine_type)
        if group.image == image:
            continue
        release = _release(group.image)
        if not group.given("image") or "" < release <= _release(image):
            yield SpecEdit(f"InstanceGroup/{group.name}", "spec.image", group.image, image)
        else:
            notes.append(f"{group.name} keeps the image that it names, {group.image}.")


def _release(image: str) -> str:
    found = _STOCK_IMAGE.fullmatch(image)
    return "".join(found.groups("")) if found else ""


def _edited(loaded: LoadedSpec, edits: list[SpecEdit]) -> SpecUpdate:
    store, stored = loaded.store, loaded.stored
    assert store
    assert stored
    documents = []
    for document in stored.documents:
        for edit in edits:
            if edit.document == "/".join(document.identity):
                document = with_scalar(document, edit.path.split("."), edit.after)
        documents.append(document)
    source = Source(stored.source.name, join(documents))
    load([source], store, stored.name, allow_unsupported=loaded.allow_unsupported)
    return SpecUpdate(store, stored, documents)
