"""Corrects moto's subnets, routes and NAT gateways.

Subnets keep their DNS and IPv6 settings. A deleted NAT gateway frees its address and leaves its
routes as black holes. Duplicate IPv6 routes are refused.
"""

from typing import Any

from moto.ec2.exceptions import EC2ClientError, RouteAlreadyExistsError
from moto.ec2.models import EC2Backend
from moto.ec2.models.nat_gateways import NatGateway
from moto.ec2.models.route_tables import Route
from moto.ec2.models.subnets import Subnet
from moto.ec2.responses import EC2Response

from boatyard.sandbox.aws.patching import Function, around, computed


@around(EC2Response, "modify_subnet_attribute")
def _keep_subnet_attributes(original: Function, handler: Any) -> Any:
    request = handler.params
    subnet = handler.ec2_backend.get_subnet(request["SubnetId"])
    names = subnet.private_dns_name_options_on_launch
    if hostname_type := request.get("PrivateDnsHostnameTypeOnLaunch"):
        names["HostnameType"] = hostname_type
    if record := request.get("EnableResourceNameDnsAAAARecordOnLaunch"):
        names["EnableResourceNameDnsAAAARecord"] = record["Value"]
    if dns64 := request.get("EnableDns64"):
        subnet.enable_dns64 = dns64["Value"]
    return original(handler)


@around(Subnet, "__init__")
def _dns64_starts_off(original: Function, subnet: Any, *args: Any, **kwargs: Any) -> None:
    original(subnet, *args, **kwargs)
    subnet.enable_dns64 = False


@computed(Subnet, "ipv6_cidr_block_association_set")
def _ipv6_associations(subnet: Any) -> list[Any]:
    associations = subnet.ipv6_cidr_block_associations.values()
    return [each for each in associations if each["ipv6CidrBlockState"]["State"] == "associated"]


@around(EC2Response, "create_route")
def _refuse_a_bad_route(original: Function, handler: Any) -> Any:
    ec2, request = handler.ec2_backend, handler.params
    routes = ec2.get_route_table(request["RouteTableId"])._routes.values()
    destination = request.get("DestinationIpv6CidrBlock")
    if destination and any(route.destination_ipv6_cidr_block == destination for route in routes):
        raise RouteAlreadyExistsError(destination)
    return original(handler)


@computed(Route, "state")
def _route_state(route: Any) -> str:
    nat_is_gone = route.nat_gateway and route.nat_gateway.state == "deleted"
    is_detached = route.gateway and route.gateway.id.startswith("igw-") and not route.gateway.vpc
    return "blackhole" if nat_is_gone or is_detached else "active"


@around(NatGateway, "__init__")
def _complete_nat_gateway(
    original: Function, gateway: Any, ec2: Any, subnet_id: str, allocation_id: str, *args: Any
) -> None:
    # moto would notice a bad address only after making the interface, and leave that behind.
    if allocation_id and ec2.address_by_allocation([allocation_id])[0].association_id:
        raise EC2ClientError(
            "Resource.AlreadyAssociated", f"Elastic IP address [{allocation_id}] is in use."
        )
    original(gateway, ec2, subnet_id, allocation_id, *args)
    gateway.availability_mode = "zonal"
    gateway.connectivity_type = gateway.connectivity_type or "public"
    interface = gateway._eni
    interface.description = f"Interface for NAT Gateway {gateway.id}"
    interface.interface_type = "nat_gateway"
    interface.requester_managed = True
    interface.status = "in-use"
    interface._group_set = []


def _require_nat_gateways(ec2: Any, ids: list[str]) -> None:
    for gateway_id in ids:
        if gateway_id not in ec2.nat_gateways:
            raise EC2ClientError("NatGatewayNotFound", f"NAT gateway {gateway_id} was not found")


@around(EC2Backend, "describe_nat_gateways")
def _describe_known_nat_gateways(original: Function, ec2: Any, filters: Any, ids: Any) -> Any:
    _require_nat_gateways(ec2, ids or [])
    return original(ec2, filters, ids)


@around(EC2Backend, "delete_nat_gateway")
def _free_what_a_nat_gateway_held(original: Function, ec2: Any, gateway_id: str) -> Any:
    _require_nat_gateways(ec2, [gateway_id])
    if ec2.nat_gateways[gateway_id].state != "deleted":
        ec2.nat_gateways[gateway_id]._eni.delete()
    return original(ec2, gateway_id)
