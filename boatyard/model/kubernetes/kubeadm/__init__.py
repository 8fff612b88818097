"""kubeadm's configuration for a group, less what `boatyard.node.facts` fills in at boot.

`get bootstrap` prints it. Resources, images and the scheduler's file reach the node separately.
kubeadm cannot set kube-proxy's image, requests and limits, so a new control-plane node patches them
into the DaemonSet, just after kubeadm has rewritten it.
"""

import json
from typing import Any

from boatyard.model.kubernetes import addons, issuer
from boatyard.model.kubernetes.addons.authenticator import CERTIFICATE, WEBHOOK
from boatyard.model.kubernetes.kubeadm import nodes
from boatyard.model.kubernetes.kubeadm.settings import Settings, settings_of
from boatyard.node.facts import API_PORT, PATCHES
from boatyard.node.layout import ENCRYPTION_FILE, KMS_SOCKETS
from boatyard.spec.kinds import scheduler
from boatyard.spec.kinds.cluster import EtcdCluster
from boatyard.spec.kinds.component_table import given
from boatyard.spec.kinds.components import etcd_slots
from boatyard.spec.kinds.etcd_variables import etcd_flags
from boatyard.spec.kinds.group import InstanceGroup, Role
from boatyard.spec.spec import Spec

KUBEADM = "kubeadm.k8s.io/v1beta4"
PKI = "/etc/kubernetes/pki"
SCHEDULER_FILE = "/etc/kubernetes/kube-scheduler.yaml"
# By etcd cluster, the resource that the API server keeps there instead of in the main one.
_OVERRIDES = {"events": "/events", "leases": "coordination.k8s.io/leases"}


def etcd_ports(spec: Spec) -> dict[str, tuple[int, int, int]]:
    """Return the client, peer and metrics ports of each etcd cluster, the main one first."""
    slots = etcd_slots([etcd.name for etcd in spec.cluster.etcd_clusters])
    return {name: (4001 + n if n else 2379, 2380 + n, 2581 + n) for name, n in slots.items()}


def image_repository(spec: Spec) -> str:
    assets = spec.cluster.assets
    return assets.container_registry or assets.container_proxy or "registry.k8s.io"


def documents(spec: Spec, group: InstanceGroup) -> list[dict[str, Any]]:
    node = {
        "nodeRegistration": nodes.registration(spec, group),
        "patches": {"directory": PATCHES},
    }
    kubelet = nodes.kubelet(spec, group).file
    if group.role is not Role.CONTROL_PLANE:
        return [_document("JoinConfiguration", discovery={}, **node), kubelet]
    init = _document("InitConfiguration", localAPIEndpoint={"bindPort": API_PORT}, **node)
    proxy = {"apiVersion": "kubeproxy.config.k8s.io/v1alpha1", "kind": "KubeProxyConfiguration"}
    proxy = settings_of("kubeProxy", given(spec.cluster.kube_proxy), proxy).file
    return [init, _cluster(spec), kubelet, proxy]


def control_plane(spec: Spec, group: InstanceGroup) -> dict[str, Any] | None:
    if group.role is not Role.CONTROL_PLANE:
        return None
    etcd = [_etcd_member(spec, name, group) for name in etcd_ports(spec)]
    main = etcd[0]
    pods = _pods(spec)
    pods["etcd"] = Settings(
        last_flags=[f"--name={main['member']}"],
        container={key: main[key] for key in ("image", "resources") if main[key]},
    )
    file = pods["kube-scheduler"].file
    proxy = settings_of("kubeProxy", given(spec.cluster.kube_proxy)).container
    return {
        **({"kubeProxyContainer": proxy} if proxy else {}),
        "etcd": etcd,
        "patches": {name: text for pod in pods for name, text in pods[pod].patches(pod).items()},
        "files": {SCHEDULER_FILE: json.dumps(file, indent=1, sort_keys=True)} if file else {},
        "skipKubeProxy": not given(spec.cluster.kube_proxy).get("enabled", True)
        or addons.replaces_kube_proxy(spec),
    }


def api_server(spec: Spec) -> dict[str, Any]:
    """Return the settings that a node of the APIServer role needs beyond a worker's."""
    init = _document(
        "InitConfiguration",
        localAPIEndpoint={"bindPort": API_PORT},
        nodeRegistration={"criSocket": nodes.CONTAINERD},
        patches={"directory": PATCHES},
    )
    pod = _pods(spec)["kube-apiserver"]
    pod.flags.pop("etcd-servers-overrides", None)
    cluster = _cluster(spec)
    del cluster["controllerManager"], cluster["scheduler"]
    cluster["apiServer"]["extraArgs"] = pod.arguments()
    files = {
        "caFile": f"{PKI}/etcd/ca.crt",
        "certFile": f"{PKI}/apiserver-etcd-client.crt",
        "keyFile": f"{PKI}/apiserver-etcd-client.key",
    }
    (_, (main, _, _)), *others = etcd_ports(spec).items()
    return {
        "kubeadm": [init, {**cluster, "etcd": {"external": files}}],
        "patches": pod.patches("kube-apiserver"),
        "etcdPort": main,
        "overrides": {_OVERRIDES[name]: ports[0] for name, ports in others if name in _OVERRIDES},
    }


def _document(kind: str, **fields: Any) -> dict[str, Any]:
    return {"apiVersion": KUBEADM, "kind": kind, **fields}


