"""An HTTP(S) load balancer for each Ingress.

Each node port gets a named port in every Node group, a health check and a backend service. Each
Ingress gets a URL map, a proxy and a forwarding rule for each protocol, and an address unless it
names one. One firewall rule opens the node ports to Google's probes and proxies.

With a new UID, all but the forwarding rules are built under the new names first. Each old rule is
then deleted before its successor is made, since two cannot hold one port of an address. The other
old resources go last. A UID that ends the name of someone else's load balancer resource is refused.
"""

import hashlib
from collections.abc import Callable

from boatyard.model.builder import Build
from boatyard.model.gce import common
from boatyard.model.names import dashed
from boatyard.spec.kinds.group import Role
from boatyard.spec.kinds.ingress import CERTIFICATES, STATIC_IP, Backend, Ingress, node_port
from boatyard.spec.spec import Spec
from boatyard.spec.yaml.source import Position
from boatyard.tasks.gce.firewall_rule import PROBE_RULE_PREFIX
from boatyard.tasks.gce.global_backend_service import GlobalBackendService, Group
from boatyard.tasks.gce.global_forwarding_rule import GlobalAddress, GlobalForwardingRule
from boatyard.tasks.gce.global_health_check import GlobalHealthCheck
from boatyard.tasks.gce.instance_group_manager import InstanceGroupManager
from boatyard.tasks.gce.named_port import NamedPort
from boatyard.tasks.gce.probe_firewall_rule import ProbeFirewallRule
from boatyard.tasks.gce.target_proxy import SslCertificate, TargetHttpProxy, TargetHttpsProxy
from boatyard.tasks.gce.url_map import Route, UrlMap

# Google's probes come from these, and so do the requests that its proxies pass on.
GOOGLE_FRONT_ENDS = ("130.211.0.0/22", "35.191.0.0/16")

OWN_KINDS = (
    GlobalAddress,
    GlobalBackendService,
    GlobalForwardingRule,
    GlobalHealthCheck,
    NamedPort,
    ProbeFirewallRule,
    TargetHttpProxy,
    TargetHttpsProxy,
    UrlMap,
)
"""The kinds of task that only the ingress builder makes."""


def ingress(b: Build) -> None:
    services = {service.full_name: service for service in b.spec.services}
    uses = [
        (node_port(one, backend, services), backend.at())
        for one in b.spec.ingresses
        for backend in one.backends()
    ]
    rule = _probe_rule(b, {port for port, _ in uses})
    backends = {port: _backend_service(b, port, rule, at) for port, at in uses}
    for one in b.spec.ingresses:

        def service_of(backend: Backend, one: Ingress = one) -> str:
            return backends[node_port(one, backend, services)]

        _front_end(b, one, _url_map(b, one, service_of))


def _probe_rule(b: Build, ports: set[int]) -> ProbeFirewallRule:
    return ProbeFirewallRule(
        name=PROBE_RULE_PREFIX + _uid(b),
        project=common.network_project(b.spec),
        network=common.network(b.spec),
        allowed=tuple(f"tcp:{port}" for port in ports),
        source_ranges=GOOGLE_FRONT_ENDS,
        target_tags=(common.role_tag(b.spec, Role.NODE),),
    )


def _backend_service(b: Build, port: int, rule: ProbeFirewallRule, at: Position) -> str:
    """Add the backend service for a node port, and return a reference to it."""
    # It is named by the node port alone, so that all who use one Service's port share it.
    name, port_name = f"k8s-be-{port}{_suffix(b)}", f"port{port}{_suffix(b)}"
    named_ports = [
        NamedPort(
            manager=InstanceGroupManager.ref_to(common.manager_name(b.spec, group, zone)),
            name=port_name,
            port=port,
            zone=zone,
        )
        for group in b.spec.groups
        if group.role == Role.NODE
        for zone in group.zones
    ]
    check = GlobalHealthCheck(
        name=name,
        project=b.spec.project,
        port=port,
        request_path="/",
        interval=15,
        timeout=15,
        healthy_threshold=1,
        unhealthy_threshold=2,
    )
    service = GlobalBackendService(
        name=name,
        project=b.spec.project,
        groups=tuple(Group(named.manager) for named in named_ports),
        health_checks=(b.add(check, at).ref(),),
        port_name=port_name,
        after=tuple(b.add(task, at).key for task in (rule, *named_ports)),
    )
    return b.add(service, at).ref()


