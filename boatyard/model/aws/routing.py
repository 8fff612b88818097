"""Builds the routes to the internet. A shared or External subnet keeps those that it has.

A plan checks that the NAT gateways, addresses and instances that the spec names exist. A wrong id
of any other target fails only when its route is made. A route to an instance leads to that
instance's first network interface.
"""

from boatyard.model.aws import common, ipv6, private_dns
from boatyard.model.builder import Build
from boatyard.spec.kinds.cluster import PRIVATE_TYPES, Subnet, SubnetType
from boatyard.spec.kinds.egress import is_routed
from boatyard.spec.kinds.group import InstanceGroup
from boatyard.spec.spec import Spec
from boatyard.spec.yaml.source import Position
from boatyard.tasks.aws.internet_gateway import AttachedInternetGateway, InternetGateway
from boatyard.tasks.aws.nat_gateway import ElasticIP, NatGateway
from boatyard.tasks.aws.route import Route
from boatyard.tasks.aws.route_table import RouteTable, RouteTableAssociation
from boatyard.tasks.aws.router_instance import RouterInstance

# EC2's name for a route's target, by the start of its id.
_TARGET_TYPES = {
    "igw": "GatewayId",
    "eigw": "EgressOnlyInternetGatewayId",
    "nat": "NatGatewayId",
    "tgw": "TransitGatewayId",
    "pcx": "VpcPeeringConnectionId",
}


def public_routes(b: Build) -> None:
    spec, at = b.spec, b.spec.cluster.at("subnets")
    subnets = _own_subnets(spec, SubnetType.PUBLIC, SubnetType.UTILITY)
    if not subnets and not common.has_own_gateway(spec):
        return
    gateway = b.add(_internet_gateway(spec), at).ref()
    table = _route_table(b, spec.name, "public", at)
    for destination in ("0.0.0.0/0", "::/0"):
        name = f"route-{destination}"
        b.add(Route(table=table, destination=destination, target=gateway, terraform_name=name), at)
    for subnet in subnets:
        if ipv6.has_zonal_table(spec, subnet):
            _zonal_public_routes(b, subnet, gateway)
        else:
            _associate(b, subnet, table, f"{subnet.name}.{spec.name}")


def _zonal_public_routes(b: Build, subnet: Subnet, gateway: str) -> None:
    role, at = f"public-{subnet.zone}", subnet.at("type")
    table = _route_table(b, f"{role}.{b.spec.name}", role, at)
    for destination in ("0.0.0.0/0", ipv6.EVERYWHERE):
        name = f"route-{role}-{destination}"
        b.add(Route(table=table, destination=destination, target=gateway, terraform_name=name), at)
    # A zone has one NAT gateway, and its private subnets say which.
    private = [s for s in _own_subnets(b.spec, *PRIVATE_TYPES) if s.zone == subnet.zone]
    b.add(ipv6.nat64_route(table, role, *egress(b, private[0] if private else subnet)), at)
    _associate(b, subnet, table, f"public-{subnet.name}.{b.spec.name}")


def private_routes(b: Build) -> None:
    """Add a route table, and its routes, for each zone that has private subnets."""
    # Each zone has its own table and NAT gateway, so that the loss of one spares the others.
    spec = b.spec
    for subnet in _own_subnets(spec, *PRIVATE_TYPES):
        role, at = f"private-{subnet.zone}", subnet.at("type")
        table = _route_table(b, f"{role}.{spec.name}", role, at)
        target, target_type = egress(b, subnet)
        route = Route(
            table=table,
            destination="0.0.0.0/0",
            target=target,
            target_type=target_type,
            terraform_name=f"route-{role}-0.0.0.0/0",
        )
        b.add(route, at)
        if spec.cluster.is_ipv6:
            b.add(ipv6.nat64_route(table, role, target, target_type), at)
            b.add(ipv6.egress_only_route(b, table, role), at)
        _associate(b, subnet, table, f"private-{subnet.name}.{spec.name}")
    _additional_routes(b)


def egress(b: Build, subnet: Subnet) -> tuple[str, str]:
    """The target and its type, for traffic that leaves a subnet through address translation."""
    if subnet.egress and not subnet.needs_nat_gateway:
        return _existing_target(b, subnet.egress, subnet.at("egress"))
    address = subnet.egress or subnet.public_ip
    return _nat_gateway(b, subnet.zone, subnet.at("type"), address), "NatGatewayId"