def _cluster(spec: Spec) -> dict[str, Any]:
    cluster = spec.cluster
    server, manager, scheduling = (
        {"extraArgs": pod.arguments(), "extraVolumes": pod.volumes()}
        for pod in _pods(spec).values()
    )
    names = {
        "127.0.0.1",
        "localhost",
        cluster.master_public_name,
        cluster.master_internal_name or f"api.internal.{spec.name}",
        *cluster.additional_sans,
    }
    # A proxy keeps an image's whole path, where kubeadm would drop this one's folder.
    proxied = cluster.assets.container_proxy and not cluster.assets.container_registry
    return _document(
        "ClusterConfiguration",
        clusterName=spec.name,
        kubernetesVersion=f"v{cluster.kubernetes_version}",
        imageRepository=image_repository(spec),
        dns={"imageRepository": f"{image_repository(spec)}/coredns"} if proxied else {},
        networking={
            "dnsDomain": cluster.cluster_dns_domain,
            "podSubnet": cluster.pod_cidr,
            "serviceSubnet": cluster.service_cluster_ip_range,
        },
        apiServer={"certSANs": sorted(names - {""}), **server},
        controllerManager=manager,
        scheduler=scheduling,
        etcd={"local": _main_etcd(spec)},
    )


def _pods(spec: Spec) -> dict[str, Settings]:
    cluster = spec.cluster
    server = settings_of("kubeAPIServer", issuer.api_server_fields(spec))
    overrides = [
        f"{_OVERRIDES[name]}#https://127.0.0.1:{client}"
        for name, (client, _, _) in list(etcd_ports(spec).items())[1:]
        if name in _OVERRIDES
    ]
    if cluster.authentication.aws:
        server.flags["authentication-token-webhook-config-file"] = WEBHOOK
        server.mounts |= {WEBHOOK: False, CERTIFICATE: False}
    if cluster.encryption_config:
        server.flags["encryption-provider-config"] = ENCRYPTION_FILE
        server.flags["encryption-provider-config-automatic-reload"] = "true"
        server.mounts[KMS_SOCKETS] = True
    if overrides:
        server.flags["etcd-servers-overrides"] = ",".join(overrides)

    manager = settings_of("kubeControllerManager", given(cluster.kube_controller_manager))
    manager.flags["cloud-provider"] = "external"
    if cluster.networking.gce:  # Google gives each node its range.
        manager.flags["allocate-node-cidrs"] = "false"

    scheduling = settings_of(
        "kubeScheduler", given(cluster.kube_scheduler), cluster.scheduler_configuration
    )
    if scheduling.file:
        scheduling.file |= {"apiVersion": scheduler.API_VERSION, "kind": scheduler.KIND}
        # With a file, the scheduler ignores kubeadm's --kubeconfig.
        scheduling.file.setdefault("clientConnection", {})["kubeconfig"] = scheduler.KUBECONFIG
        scheduling.flags["config"] = SCHEDULER_FILE
        scheduling.mounts[SCHEDULER_FILE] = False
    return {
        "kube-apiserver": server,
        "kube-controller-manager": manager,
        "kube-scheduler": scheduling,
    }


def _main_etcd(spec: Spec) -> dict[str, Any]:
    name, (_, _, metrics) = next(iter(etcd_ports(spec).items()))
    etcd = _etcd(spec, name)
    flags = {"listen-metrics-urls": f"http://127.0.0.1:{metrics}", **_etcd_flags(etcd)}
    # kubeadm chooses etcd's flags by the tag.
    tag = {"imageTag": f"{etcd.version}-0"} if etcd.version else {}
    return {"dataDir": _data_dir(name), "extraArgs": Settings(flags).arguments(), **tag}


def _etcd_member(spec: Spec, name: str, group: InstanceGroup) -> dict[str, Any]:
    etcd = _etcd(spec, name)
    client, peer, metrics = etcd_ports(spec)[name]
    released = etcd.version and f"{image_repository(spec)}/etcd:{etcd.version}-0"
    return {
        "name": name,
        "member": next(m.name for m in etcd.etcd_members if m.instance_group == group.name),
        "members": {member.name: member.instance_group for member in etcd.etcd_members},
        "clientPort": client,
        "peerPort": peer,
        "metricsPort": metrics,
        "dataDir": _data_dir(name),
        "image": etcd.image or released,  # None stands for kubeadm's choice
        "resources": {"requests": {"cpu": etcd.cpu_request, "memory": etcd.memory_request}},
        "extraArgs": _etcd_flags(etcd),
        "snapshotDays": etcd.manager.backup_retention_days,
        "snapshotSeconds": etcd.manager.backup_interval // 1000,
    }


def _etcd(spec: Spec, name: str) -> EtcdCluster:
    return next(etcd for etcd in spec.cluster.etcd_clusters if etcd.name == name)


def _etcd_flags(etcd: EtcdCluster) -> dict[str, str]:
    return {
        "election-timeout": str(etcd.leader_election_timeout),
        "heartbeat-interval": str(etcd.heartbeat_interval),
        **etcd_flags(etcd.manager.env),
    }


def _data_dir(name: str) -> str:
    """Return etcd's data folder. It is below the mount point, so a restore can rename it."""
    return f"/mnt/etcd/{name}/data"
