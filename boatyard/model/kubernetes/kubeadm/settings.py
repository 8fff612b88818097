"""Turns a component's fields into flags, files and patches, by component-fields.tsv.

A file that a flag names is mounted in the pod alone and read-only. The audit log's folder is
mounted for writing.
"""

import copy
import json
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from boatyard.spec.kinds.component_table import rows

_MOUNTED_BY_KUBEADM = ("/etc/kubernetes/scheduler.conf", "/etc/kubernetes/controller-manager.conf")
# kubeadm's own entries in a list, which the spec's entries add to.
_KEPT = {
    "enable-admission-plugins": ["NodeRestriction"],
    "controllers": ["bootstrapsigner", "tokencleaner"],
    "requestheader-allowed-names": ["front-proxy-client"],
}


@dataclass
class Settings:
    flags: dict[str, str] = field(default_factory=dict)
    last_flags: list[str] = field(default_factory=list)
    """Flags added by a patch, since kubeadm would sort them, share them and replace its own."""
    file: dict[str, Any] = field(default_factory=dict)
    container: dict[str, Any] = field(default_factory=dict)
    mounts: dict[str, bool] = field(default_factory=dict)
    """The host paths to mount: True for a folder to write in, False for a file to read."""

    def arguments(self) -> list[dict[str, str]]:
        return [{"name": name, "value": value} for name, value in sorted(self.flags.items())]

    def volumes(self) -> list[dict[str, Any]]:
        return [
            {
                "name": f"boatyard-{index}",
                "hostPath": path,
                "mountPath": path,
                "pathType": "DirectoryOrCreate" if written else "File",
                "readOnly": not written,
            }
            for index, (path, written) in enumerate(sorted(self.mounts.items()))
        ]

    def patches(self, pod: str) -> dict[str, str]:
        patches: dict[str, Any] = {}
        if self.last_flags:
            patches[f"{pod}0+json.json"] = [
                {"op": "add", "path": "/spec/containers/0/command/-", "value": flag}
                for flag in self.last_flags
            ]
        if self.container:
            containers = [{"name": pod, **self.container}]
            patches[f"{pod}1+strategic.json"] = {"spec": {"containers": containers}}
        return {name: json.dumps(patch, sort_keys=True) for name, patch in patches.items()}


def settings_of(
    component: str, values: dict[str, Any], file: dict[str, Any] | None = None
) -> Settings:
    """Sort a component's values into flags, mounts and its file, which starts as `file`."""
    settings = Settings(file=copy.deepcopy(file or {}))
    lists: dict[str, list[str]] = {}
    for row in rows(component):
        if row.field not in values or row.target == "-":
            continue
        value, flag = values[row.field], row.target.lstrip("+-")
        if row.form == "variables":
            value = [dict(variable) for variable in value]
        elif row.form == "file":
            paths = value if isinstance(value, list) else [value]
            settings.mounts |= {path: False for path in paths if path not in _MOUNTED_BY_KUBEADM}
        elif row.form == "log" and value != "-":
            settings.mounts[str(PurePosixPath(value).parent)] = True

        if row.target.startswith("+"):
            settings.last_flags += [f"--{flag}={item}" for item in value]
        elif row.target.startswith("--") and isinstance(value, list):
            lists.setdefault(flag, []).extend(value)
        elif row.target.startswith("--"):
            settings.flags[flag] = _text(value)
        elif row.target.startswith("container:"):
            _put(settings.container, row.target.removeprefix("container:"), value)
        else:
            _put(settings.file, row.target, value)
    for flag, items in lists.items():
        settings.flags[flag] = ",".join(dict.fromkeys([*items, *_KEPT.get(flag, ())]))
    return settings


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return ",".join(f"{key}={_text(each)}" for key, each in sorted(value.items()))
    return value if isinstance(value, str) else json.dumps(value)


def _put(tree: dict[str, Any], path: str, value: Any) -> None:
    *parents, name = path.split(".")
    for parent in parents:
        tree = tree.setdefault(parent, {})
    tree[name] = value