def _additional_routes(b: Build) -> None:
    spec = b.spec
    # A zone's subnets share a table, so a route that several list is named after the first.
    listed = {
        (subnet.zone, route.cidr): (subnet.name, route)
        for subnet in sorted(spec.cluster.subnets, key=lambda subnet: subnet.name, reverse=True)
        for route in subnet.additional_routes
    }
    for (zone, destination), (name, route) in listed.items():
        target, target_type = _existing_target(b, route.target, route.at("target"))
        task = Route(
            table=RouteTable.ref_to(f"private-{zone}.{spec.name}"),
            destination=destination,
            target=target,
            target_type=target_type,
            terraform_name=f"route-{name}.{destination}",
        )
        b.add(task, route.at())


def _existing_target(b: Build, target: str, at: Position) -> tuple[str, str]:
    sort = target.partition("-")[0]
    if sort == "i":
        instance = b.add(RouterInstance(name=target), at)
        return instance.ref("network_interface_id"), "NetworkInterfaceId"
    if sort == "nat":
        target = b.add(NatGateway(name=target, shared=True), at).ref()
    return target, _TARGET_TYPES[sort]


def ready_keys(spec: Spec, group: InstanceGroup) -> list[str]:
    """Return the keys of the tasks that the group's instances need to reach the internet."""
    keys = private_dns.ready_keys(spec)
    for subnet in map(spec.subnet, group.subnets):
        if not is_routed(subnet):
            continue
        keys += _way_out(spec, subnet)
        translated = subnet.is_private and subnet.needs_nat_gateway
        if translated and is_routed(home := _nat_home(spec, subnet.zone)):
            keys += _way_out(spec, home)
    return keys


def _way_out(spec: Spec, subnet: Subnet) -> list[str]:
    table, destinations = spec.name, ["0.0.0.0/0"]
    if subnet.is_private or ipv6.has_zonal_table(spec, subnet):
        table = f"{'private' if subnet.is_private else 'public'}-{subnet.zone}.{spec.name}"
        destinations += [ipv6.EVERYWHERE, ipv6.NAT64] if spec.cluster.is_ipv6 else []
    association = RouteTableAssociation.key_for(common.subnet_name(spec, subnet))
    return [*(Route.key_for(table, one) for one in destinations), association]


def _nat_home(spec: Spec, zone: str) -> Subnet:
    return min(
        (s for s in spec.cluster.subnets if s.zone == zone and not s.is_private),
        key=lambda subnet: (subnet.type is not SubnetType.UTILITY, subnet.name),
    )


def _own_subnets(spec: Spec, *types: SubnetType) -> list[Subnet]:
    return [s for s in spec.cluster.subnets if s.type in types and is_routed(s)]


def _internet_gateway(spec: Spec) -> InternetGateway | AttachedInternetGateway:
    if spec.cluster.network_id:
        return AttachedInternetGateway(vpc=spec.cluster.network_id)
    return InternetGateway(name=spec.name, vpc=common.vpc(spec), tags=common.tags(spec, spec.name))


def _nat_gateway(b: Build, zone: str, at: Position, address: str | None = None) -> str:
    """Add a zone's NAT gateway. `address` is an existing elastic IP or its allocation id."""
    spec = b.spec
    name = f"{zone}.{spec.name}"
    tags = common.tags(spec, name)
    ip = ElasticIP(name=address, shared=True) if address else ElasticIP(name=name, tags=tags)
    gateway = NatGateway(
        name=name,
        subnet=common.subnet(spec, _nat_home(spec, zone).name),
        elastic_ip=b.add(ip, at).ref(),
        tags=tags,
        # It fails in a network that has no internet gateway yet.
        after=() if spec.cluster.network_id else (InternetGateway.key_for(spec.name),),
    )
    return b.add(gateway, at).ref()


def _route_table(b: Build, name: str, role: str, at: Position) -> str:
    tags = {**common.tags(b.spec, name), "kubernetes.io/kops/role": role}
    table = b.add(RouteTable(name=name, vpc=common.vpc(b.spec), tags=tags), at).ref()
    b.output(f"route_table_{role}_id", table)
    return table


def _associate(b: Build, subnet: Subnet, table: str, name: str) -> None:
    subnet_id = common.subnet(b.spec, subnet.name)
    b.add(RouteTableAssociation(subnet=subnet_id, table=table, terraform_name=name), subnet.at())
