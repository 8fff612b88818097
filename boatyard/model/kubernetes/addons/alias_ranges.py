"""`networking.gce`: Google routes a part of the pods' range to each instance, and no agent runs.

The cloud controller copies that part to the Node, the kubelet hands it to containerd, and
containerd writes the CNI configuration from a template.

Each instance gets a /24, or the size in `kubeControllerManager.nodeCIDRMaskSize`. Traffic that
leaves the pods' range takes the node's address.
"""

import json

from boatyard.model.gce.common import resource_name
from boatyard.spec.kinds.component_table import given
from boatyard.spec.kinds.host import FileAsset, Hook
from boatyard.spec.spec import Spec

TEMPLATE = "/etc/containerd/cni.template"
CLOUD_ALLOCATOR = "--cidr-allocator-type=CloudAllocator"
# The default of Google's networks. One that is set to more carries these packets too.
_MTU = 1460


def of_subnet(spec: Spec, name: str) -> dict[str, str] | None:
    """Return a subnet's secondary ranges, or None if it needs none."""
    is_used = any(name in group.subnets for group in spec.groups)
    has_pods = spec.cluster.networking.gce and is_used
    return {resource_name(spec, "pods"): spec.cluster.pod_cidr} if has_pods else None


def of_instance(spec: Spec) -> dict[str, str]:
    size = given(spec.cluster.kube_controller_manager).get("nodeCIDRMaskSize", 24)
    return {resource_name(spec, "pods"): f"/{size}"} if spec.cluster.networking.gce else {}


def controller_flags(spec: Spec) -> list[str]:
    if not spec.cluster.networking.gce:
        return []
    return [
        "--controllers=node-ipam-controller",  # A repeated flag adds to the list.
        "--allocate-node-cidrs=true",
        CLOUD_ALLOCATOR,
        f"--cluster-cidr={spec.cluster.pod_cidr}",
    ]


def on_host(spec: Spec) -> tuple[list[FileAsset], list[Hook]]:
    if not spec.cluster.networking.gce:
        return [], []
    addresses = {
        "type": "host-local",
        "ranges": [[{"subnet": "{{.PodCIDR}}"}]],
        "routes": [{"dst": "0.0.0.0/0"}],
    }
    plugins = [
        {"type": "ptp", "mtu": _MTU, "ipam": addresses},
        {"type": "portmap", "capabilities": {"portMappings": True}},
    ]
    files = {
        TEMPLATE: json.dumps({"cniVersion": "1.0.0", "name": "pods", "plugins": plugins}, indent=1),
        # Google's guest agent would route the whole alias range to the host itself.
        "/etc/default/instance_configs.cfg": "[IpForwarding]\nip_aliases = false\n",
        "/etc/systemd/network/90-boatyard.link": (
            "[Match]\nDriver=veth\n\n[Link]\nMACAddressPolicy=none\n"
        ),
    }
    pods = spec.cluster.pod_cidr
    # An instance's external address is translated only for its primary address.
    rule = f"POSTROUTING -s {pods} ! -d {pods} -m addrtype ! --dst-type LOCAL -j MASQUERADE"
    nat = "iptables --wait -t nat"
    unit = [
        "Type=oneshot",
        "RemainAfterExit=yes",
        "ExecStart=-/usr/bin/systemctl try-restart google-guest-agent*.service",
        # It started before that file was written, and 66 marks the routes that it added.
        f"ExecStart=/bin/sh -c 'ip route flush table local root {pods} proto 66'",
        f"ExecStart=/bin/sh -c '{nat} --check {rule} || {nat} --append {rule}'",
    ]
    hook = Hook(name="boatyard-alias-range", before=["kubelet.service"], manifest="\n".join(unit))
    return [FileAsset(path=path, content=text, mode="0644") for path, text in files.items()], [hook]
