"""How our own subnets reach the internet. A shared subnet keeps the routes that it has."""

from boatyard.model.aws import common
from boatyard.model.builder import Build
from boatyard.spec.cluster import Subnet, SubnetType
from boatyard.spec.group import InstanceGroup
from boatyard.spec.source import Position
from boatyard.spec.spec import Spec
from boatyard.tasks.aws.internet_gateway import AttachedInternetGateway, InternetGateway
from boatyard.tasks.aws.nat_gateway import ElasticIP, NatGateway
from boatyard.tasks.aws.route import Route
from boatyard.tasks.aws.route_table import RouteTable, RouteTableAssociation


def public_routes(b: Build) -> None:
    spec, at = b.spec, b.spec.cluster.at("subnets")
    subnets = _own_subnets(spec, SubnetType.PUBLIC, SubnetType.UTILITY)
    if not subnets:
        return
    gateway = b.add(_internet_gateway(spec), at).ref()
    table = _route_table(b, spec.name, "public", at)
    for destination in ("0.0.0.0/0", "::/0"):
        name = f"route-{destination}"
        b.add(Route(table=table, destination=destination, target=gateway, terraform_name=name), at)
    for subnet in subnets:
        _associate(b, subnet, table, f"{subnet.name}.{spec.name}")


def private_routes(b: Build) -> None:
    """Each zone has its own table and NAT gateway, so that the loss of one spares the others."""
    spec = b.spec
    for subnet in _own_subnets(spec, SubnetType.PRIVATE):
        role, at = f"private-{subnet.zone}", subnet.at("type")
        table = _route_table(b, f"{role}.{spec.name}", role, at)
        route = Route(
            table=table,
            destination="0.0.0.0/0",
            target=_nat_gateway(b, subnet.zone, at),
            target_type="NatGatewayId",
            terraform_name=f"route-{role}-0.0.0.0/0",
        )
        b.add(route, at)
        _associate(b, subnet, table, f"private-{subnet.name}.{spec.name}")


def ready_keys(spec: Spec, group: InstanceGroup) -> list[str]:
    """The tasks that must be done before the group's instances can reach the internet."""
    keys = []
    for subnet in map(spec.subnet, group.subnets):
        if subnet.id:
            continue
        keys += _way_out(spec, subnet)
        if subnet.type is SubnetType.PRIVATE and not (home := _nat_home(spec, subnet.zone)).id:
            keys += _way_out(spec, home)
    return keys


def _way_out(spec: Spec, subnet: Subnet) -> list[str]:
    private = subnet.type is SubnetType.PRIVATE
    table = f"private-{subnet.zone}.{spec.name}" if private else spec.name
    association = RouteTableAssociation.key_for(common.subnet_name(spec, subnet))
    return [Route.key_for(table, "0.0.0.0/0"), association]


def _nat_home(spec: Spec, zone: str) -> Subnet:
    return min(
        (s for s in spec.cluster.subnets if s.zone == zone and s.type is not SubnetType.PRIVATE),
        key=lambda subnet: (subnet.type is not SubnetType.UTILITY, subnet.name),
    )


def _own_subnets(spec: Spec, *types: SubnetType) -> list[Subnet]:
    return [subnet for subnet in spec.cluster.subnets if subnet.type in types and not subnet.id]


def _internet_gateway(spec: Spec) -> InternetGateway | AttachedInternetGateway:
    if spec.cluster.network_id:
        return AttachedInternetGateway(vpc=spec.cluster.network_id)
    return InternetGateway(name=spec.name, vpc=common.vpc(spec), tags=common.tags(spec, spec.name))


def _nat_gateway(b: Build, zone: str, at: Position) -> str:
    spec = b.spec
    name = f"{zone}.{spec.name}"
    tags = common.tags(spec, name)
    gateway = NatGateway(
        name=name,
        subnet=common.subnet(spec, _nat_home(spec, zone).name),
        elastic_ip=b.add(ElasticIP(name=name, tags=tags), at).ref(),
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
