"""Describes a group's nodes to the cluster autoscaler, which needs that to grow it from zero.

The description has the architecture, the labels, `kubeReserved` and one taint for each key. No
instance reads it, so a change of it alone needs no rolling update.
"""

import json

from boatyard.model.kubernetes.kubeadm import nodes
from boatyard.node import layout
from boatyard.spec.defaults import architecture
from boatyard.spec.kinds.group import InstanceGroup, Role
from boatyard.spec.spec import Spec


def kube_env(spec: Spec, group: InstanceGroup) -> str:
    """Return the template's `kube-env`, which is YAML, or "" for a group that is never scaled."""
    if group.role is not Role.NODE:
        return ""
    labels = nodes.labels_of(spec, group) | {layout.GROUP_LABEL: group.name}
    taints = {one["key"]: f"{one['value']}:{one['effect']}" for one in nodes.taints_of(spec, group)}
    variables = {
        "arch": architecture(group.machine_type),
        "os": "linux",
        # Its only other choice for Linux is Container-Optimized OS.
        "os_distribution": "ubuntu",
        "node_labels": _pairs(labels),
        "node_taints": _pairs(taints),
        "kube_reserved": _pairs(nodes.kubelet(spec, group).file.get("kubeReserved", {})),
    }
    text = ";".join(f"{name}={value}" for name, value in variables.items() if value)
    return f"AUTOSCALER_ENV_VARS: {json.dumps(text)}"


def _pairs(entries: dict[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(entries.items()))
