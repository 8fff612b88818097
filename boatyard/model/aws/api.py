"""Builds the load balancer of the Kubernetes API, and the DNS records that name it.

With `sslCertificate`, port 443 ends TLS, under kops' default policy unless `sslPolicy` names one,
and port 8443 passes TLS through for client certificates. With `useForInternalApi`,
`api.internal.CLUSTER` names the balancer. `additionalSecurityGroups` go on the control plane's
machines too. An elastic IP in `subnets[].allocationId` is the user's, and outlives the cluster.
"""

import dataclasses

from boatyard.model.aws import common, ipv6
from boatyard.model.builder import Build
from boatyard.spec.kinds.cluster import (
    CLIENT_CERTIFICATE_PORT,
    DnsType,
    LoadBalancer,
    LoadBalancerType,
    SubnetType,
)
from boatyard.spec.kinds.cluster import Subnet as SubnetSpec
from boatyard.spec.kinds.group import Role
from boatyard.spec.spec import Spec
from boatyard.spec.yaml.source import Position
from boatyard.tasks.aws.dns import DNSName, DNSZone
from boatyard.tasks.aws.internet_gateway import InternetGateway
from boatyard.tasks.aws.load_balancer import NetworkLoadBalancer, NetworkLoadBalancerListener
from boatyard.tasks.aws.security_group import SecurityGroup
from boatyard.tasks.aws.target_group import TargetGroup

PORT = 443
DEFAULT_SSL_POLICY = "ELBSecurityPolicy-2016-08"


def api(b: Build) -> None:
    spec, settings = b.spec, b.spec.cluster.api.load_balancer
    if settings is None:
        record = DNSName(name=spec.cluster.master_public_name, type="A", zone=zone(b))
        b.add(record, spec.cluster.at("master_public_name"))
        return
    balancer = _balancer(b, settings)
    if certificate := settings.ssl_certificate:
        listener = NetworkLoadBalancerListener(
            balancer=balancer.ref(),
            port=PORT,
            protocol="TLS",
            certificate=certificate,
            ssl_policy=settings.ssl_policy or DEFAULT_SSL_POLICY,
            target_group=_targets(b, settings, "TLS"),
        )
        b.add(listener, settings.at("ssl_certificate"))
    listener = NetworkLoadBalancerListener(
        balancer=balancer.ref(),
        port=CLIENT_CERTIFICATE_PORT if certificate else PORT,
        target_group=_targets(b, settings, "TCP"),
    )
    b.add(listener, settings.at())
    if spec.cluster.topology.dns.type is not DnsType.NONE:
        records(b, balancer, spec.cluster.master_public_name, spec.cluster.at("master_public_name"))
        if settings.use_for_internal_api:
            name = spec.cluster.master_internal_name or f"api.internal.{spec.name}"
            records(b, balancer, name, settings.at("use_for_internal_api"))


def serves_nodes(settings: LoadBalancer) -> bool:
    return settings.serves_nodes


def _targets(b: Build, settings: LoadBalancer, protocol: str) -> str:
    name = common.balancer_name(b.spec, protocol.lower())
    targets = TargetGroup(
        name=name,
        tags=common.tags(b.spec, name),
        vpc=common.vpc(b.spec),
        port=PORT,
        protocol=protocol,
        # With it, a control-plane node that the balancer sends to itself gets no answer.
        preserve_client_ip=False,
    )
    return b.add(targets, settings.at()).ref()


def _balancer(b: Build, settings: LoadBalancer) -> NetworkLoadBalancer:
    spec, log = b.spec, settings.access_log
    groups = (
        SecurityGroup.ref_to(settings.security_group_override or f"api-elb.{spec.name}"),
        *common.additional_security_groups(b, settings),
    )
    plain = load_balancer(spec, "api", groups, public=settings.type is LoadBalancerType.PUBLIC)
    chosen = {common.subnet(spec, choice.name): choice for choice in settings.subnets}
    balancer = dataclasses.replace(
        plain,
        subnets=tuple(chosen) or plain.subnets,
        addresses=tuple(
            {"subnet": subnet, "address": address}
            for subnet, choice in chosen.items()
            if (address := choice.allocation_id or choice.private_ipv4_address)
        ),
        dual_stack=ipv6.in_all(spec, (spec.subnet(choice.name) for choice in settings.subnets))
        if chosen
        else plain.dual_stack,
        cross_zone=settings.cross_zone_load_balancing,
        log_bucket=log.bucket if log else "",
        log_prefix=log.bucket_prefix if log else "",
    )
    return b.add(balancer, settings.at())


def load_balancer(
    spec: Spec, prefix: str, security_groups: tuple[str, ...], *, public: bool
) -> NetworkLoadBalancer:
    """Return a network load balancer task that has a subnet in every zone."""
    name = f"{prefix}.{spec.name}"
    # ELB refuses to face the internet from a network that has no gateway yet.
    needs_our_gateway = public and common.has_own_gateway(spec)
    return NetworkLoadBalancer(
        name=name,
        tags=common.tags(spec, name),
        balancer_name=common.balancer_name(spec, prefix),
        scheme="internet-facing" if public else "internal",
        subnets=tuple(common.subnet(spec, subnet.name) for subnet in _subnets(spec, public)),
        security_groups=security_groups,
        dual_stack=ipv6.in_all(spec, _subnets(spec, public)),
        after=(InternetGateway.key_for(spec.name),) if needs_our_gateway else (),
    )


def _subnets(spec: Spec, public: bool) -> list[SubnetSpec]:
    """Choose one subnet in each zone for a load balancer."""
    control_plane = {
        name for group in spec.groups if group.role is Role.CONTROL_PLANE for name in group.subnets
    }

    # Utility subnets and the control plane's come first, and then the name decides.
    def rank(subnet: SubnetSpec) -> tuple[int, str]:
        return -((subnet.name in control_plane) + (subnet.type is SubnetType.UTILITY)), subnet.name

    subnets = [subnet for subnet in spec.cluster.subnets if not subnet.is_ipv6_only]
    fitting = [subnet for subnet in subnets if subnet.is_private != public]
    by_zone: dict[str, SubnetSpec] = {}
    # An internal balancer works in a public subnet too, where there is no private one.
    for subnet in sorted(fitting or subnets, key=rank):
        by_zone.setdefault(subnet.zone, subnet)
    return list(by_zone.values())


def zone(b: Build) -> str:
    """A reference to the hosted zone that holds the API's name."""
    cluster, at = b.spec.cluster, b.spec.cluster.at("dns_zone")
    private = cluster.topology.dns.type is DnsType.PRIVATE
    if cluster.dns_zone:
        return b.add(DNSZone(name=cluster.dns_zone, private=private), at).ref()
    nearest = DNSZone(name=cluster.master_public_name, guess=_likely_zone(b.spec), private=private)
    return b.add(nearest, at).ref()


def records(b: Build, balancer: NetworkLoadBalancer, host: str, at: Position) -> None:
    for record_type in ("A", "AAAA"):
        record = DNSName(
            name=host,
            type=record_type,
            zone=zone(b),
            target=balancer.ref("dns_name"),
            target_zone=balancer.ref("zone_id"),
        )
        b.add(record, at)


def _likely_zone(spec: Spec) -> str:
    """Guess the hosted zone: the cluster name's parent, or the API's if that lies elsewhere."""
    host = spec.cluster.master_public_name
    name = spec.name if host.endswith(f".{spec.name}") else host
    parent = name.partition(".")[2]
    return parent if "." in parent else name
