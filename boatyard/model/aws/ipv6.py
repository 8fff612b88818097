"""The IPv6 ranges, routes and tests that subnets, balancers and instances need.

The cluster's own VPC always has a /56 from Amazon. A subnet without `ipv6CIDR` keeps any range that
it has. A Private subnet with `ipv6CIDR` and no `cidr` has only IPv6, with DNS64. In an IPv6
cluster, private subnets send ::/0 to an egress-only gateway, and private and Public ones send the
NAT64 range to their zone's NAT gateway. Nodes, API servers and etcd use their IPv6 addresses, and
traffic that leaves the pods' range takes its node's address.
"""

from collections.abc import Iterable

from boatyard.model.aws import common
from boatyard.model.builder import Build
from boatyard.spec.kinds.cluster import Subnet, SubnetType
from boatyard.spec.kinds.group import InstanceGroup
from boatyard.spec.spec import Spec
from boatyard.tasks.aws.egress_only_gateway import (
    AttachedEgressOnlyGateway,
    EgressOnlyInternetGateway,
)
from boatyard.tasks.aws.route import Route

EVERYWHERE = "::/0"
NAT64 = "64:ff9b::/96"
"""The range in which DNS64 places the hosts that have only IPv4."""


def subnet_range(spec: Spec, subnet: Subnet) -> str | None:
    if subnet.ipv6_cidr and "#" in subnet.ipv6_cidr:
        return common.vpc(spec, "ipv6_cidr_block") + subnet.ipv6_cidr
    return subnet.ipv6_cidr


def in_all(spec: Spec, subnets: Iterable[Subnet]) -> bool:
    """Whether each subnet has IPv6. An IPv6 cluster's shared subnets need not say so."""
    return all(subnet.ipv6_cidr or (subnet.id and spec.cluster.is_ipv6) for subnet in subnets)


def on_instances(spec: Spec, group: InstanceGroup) -> bool:
    return in_all(spec, map(spec.subnet, group.subnets))


def has_zonal_table(spec: Spec, subnet: Subnet) -> bool:
    """Whether a public subnet needs NAT64, and so a route to its own zone's NAT gateway."""
    return spec.cluster.is_ipv6 and subnet.type is SubnetType.PUBLIC and bool(subnet.ipv6_cidr)


def nat64_route(table: str, role: str, target: str, target_type: str) -> Route:
    return Route(
        table=table,
        destination=NAT64,
        target=target,
        target_type=target_type,
        terraform_name=f"route-{role}-{NAT64}",
    )


def egress_only_route(b: Build, table: str, role: str) -> Route:
    return Route(
        table=table,
        destination=EVERYWHERE,
        target=_egress_only_gateway(b),
        target_type="EgressOnlyInternetGatewayId",
        terraform_name=f"route-{role}-{EVERYWHERE}",
    )


def _egress_only_gateway(b: Build) -> str:
    spec, at = b.spec, b.spec.cluster.at("non_masquerade_cidr")
    if spec.cluster.network_id:
        return b.add(AttachedEgressOnlyGateway(vpc=spec.cluster.network_id), at).ref()
    tags = common.tags(spec, spec.name)
    return b.add(
        EgressOnlyInternetGateway(name=spec.name, vpc=common.vpc(spec), tags=tags), at
    ).ref()