def _url_map(b: Build, one: Ingress, service_of: Callable[[Backend], str]) -> str:
    if one.default_backend:
        default = service_of(one.default_backend)
    else:
        # A URL map must have a default. With no instances behind it, Google answers 502.
        nothing = GlobalBackendService(name=f"k8s-be-none{_suffix(b)}", project=b.spec.project)
        default = b.add(nothing, one.at()).ref()
    paths = [(rule.host, path) for rule in one.rules for path in rule.paths]
    # Later entries win, and Kubernetes prefers an exact match to a prefix.
    paths.sort(key=lambda entry: entry[1].path_type != "Prefix")
    routes = {
        (host, pattern): service_of(path.backend)
        for host, path in paths
        for pattern in path.patterns
    }
    for host in {rule.host for rule in one.rules} - {host for host, _ in paths}:
        routes[host, "/*"] = default
    url_map = UrlMap(
        name=_name("um", one, _suffix(b)),
        project=b.spec.project,
        default_service=default,
        routes=tuple(Route(host, path, service) for (host, path), service in routes.items()),
    )
    return b.add(url_map, one.at()).ref()


def address_of(spec: Spec, one: Ingress) -> GlobalAddress:
    return GlobalAddress(
        name=one.static_ip or _name("ip", one, cluster=spec.name),
        project=spec.project,
        shared=bool(one.static_ip),
    )


def _front_end(b: Build, one: Ingress, url_map: str) -> None:
    project, suffix, address = b.spec.project, _suffix(b), address_of(b.spec, one)
    b.add(address, one.at("annotations", STATIC_IP) if one.static_ip else one.at())

    def listen(word: str, port: int, proxy: TargetHttpProxy | TargetHttpsProxy) -> None:
        rule = GlobalForwardingRule(
            name=_name(word, one, suffix),
            project=project,
            ip_address=address.ref("address"),
            port=port,
            target=b.add(proxy, one.at()).ref(),
        )
        b.add(rule, one.at())

    if one.allows_http:
        name = _name("tp", one, suffix)
        listen("fw", 80, TargetHttpProxy(name=name, project=project, url_map=url_map))
    if one.certificates:
        at = one.at("annotations", CERTIFICATES)
        certificates = (SslCertificate(name=name, project=project) for name in one.certificates)
        proxy = TargetHttpsProxy(
            name=_name("tps", one, suffix),
            project=project,
            url_map=url_map,
            certificates=tuple(b.add(certificate, at).ref() for certificate in certificates),
        )
        listen("fws", 443, proxy)


def _uid(b: Build) -> str:
    """Return the UID that ends the load balancers' names, preferring the running cluster's."""
    # Only the load balancers follow a live UID, so that runs without it agree on all else.
    return b.spec.live_ingress_uid or common.ingress_uid(b.spec, b.graph.owner)


def _suffix(b: Build) -> str:
    return f"--{_uid(b)}"


def _name(word: str, one: Ingress, suffix: str = "", cluster: str = "") -> str:
    """Return the name of one of an Ingress's resources, cut to fit and with a hash."""
    # The hash tells `a-b/c` from `a/b-c`, and tells long names apart too.
    parts = [part for part in (one.namespace, one.name, cluster) if part]
    ending = f"-{hashlib.sha256('/'.join(parts).encode()).hexdigest()[:8]}{suffix}"
    readable = dashed("-".join(["k8s", word, *parts]))
    return readable[: common.NAME_LIMIT - len(ending)].rstrip("-") + ending
