"""kubeadm's configuration for a group, less what `boatyard.node.facts` fills in at boot."""

import json
from typing import Any

from boatyard.node.facts import API_PORT, PATCHES
from boatyard.spec.group import InstanceGroup, Role
from boatyard.spec.spec import Spec

KUBEADM = "kubeadm.k8s.io/v1beta4"


def etcd_ports(spec: Spec) -> dict[str, tuple[int, int, int]]:
    """By etcd cluster, main first: the ports for clients, peers and metrics."""
    names = sorted((each.name for each in spec.cluster.etcd_clusters), key=lambda n: n != "main")
    return {n: (4001 + i if i else 2379, 2380 + i, 2581 + i) for i, n in enumerate(names)}


def documents(spec: Spec, group: InstanceGroup) -> list[dict[str, Any]]:
    node = {
        "apiVersion": KUBEADM,
        "nodeRegistration": {
            "criSocket": "unix:///run/containerd/containerd.sock",
            "kubeletExtraArgs": [{"name": "cloud-provider", "value": "external"}],
        },
        "patches": {"directory": PATCHES},
    }
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "cgroupDriver": "systemd",
    }
    if group.role is not Role.CONTROL_PLANE:
        return [{**node, "kind": "JoinConfiguration", "discovery": {}}, kubelet]
    cluster = {
        "apiVersion": KUBEADM,
        "kind": "ClusterConfiguration",
        "clusterName": spec.name,
        "kubernetesVersion": f"v{spec.cluster.kubernetes_version}",
        "networking": {"podSubnet": "100.96.0.0/11", "serviceSubnet": "100.64.0.0/13"},
        "apiServer": {"certSANs": ["127.0.0.1", "localhost"]},
        "etcd": {
            "local": {
                "dataDir": f"/mnt/etcd/{next(iter(etcd_ports(spec)))}/data",
                "extraArgs": [{"name": "listen-metrics-urls", "value": "http://127.0.0.1:2581"}],
            }
        },
    }
    init = {**node, "kind": "InitConfiguration", "localAPIEndpoint": {"bindPort": API_PORT}}
    return [init, cluster, kubelet]


def control_plane(spec: Spec, group: InstanceGroup) -> dict[str, Any] | None:
    if group.role is not Role.CONTROL_PLANE:
        return None
    clusters = {each.name: each.etcd_members for each in spec.cluster.etcd_clusters}
    etcd = [
        {
            "name": name,
            "member": member.name,
            "members": {each.name: each.instance_group for each in clusters[name]},
            "clientPort": client,
            "peerPort": peer,
            "metricsPort": metrics,
            "dataDir": f"/mnt/etcd/{name}/data",  # the volume is mounted at its parent
            "image": None,  # None: the image in kubeadm's own etcd manifest
            "resources": {"requests": {"cpu": "100m", "memory": "100Mi"}},
            "extraArgs": {},  # flag name to value
            "snapshotDays": 90,
            "snapshotSeconds": 900,
        }
        for name, (client, peer, metrics) in etcd_ports(spec).items()
        for member in clusters[name]
        if member.instance_group == group.name
    ]
    name_flag = f"--name={etcd[0]['member']}"
    patch = [{"op": "add", "path": "/spec/containers/0/command/-", "value": name_flag}]
    patches = {"etcd0+json.json": json.dumps(patch)}
    return {"etcd": etcd, "patches": patches, "files": {}, "skipKubeProxy": False}
