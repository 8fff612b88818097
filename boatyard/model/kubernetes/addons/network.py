"""The network plugins. Their agents tolerate every taint by their charts' defaults.

Cilium's `hubble.enabled` also runs Hubble's relay. Its `etcdManaged` is refused, because a
certificate for Cilium's etcd cluster would open the main one too. Calico's operator installs Calico
and decides how many Typha pods run, and Felix's settings go into the FelixConfiguration `default`.
"""

from boatyard.model.kubernetes.addons import cilium_eni, iam
from boatyard.model.kubernetes.addons.common import (
    BARE_NODE_TAINTS,
    REQUESTS,
    STOP_FIRST,
    Addon,
    Chart,
    Values,
    on_control_plane,
    replicas,
)
from boatyard.spec.kinds.component_table import given
from boatyard.spec.kinds.network_table import chart_values
from boatyard.spec.kinds.networking import FELIX, Calico, Cilium
from boatyard.spec.spec import Spec

# kops' default, which users' scrapers know. The chart's is 9962.
_CILIUM_METRICS = 9090
_BY_NODE_ADDRESS = {"kubernetes": "NodeInternalIP"}


def cilium_metrics_port(cilium: Cilium) -> int | None:
    written = given(cilium)
    port: int = written.get("agentPrometheusPort") or _CILIUM_METRICS
    return port if written.get("enablePrometheusMetrics") else None


def _cilium(spec: Spec) -> Values:
    cilium = spec.cluster.networking.cilium
    assert cilium
    values = {
        "enableIPv4Masquerade": not cilium.disable_masquerade,
        "rollOutCiliumPods": True,
        "operator.rollOutPods": True,
        "operator.replicas": replicas(spec),
        "operator.updateStrategy": STOP_FIRST,
        **on_control_plane("operator.", BARE_NODE_TAINTS),
        "cni.chainingMode": "portmap" if cilium.uses_portmap else None,
        "tunnelProtocol": "geneve" if cilium.routing == "geneve" else None,
        "cluster.name": None if cilium.cluster_name == "default" else cilium.cluster_name,
        "cluster.id": cilium.cluster_id or None,
        "prometheus.port": cilium_metrics_port(cilium),
        **chart_values("cilium", cilium),
    }
    if cilium.enable_node_port:
        # With no kube-proxy, the chart takes the API's address from kubeadm's cluster-info.
        values["k8sServiceHost"] = "auto"
    if cilium.encryption:
        # IPsec's key is in the Secret that the chart names by default, cilium-ipsec-keys.
        values |= {"encryption.enabled": True, "encryption.type": cilium.encryption}
    if values.get("hubble.enabled"):
        values["hubble.relay.enabled"] = True
        values["hubble.peerService.clusterDomain"] = spec.cluster.cluster_dns_domain
    unreachable = {"enable-unreachable-routes": "true"} if cilium.enable_unreachable_routes else {}
    values["extraConfig"] = unreachable | cilium.extra_config or None
    if spec.cluster.networking.routes_directly:
        values |= {"routingMode": "native", "ipv4NativeRoutingCIDR": spec.cluster.pod_cidr}
    if spec.cluster.is_ipv6:
        values |= {
            "ipv4.enabled": False,
            "ipv6.enabled": True,
            "enableIPv4Masquerade": False,
            "enableIPv6Masquerade": not cilium.disable_masquerade,
            "underlayProtocol": "ipv6",
        }
    if cilium.ipam == "eni":
        values |= cilium_eni.values(spec)
    return values


