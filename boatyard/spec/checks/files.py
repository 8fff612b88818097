"""Checks for component settings that name a file which will not be on the machine.

A path that a hook or user data mentions passes. It is only a warning if a hook, user data, a
package or a private image could provide the file, or if the group's `minSize` is 0.
"""

import re
from collections.abc import Iterator

from boatyard.spec.base import Model
from boatyard.spec.findings import Finding
from boatyard.spec.kinds.component_table import given, rows
from boatyard.spec.kinds.group import InstanceGroup, Role
from boatyard.spec.problems import did_you_mean
from boatyard.spec.spec import Spec
from boatyard.spec.yaml.source import Position

# What kubeadm, the kubelet and the distribution put on a machine.
_ALREADY_THERE = re.compile(
    r"/etc/kubernetes/([-\w]+\.conf|pki/(etcd/.*|(ca|sa|apiserver|front-proxy)[-\w]*\.\w+))"
    r"|/var/lib/kubelet/pki/.*|/etc/ssl/certs/.*|/usr/share/ca-certificates/.*"
)
_PUBLIC_IMAGE = re.compile(
    r"(099720109477|136693071363|ubuntu|debian|ubuntu-os-cloud|ssm:/aws/service)/"
)
_KUBELET_FILES = ("tlsCertFile", "tlsPrivateKeyFile")


def check_files(spec: Spec) -> Iterator[Finding]:
    for group in spec.groups:
        if group.role is not Role.BASTION:
            for field, path, position in _named_files(spec, group):
                yield from _check_file(spec, group, field, path, position)


def _named_files(spec: Spec, group: InstanceGroup) -> Iterator[tuple[str, str, Position]]:
    cluster, is_control_plane = spec.cluster, group.role is Role.CONTROL_PLANE
    components: dict[str, Model | None] = {}
    if is_control_plane or group.role is Role.API_SERVER:
        components["kubeAPIServer"] = cluster.kube_api_server
    if is_control_plane:
        components["kubeControllerManager"] = cluster.kube_controller_manager
        components["kubeScheduler"] = cluster.kube_scheduler
    named = [
        (row.field, model)
        for component, model in components.items()
        for row in rows(component)
        if row.form == "file"
    ]
    # Of these three, the first that sets a field decides it.
    kubelets = (
        group.kubelet,
        cluster.master_kubelet if is_control_plane else None,
        cluster.kubelet,
    )
    for field in _KUBELET_FILES:
        named.append((field, next((one for one in kubelets if field in given(one)), None)))
    for field, model in named:
        if model and (value := getattr(model, field)):
            for path in value if isinstance(value, list) else [value]:
                yield field, path, model.at(field)


def _check_file(
    spec: Spec, group: InstanceGroup, field: str, path: str, position: Position
) -> Iterator[Finding]:
    cluster = spec.cluster
    assets = cluster.file_assets + group.file_assets
    provided = [one.destination for one in assets if not one.roles or group.role in one.roles]
    hooks = [one for one in cluster.hooks + group.hooks if not one.roles or group.role in one.roles]
    scripts = [part.content for part in group.additional_user_data]
    scripts += [f"{hook.manifest} {hook.exec_container}" for hook in hooks if not hook.disabled]
    if path in provided or _ALREADY_THERE.fullmatch(path) or any(path in one for one in scripts):
        return
    if any(asset.destination == path for asset in assets):
        advice = f"; add {group.role} to the roles of the file asset that has this path"
    else:
        advice = did_you_mean(path, provided, cutoff=0.7) or "; add one to fileAssets"
    has_other_sources = (
        scripts or cluster.packages or group.packages or not _PUBLIC_IMAGE.match(group.image)
    )
    unless = ", so a script, a package or the image has to" if has_other_sources else ""
    yield Finding(
        position,
        "missing-file",
        f"{field} names {path}, and no file asset provides it on machines of the role "
        f"{group.role}{unless}{advice}",
        is_error=not has_other_sources and group.min_size > 0,
    )
