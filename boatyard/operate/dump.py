"""What a cluster has in its cloud and what its consoles say, in a form that can be passed on.

A dump has `failures`, `resources`, `instances` and `errors`. It holds no file of the bucket, no
user data and no instance metadata. An API that is down is one more failure.
"""

import re
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from boatyard.errors import BoatyardError
from boatyard.node import status
from boatyard.operate.console import boot_status, printable_text
from boatyard.operate.roll.nodes import is_ready, name_of, node_client
from boatyard.operate.validate import check
from boatyard.platforms import PLATFORMS
from boatyard.platforms.kubeadm.groups import CloudGroup, RunningCluster
from boatyard.platforms.kubeadm.reasons import reasons
from boatyard.state.documents import Document
from boatyard.state.spec_update import MAY_BE_SECRET
from boatyard.tasks import values
from boatyard.tasks.compare import differences
from boatyard.tasks.fleet import Machine
from boatyard.tasks.task import LookUp
from boatyard.tasks.traits import BucketFile

Json = dict[str, Any]

MOST_CONSOLES = 500
HIDDEN = "[hidden]"
FREE_TEXT = ("user_data", "metadata", "kube_env")
"""Fields of resources that hold a user's scripts, and are left out."""
SHORTEST_SECRET = 8

_NAMED_SECRET = re.compile(
    r"""((?:password|passwd|secret|token|credentials?|auth|(?:access|api|private).?key)
         \\?["']?[ ]*[:=][ ]*\\?["']?) [^\s"'\\]+""",
    re.IGNORECASE | re.VERBOSE,
)


def dump(
    running: RunningCluster,
    documents: Sequence[Document],
    kubeconfig: str | None,
    cloudonly: bool,
    most_consoles: int,
) -> Json:
    """Collect all that can be read. What cannot is named under `errors`."""
    errors: list[str] = []
    resources = list(_resources(running, errors))
    api = None if cloudonly else node_client(running, kubeconfig, threading.Event())
    health = check(running, api)
    machines = [(group, one) for group, fleet in health.fleets.items() for one in fleet.machines]
    machines.sort(key=lambda pair: (not pair[0].is_control_plane, pair[1].id not in health.ailing))
    own_secrets = sorted(set(_secrets_in(documents)), key=len, reverse=True)

    def safe(text: str) -> str:
        text = status.redacted(printable_text(text))
        for secret in own_secrets:
            text = text.replace(secret, HIDDEN)
        return _NAMED_SECRET.sub(rf"\1{HIDDEN}", text)

    def console(pair: tuple[CloudGroup, Machine]) -> tuple[str, Json]:
        group, machine = pair
        try:
            text = group.console(machine)
        except BoatyardError as error:
            errors.append(f"the console of {machine.id}: {error}")
            return machine.id, {}
        boot = boot_status(text)
        said = {"state": boot.state.value, "message": safe(boot.text)}
        return machine.id, {"boot": said, "console": safe(text)}

    consoles = dict(running.discovery.each(console, machines[:most_consoles]))
    instances = []
    for group, machine in machines:
        node = health.nodes.get(machine.provider_id)
        instance = {
            "id": machine.id,
            "group": group.group.name,
            "role": group.group.role.value,
            "state": machine.state.value,
            "reasons": list(map(safe, reasons(machine, health.fleets[group], group.group.role))),
            "node": {"name": name_of(node), "ready": is_ready(node)} if node else None,
        }
        instances.append(instance | consoles.get(machine.id, {}))
    return {
        "format": 1,
        "cluster": running.spec.name,
        "failures": [each.to_json() | {"message": safe(each.message)} for each in health.failures],
        "errors": sorted(map(safe, errors)),
        "resources": resources,
        "instances": instances,
    }


def _resources(running: RunningCluster, errors: list[str]) -> Iterator[Json]:
    """Yield what the cluster owns or its spec names. The bucket's files, keys too, are not read."""
    discovery, every = running.discovery, PLATFORMS[running.spec.cloud].all_kinds
    kinds = [kind for kind in every if not issubclass(kind, LookUp | BucketFile)]
    for kind in kinds:
        discovery.start(kind)
    for kind in kinds:
        try:
            named = {discovery.match(task) for task in discovery.wanted(kind)}
            found = discovery.found(kind)
        except BoatyardError as error:
            errors.append(f"{kind.kind()}: {error}")
            continue
        for one in found:
            if one.owner == discovery.owner.id or one in named:
                shown = (d for d in differences(one.task, None) if d.field not in FREE_TEXT)
                fields = {d.path: values.map_texts(d.before, _without_password) for d in shown}
                where = {"kind": kind.kind(), "key": one.task.key, "id": one.id}
                yield where | {"fields": values.plain(fields)}


def _without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]+(?=@)", HIDDEN, text)


def _secrets_in(documents: Sequence[Document]) -> Iterator[str]:
    """Yield each line of the spec's free text, which a script or a failing program may print."""

    def walk(path: str, value: Any) -> Iterator[str]:
        if isinstance(value, dict):
            for key, item in value.items():
                yield from walk(f"{path}.{key}", item)
        elif isinstance(value, list):
            for item in value:
                yield from walk(path, item)
        elif isinstance(value, str) and MAY_BE_SECRET.search(path):
            lines = map(str.strip, value.splitlines())
            yield from (line for line in lines if len(line) >= SHORTEST_SECRET)

    for document in documents:
        yield from walk("", document.node.data(str))