def _calico(spec: Spec) -> Values:
    calico = spec.cluster.networking.calico
    assert calico
    encapsulation = calico.protocol.upper() + ("CrossSubnet" if calico.is_cross_subnet else "")
    pool = {"cidr": spec.cluster.pod_cidr, "encapsulation": encapsulation, "natOutgoing": "Enabled"}
    network, is_ipv6 = "installation.calicoNetwork", spec.cluster.is_ipv6
    values = {
        "installation.cni.type": "Calico",
        # Only with VXLAN does Felix write the routes to other nodes itself.
        f"{network}.bgp": "Enabled" if calico.protocol == "ipip" else "Disabled",
        f"{network}.ipPools": [pool],
        f"{network}.linuxDataplane": _data_plane(spec, calico),
        # A control-plane node's second interface keeps its source check.
        f"{network}.nodeAddressAutodetectionV4": (
            _BY_NODE_ADDRESS if calico.is_cross_subnet and not is_ipv6 else None
        ),
        f"{network}.nodeAddressAutodetectionV6": _BY_NODE_ADDRESS if is_ipv6 else None,
        "installation.nodeMetricsPort": calico.felix_port,
        "installation.typhaMetricsPort": calico.typha_port,
        "apiServer.enabled": False,
        "goldmane.enabled": False,
        "whisker.enabled": False,
        f"{FELIX}.enabled": calico.configures_felix or None,
        **chart_values("calico", calico),
    }
    if is_ipv6 and values.pop(f"{FELIX}.wireguardEnabled", None):
        values[f"{FELIX}.wireguardEnabledV6"] = True
    if calico.bpf_enabled:
        values[f"{FELIX}.bpfExternalServiceMode"] = calico.bpf_external_service_mode
        values[f"{FELIX}.bpfKubeProxyIptablesCleanupEnabled"] = False  # kube-proxy stays
    if calico.cpu_request:
        node = {"name": "calico-node", "resources": {"requests": {"cpu": calico.cpu_request}}}
        values["installation.calicoNodeDaemonSet.spec.template.spec.containers"] = [node]
    return values


def _data_plane(spec: Spec, calico: Calico) -> str | None:
    if calico.bpf_enabled:
        return "BPF"
    has_nftables = given(spec.cluster.kube_proxy).get("proxyMode") == "nftables"
    return "Nftables" if has_nftables and calico.nftables_mode != "Disabled" else None


def _flannel(spec: Spec) -> Values:
    flannel = spec.cluster.networking.runs_flannel
    assert flannel
    values: Values = {"podCidr": spec.cluster.pod_cidr, "flannel.backend": flannel.backend}
    if seconds := flannel.iptables_resync_seconds:
        # A list replaces the chart's, so it repeats the chart's own two.
        values["flannel.args"] = ["--ip-masq", "--kube-subnet-mgr", f"--iptables-resync={seconds}"]
    if spec.cloud == "gce" and spec.cluster.networking.kubenet:
        # The cloud controller sets this label after marking the node's network as unavailable.
        # Flannel lifts that mark only when it starts, so it must start later.
        values["flannel.nodeSelector"] = {"topology.kubernetes.io/region": spec.region}
    return values


CILIUM = Addon(
    name="cilium",
    settings=lambda spec: spec.cluster.networking.cilium,
    chart=Chart("https://helm.cilium.io", "cilium"),
    service_account="cilium-operator",
    fields={
        "agent_pod_annotations": "podAnnotations",
        "operator_pod_annotations": "operator.podAnnotations",
        "enable_node_port": "kubeProxyReplacement",
        "enable_host_firewall": "hostFirewall.enabled",
        "ipam": "ipam.mode",
        **REQUESTS,
    },
    version=lambda cilium: cilium.version,
    values=_cilium,
    objects=cilium_eni.objects,
    aws=[iam.cilium_interfaces],
)
CALICO = Addon(
    name="calico",
    settings=lambda spec: spec.cluster.networking.calico,
    chart=Chart("https://docs.tigera.io/calico/charts", "tigera-operator"),
    namespace="tigera-operator",
    service_account="tigera-operator",
    version=lambda calico: calico.version,
    values=_calico,
)
FLANNEL = Addon(
    name="flannel",
    settings=lambda spec: spec.cluster.networking.runs_flannel,
    chart=Chart("https://flannel-io.github.io/flannel", "flannel"),
    service_account="flannel",
    values=_flannel,
)
