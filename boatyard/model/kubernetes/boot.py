"""Builds the configuration, boot program and user data that a group's instances boot with.

User data writes `/etc/boatyard/boot.json`, the stub and `boatyard-boot.service`. The stub keeps the
program and the configuration in `/var/lib/boatyard/`, so a reboot downloads nothing. Released
programs go to `/usr/bin`, and their units to `/usr/lib/systemd/system`. A Node's provider id is
`aws:///ZONE/ID` or `gce://PROJECT/ZONE/NAME`.

Tests set these variables for the program. `BOATYARD_CONSOLE` is the file that stands for the serial
console, and `BOATYARD_METADATA_URL` is the metadata server. `BOATYARD_NODE_SECONDS` is how long a
worker waits for its Node, 300 by default, and `BOATYARD_WAIT_SECONDS` replaces every wait's limit.
"""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from boatyard.model import user_data
from boatyard.model.builder import Build
from boatyard.model.kubernetes import host, kubeadm, objects
from boatyard.model.kubernetes.keys import step_digests
from boatyard.model.kubernetes.program import program, stub
from boatyard.node import layout
from boatyard.spec.kinds.group import InstanceGroup, Role, UserData
from boatyard.spec.spec import Spec
from boatyard.templates import template

FORMAT = 1
ROLES = {Role.CONTROL_PLANE: "control-plane", Role.NODE: "node", Role.API_SERVER: "api-server"}
_SORTED = json.JSONEncoder(sort_keys=True)


@dataclass(frozen=True)
class Boot:
    user_data: str
    needs: tuple[str, ...]
    """Keys of the objects that the user data names. They must exist before it is in use."""


def configuration(spec: Spec, group: InstanceGroup) -> dict[str, Any]:
    """Return the configuration that the boot program reads on the group's instances."""
    # It does not name the group, so groups that differ only in size or place share one.
    serving = {"apiServer": kubeadm.api_server(spec)} if group.role is Role.API_SERVER else {}
    encrypts = spec.cluster.encryption_config and group.role is not Role.NODE
    return {
        **serving,
        **({"encryptionConfig": True} if encrypts else {}),
        "format": FORMAT,
        "cluster": spec.name,
        "role": ROLES[group.role],
        "kubernetesVersion": spec.cluster.kubernetes_version,
        "kubeadm": kubeadm.documents(spec, group),
        "controlPlane": kubeadm.control_plane(spec, group),
        "host": host.settings(spec, group),
    }


def boot_of(b: Build, group: InstanceGroup) -> Boot:
    if group.role is Role.BASTION:
        return Boot(user_data.multipart(group.additional_user_data), ())
    spec = b.spec
    config = configuration(spec, group)
    folder = layout.NODES if group.role is Role.NODE else layout.CONTROL_PLANE
    contents = {
        "program.pyz": (layout.NODES, program()),
        "config.json": (folder, f"{json.dumps(config, indent=1, sort_keys=True)}\n".encode()),
    }
    named, keys = {}, []
    for name, (place, content) in contents.items():
        digest = hashlib.sha256(content).hexdigest()
        # Named by content, so that what some user data names never changes under it.
        path = f"{place}boot/{digest[:16]}-{name}"
        named[name] = {"path": path, "sha256": digest}
        keys.append(objects.publish_file(b, path, content, group.at()))

    bucket, prefix = objects.location(spec)
    settings = {
        "cloud": spec.cloud,
        "region": spec.region,
        "project": spec.project,
        "bucket": bucket,
        "prefix": prefix.removesuffix("/"),
        "group": group.name,
        **({"ipv6": True} if spec.cluster.is_ipv6 else {}),
        # Here too, since the stub needs it to fetch the configuration.
        **({"egressProxy": proxy} if (proxy := config["host"].get("egressProxy")) else {}),
        "objects": named,
        "digests": dict(_digests(config)) | step_digests(spec, group.role),
    }
    text = template("cloud-config.yaml.j2").render(
        settings=json.dumps(settings, indent=1, sort_keys=True), stub=stub().rstrip()
    )
    # Last, so that its `merge_how` adds to the user's own cloud-config and replaces none of it.
    ours = UserData(name="boatyard.yaml", type="text/cloud-config", content=text)
    return Boot(user_data.multipart([*group.additional_user_data, ours]), tuple(keys))


def _digests(config: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """A short hash of each part, from which a rolling update tells what has changed."""
    parts = {"kubernetesVersion": config["kubernetesVersion"], **config["host"]}
    parts.update(config["controlPlane"] or {})
    if serving := config.get("apiServer"):
        parts["Cluster.apiServer"] = serving
    if config.get("encryptionConfig"):
        parts["encryptionConfig"] = True
    for document in config["kubeadm"]:
        kind = document["kind"].removesuffix("Configuration")
        fields = document.keys() - {"apiVersion", "kind"}
        parts.update({f"{kind}.{name}": document[name] for name in fields})
    for name, value in parts.items():
        yield name, hashlib.sha256(_SORTED.encode(value).encode()).hexdigest()[:6]
