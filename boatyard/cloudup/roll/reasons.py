"""Why a machine needs updating: how what it was made from differs from its group's template."""

import email
import json
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from boatyard.tasks.compare import differences
from boatyard.tasks.fleet import Fleet, Machine
from boatyard.tasks.task import Task

SETTINGS_PATH = "/etc/boatyard/boot.json"
OUR_PART = "boatyard.yaml"
LONGEST_VALUE_SHOWN = 60

SPEC_FIELDS = {
    "Cluster.kubernetesVersion": "kubernetesVersion",
    "Cluster.apiServer": "kubeAPIServer",
    "Cluster.controllerManager": "kubeControllerManager",
    "Cluster.scheduler": "kubeScheduler",
    "Cluster.etcd": "etcdClusters",
    "Cluster.networking": "networking",
    "etcd": "etcdClusters",
    "Kubelet": "kubelet",
    "KubeProxy": "kubeProxy",
    "Init.nodeRegistration": "nodeLabels, taints or kubelet",
    "Join.nodeRegistration": "nodeLabels, taints or kubelet",
}
"""By the name of a digest in the boot settings, or by the first part of that name."""


def reasons(machine: Machine, fleet: Fleet) -> list[str]:
    """Empty for a machine that is up to date."""
    if machine.is_current:
        return []
    old, new = machine.template, fleet.template
    found = template_changes(old, new) if old and new else []
    if machine.caveat:
        found.append(machine.caveat)
    return found or ["it was made from another template"]


def template_changes(old: Task, new: Task) -> list[str]:
    found = []
    for change in differences(old, new):
        if change.field == "user_data":
            found += _user_data_changes(change.before or "", change.after)
        elif change.field != "name":
            found.append(_change(change.path, change.before, change.after))
    return found


def boot_settings(template: Task | None) -> dict[str, Any]:
    return _take_apart(template.content().get("user_data", "") if template else "")[0]


def _change(path: str, before: Any, after: Any) -> str:
    if isinstance(before, dict) and isinstance(after, dict):
        return f"{path}: {', '.join(_differing(before, after))}"
    values = f"{before} -> {after}"
    return f"{path}: {values}" if len(values) <= 2 * LONGEST_VALUE_SHOWN else path


def _differing(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))


def _user_data_changes(before: str, after: str) -> list[str]:
    (old, old_parts), (new, new_parts) = _take_apart(before), _take_apart(after)
    if not (old and new):
        return ["user_data"]
    found = set(map(_spec_field, _differing(old["digests"], new["digests"])))
    if old_parts != new_parts:
        found.add("additionalUserData")
    if "program.pyz" in _differing(old["objects"], new["objects"]):
        found.add("boatyard's program for nodes")
    return sorted(found) or ["user_data"]


def _spec_field(digest: str) -> str:
    first, dot, rest = digest.partition(".")
    return SPEC_FIELDS.get(digest) or f"{SPEC_FIELDS.get(first, first)}{dot}{rest}"


def _take_apart(user_data: str) -> tuple[dict[str, Any], list[object]]:
    """The boot settings, which are empty if boatyard did not write them, and the user's parts."""
    settings: dict[str, Any] = {}
    others: list[object] = []
    for part in email.message_from_string(user_data).walk():
        content = part.get_payload(decode=True)
        if part.get_filename() == OUR_PART and isinstance(content, bytes):
            settings = _settings_in(content)
        else:
            others.append((part.get_filename(), part.get_content_type(), content))
    return settings, others


def _settings_in(cloud_config: bytes) -> dict[str, Any]:
    try:
        files = {file["path"]: file for file in YAML(typ="safe").load(cloud_config)["write_files"]}
        settings = json.loads(files[SETTINGS_PATH]["content"])
        return {name: dict(settings[name]) for name in ("digests", "objects")}
    except (YAMLError, LookupError, TypeError, ValueError):
        return {}
