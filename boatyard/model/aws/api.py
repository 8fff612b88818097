"""The way to the Kubernetes API: a load balancer, and the DNS records that name it."""

from boatyard.model.aws import common
from boatyard.model.builder import Build
from boatyard.spec.cluster import DnsType, LoadBalancer, LoadBalancerType, SubnetType
from boatyard.spec.cluster import Subnet as SubnetSpec
from boatyard.spec.group import Role
from boatyard.spec.spec import Spec
from boatyard.tasks.aws.dns import DNSName, DNSZone
from boatyard.tasks.aws.internet_gateway import InternetGateway
from boatyard.tasks.aws.load_balancer import NetworkLoadBalancer, NetworkLoadBalancerListener
from boatyard.tasks.aws.security_group import SecurityGroup
from boatyard.tasks.aws.target_group import TargetGroup

PORT = 443


def api(b: Build) -> None:
    spec, settings = b.spec, b.spec.cluster.api.load_balancer
    if settings is None:
        record = DNSName(name=spec.cluster.master_public_name, type="A", zone=zone(b))
        b.add(record, spec.cluster.at("master_public_name"))
        return
    balancer = _balancer(b, settings)
    name = common.balancer_name(spec, "tcp")
    targets = TargetGroup(
        name=name,
        tags=common.tags(spec, name),
        vpc=common.vpc(spec),
        port=PORT,
        # With it, a control-plane node that the balancer sends to itself gets no answer.
        preserve_client_ip=False,
    )
    b.add(targets, settings.at())
    b.add(
        NetworkLoadBalancerListener(balancer=balancer.ref(), port=PORT, target_group=targets.ref()),
        settings.at(),
    )
    if spec.cluster.topology.dns.type is not DnsType.NONE:
        _records(b, balancer)


def _balancer(b: Build, settings: LoadBalancer) -> NetworkLoadBalancer:
    spec, name = b.spec, f"api.{b.spec.name}"
    public = settings.type is LoadBalancerType.PUBLIC
    additional_groups = [
        common.shared_security_group(b, group, settings.at("additional_security_groups", index))
        for index, group in enumerate(settings.additional_security_groups)
    ]
    # ELB refuses to face the internet from a network that has no gateway yet.
    needs_our_gateway = public and not spec.cluster.network_id
    balancer = NetworkLoadBalancer(
        name=name,
        tags=common.tags(spec, name),
        balancer_name=common.balancer_name(spec, "api"),
        scheme="internet-facing" if public else "internal",
        subnets=tuple(common.subnet(spec, subnet.name) for subnet in _subnets(spec, public)),
        security_groups=(SecurityGroup.ref_to(f"api-elb.{spec.name}"), *additional_groups),
        cross_zone=settings.cross_zone_load_balancing,
        after=(InternetGateway.key_for(spec.name),) if needs_our_gateway else (),
    )
    return b.add(balancer, settings.at())


def _subnets(spec: Spec, public: bool) -> list[SubnetSpec]:
    """One for each zone. Utility subnets and the control plane's come first, then the name."""
    control_plane = {
        name for group in spec.groups if group.role is Role.CONTROL_PLANE for name in group.subnets
    }

    def rank(subnet: SubnetSpec) -> tuple[int, str]:
        return -((subnet.name in control_plane) + (subnet.type is SubnetType.UTILITY)), subnet.name

    subnets = spec.cluster.subnets
    fitting = [subnet for subnet in subnets if (subnet.type is not SubnetType.PRIVATE) == public]
    by_zone: dict[str, SubnetSpec] = {}
    # An internal balancer works in a public subnet too, where there is no private one.
    for subnet in sorted(fitting or subnets, key=rank):
        by_zone.setdefault(subnet.zone, subnet)
    return list(by_zone.values())


def zone(b: Build) -> str:
    """A reference to the hosted zone that holds the API's name."""
    cluster, at = b.spec.cluster, b.spec.cluster.at("dns_zone")
    if cluster.dns_zone:
        return b.add(DNSZone(name=cluster.dns_zone), at).ref()
    return b.add(DNSZone(name=cluster.master_public_name, guess=_likely_zone(b.spec)), at).ref()


def _records(b: Build, balancer: NetworkLoadBalancer) -> None:
    cluster, host = b.spec.cluster, b.spec.cluster.master_public_name
    for record_type in ("A", "AAAA"):
        record = DNSName(
            name=host,
            type=record_type,
            zone=zone(b),
            target=balancer.ref("dns_name"),
            target_zone=balancer.ref("zone_id"),
        )
        b.add(record, cluster.at("master_public_name"))


def _likely_zone(spec: Spec) -> str:
    """The domain above the cluster's name, or above the API's if that lies elsewhere."""
    host = spec.cluster.master_public_name
    name = spec.name if host.endswith(f".{spec.name}") else host
    parent = name.partition(".")[2]
    return parent if "." in parent else name
