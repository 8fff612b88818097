"""The cluster's security groups, and what each lets through."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from boatyard.model.aws import common
from boatyard.model.builder import Build
from boatyard.model.kubernetes import kubeadm
from boatyard.spec.cluster import DnsType, LoadBalancerType
from boatyard.spec.group import Role
from boatyard.spec.source import Position
from boatyard.spec.spec import Spec
from boatyard.tasks.aws.security_group import SecurityGroup
from boatyard.tasks.aws.security_group_rule import ANY, EVERYWHERE, SecurityGroupRule


class Traffic(NamedTuple):
    protocol: str
    from_port: int = ANY
    to_port: int = ANY


ALL = Traffic("all")
SSH = Traffic("tcp", 22, 22)
HTTPS = Traffic("tcp", 443, 443)
NODE_PORTS = [Traffic("tcp", 30000, 32767), Traffic("udp", 30000, 32767)]
# "Fragmentation needed", by which a sender learns the largest packet that a path takes.
PATH_MTU = Traffic("icmp", 3, 4)
PATH_MTU_IPV6 = Traffic("icmpv6")
LAST_PORT = 65535
ALL_UDP = Traffic("udp", 1, LAST_PORT)


def firewall(b: Build) -> None:
    cluster, at = b.spec.cluster, b.spec.cluster.at()
    control_plane, nodes = _role_group(b, Role.CONTROL_PLANE), _role_group(b, Role.NODE)

    if Role.BASTION in common.roles(b.spec):
        _role_group(b, Role.BASTION)

    _let_in(b, control_plane, control_plane, ALL, at)
    _let_in(b, nodes, control_plane, ALL, at)
    _let_in(b, nodes, nodes, ALL, at)
    for traffic in (*_tcp_but_etcd(b.spec), ALL_UDP):
        _let_in(b, control_plane, nodes, traffic, at)

    for source, at in _access(b, "ssh_access"):
        _let_in(b, control_plane, source, SSH, at)
        _let_in(b, nodes, source, SSH, at)
    for source, at in _access(b, "node_port_access"):
        for traffic in NODE_PORTS:
            name = f"nodeport-{traffic.protocol}-external-to-node-{source}"
            _let_in(b, nodes, source, traffic, at, name)

    if cluster.api.load_balancer:
        _api_balancer(b, control_plane, nodes)
    else:
        for source, at in _access(b, "kubernetes_api_access"):
            _let_in(b, control_plane, source, HTTPS, at)


def _tcp_but_etcd(spec: Spec) -> Iterator[Traffic]:
    closed = sorted(port for ports in kubeadm.etcd_ports(spec).values() for port in ports)
    for below, above in pairwise([0, *closed, LAST_PORT + 1]):
        if above - below > 1:
            yield Traffic("tcp", below + 1, above - 1)


def _api_balancer(b: Build, control_plane: SecurityGroup, nodes: SecurityGroup) -> None:
    cluster, at = b.spec.cluster, b.spec.cluster.at("api", "load_balancer")
    balancer = _group(b, f"api-elb.{b.spec.name}", "Security group for api ELB", at)

    _let_in(b, control_plane, balancer, HTTPS, at, "https-elb-to-master")
    _let_in(b, control_plane, balancer, PATH_MTU, at, "icmp-pmtu-elb-to-cp")
    _let_in(b, balancer, control_plane, PATH_MTU, at, "icmp-pmtu-cp-to-elb")
    settings = cluster.api.load_balancer
    is_endpoint = settings is not None and settings.type is LoadBalancerType.INTERNAL
    if is_endpoint:
        _let_in(b, balancer, control_plane, HTTPS, at)
    if cluster.topology.dns.type is DnsType.NONE:
        # kops has this rule, for its nodes.
        _let_in(b, balancer, nodes, ALL, at, "node-to-elb")
    elif is_endpoint:
        _let_in(b, balancer, nodes, HTTPS, at)

    for source, at in _access(b, "kubernetes_api_access"):
        path_mtu = PATH_MTU_IPV6 if ":" in source else PATH_MTU
        _let_in(b, balancer, source, HTTPS, at)
        _let_in(b, balancer, source, path_mtu, at, f"{path_mtu.protocol}-pmtu-api-elb-{source}")


def _role_group(b: Build, role: Role) -> SecurityGroup:
    spec, word = b.spec, common.ROLE_WORDS[role]
    name = common.security_group_name(spec, role)
    own = _group(b, name, f"Security group for {word}s", spec.cluster.at())
    additional = (
        SecurityGroup.ref_to(group_id)
        for group in spec.groups
        if group.role is role
        for group_id in group.additional_security_groups
    )
    for group_id in (own.ref(), *additional):
        b.output_item(f"{word}_security_group_ids", group_id)
    return own


def _group(b: Build, name: str, description: str, at: Position) -> SecurityGroup:
    """A group that lets everything out."""
    tags = common.tags(b.spec, name)
    group = b.add(
        SecurityGroup(name=name, vpc=common.vpc(b.spec), description=description, tags=tags), at
    )
    for peer in EVERYWHERE:
        rule = SecurityGroupRule(
            group=group.ref(),
            direction="egress",
            peer=peer,
            terraform_name=_rule_name(name, "egress", ALL, peer),
        )
        b.add(rule, at)
    return group


def _let_in(
    b: Build,
    group: SecurityGroup,
    source: SecurityGroup | str,
    traffic: Traffic,
    at: Position,
    terraform_name: str = "",
) -> None:
    peer, peer_name = (source, source) if isinstance(source, str) else (source.ref(), source.name)
    rule = SecurityGroupRule(
        group=group.ref(),
        peer=peer,
        terraform_name=terraform_name or _rule_name(peer_name, "ingress", traffic, group.name),
        **traffic._asdict(),
    )
    b.add(rule, at)


def _rule_name(source: str, direction: str, traffic: Traffic, target: str) -> str:
    """As kops names most of its rules."""
    ports = f"{max(traffic.from_port, 0)}to{max(traffic.to_port, 0)}"
    return f"from-{source}-{direction}-{traffic.protocol}-{ports}-{target}"


def _access(b: Build, field: str) -> Iterator[tuple[str, Position]]:
    """Each range in one of the cluster's access lists, and where it was written."""
    cluster = b.spec.cluster
    for index, source in enumerate(getattr(cluster, field)):
        yield source, cluster.at(field, index)
