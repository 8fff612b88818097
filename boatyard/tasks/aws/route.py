from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import Annotated, Self

from boatyard.clouds.aws import Aws, Json
from boatyard.tasks.aws.egress_only_gateway import EgressOnlyInternetGateway
from boatyard.tasks.aws.internet_gateway import InternetGateway
from boatyard.tasks.aws.nat_gateway import NatGateway
from boatyard.tasks.aws.route_table import RouteTable
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import CIDR, KEY, PARENT, UNCOMPARED, RefTo
from boatyard.tasks.task import Attributes, Found, Scope, Task
from boatyard.tasks.terraform import Resource

# EC2's name and Terraform's for each sort of target.
TARGET_TYPES = {
    "GatewayId": "gateway_id",
    "NatGatewayId": "nat_gateway_id",
    "EgressOnlyInternetGatewayId": "egress_only_gateway_id",
    "TransitGatewayId": "transit_gateway_id",
    "VpcPeeringConnectionId": "vpc_peering_connection_id",
    "NetworkInterfaceId": "network_interface_id",
    "CarrierGatewayId": "carrier_gateway_id",
    "LocalGatewayId": "local_gateway_id",
    "CoreNetworkArn": "core_network_arn",
}
# Likewise for each sort of destination.
DESTINATION_TYPES = {
    "DestinationCidrBlock": "destination_cidr_block",
    "DestinationIpv6CidrBlock": "destination_ipv6_cidr_block",
    "DestinationPrefixListId": "destination_prefix_list_id",
}


@dataclass(frozen=True, kw_only=True)
class Route(Task):
    """Where a route table sends the traffic for one range or prefix list."""

    phase = Phase.NETWORK
    marked = False
    reads = "ec2:DescribeRouteTables"
    writes = "ec2:CreateRoute ReplaceRoute DeleteRoute"

    table: Annotated[str, KEY, RefTo(RouteTable), PARENT]
    destination: Annotated[str, KEY, CIDR]
    target: Annotated[str, RefTo(InternetGateway, EgressOnlyInternetGateway, NatGateway)]
    target_type: Annotated[str, UNCOMPARED] = "GatewayId"
    """One of `TARGET_TYPES`."""
    terraform_name: Annotated[str, UNCOMPARED] = ""

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        for _, table, _ in RouteTable.listed(aws, scope):
            for item in table["Routes"]:
                if route := cls._read(table["RouteTableId"], item):
                    yield Found(route, route._id)

    @classmethod
    def _read(cls, table: str, item: Json) -> Self | None:
        """`None` for a route that EC2 keeps itself: a local, propagated or endpoint route."""
        destination = next((item[name] for name in DESTINATION_TYPES if item.get(name)), None)
        gateway = item.get("GatewayId", "")
        propagated = item.get("Origin") == "EnableVgwRoutePropagation"
        if not destination or propagated or gateway == "local" or gateway.startswith("vpce-"):
            return None
        target_type = next((name for name in TARGET_TYPES if item.get(name)), "GatewayId")
        target = item.get(target_type, "")
        return cls(table=table, destination=destination, target=target, target_type=target_type)

    @property
    def _id(self) -> str:
        return f"{self.table}_{self.destination}"

    @property
    def _destination_type(self) -> str:
        if self.destination.startswith("pl-"):
            return "DestinationPrefixListId"
        return "DestinationIpv6CidrBlock" if ":" in self.destination else "DestinationCidrBlock"

    def _place(self) -> Json:
        return {"RouteTableId": self.table, self._destination_type: self.destination}

    def create(self, aws: Aws) -> Attributes:
        aws.ec2.create_route(**self._place(), **{self.target_type: self.target})
        return {"id": self._id}

    def update(self, aws: Aws, found: Found[Self], changed: Set[str]) -> None:
        aws.ec2.replace_route(**self._place(), **{self.target_type: self.target})

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.ec2.delete_route(**found.task._place())

    def terraform(self) -> Resource:
        body = {
            "route_table_id": self.table,
            DESTINATION_TYPES[self._destination_type]: self.destination,
            TARGET_TYPES[self.target_type]: self.target,
        }
        return Resource("aws_route", self.terraform_name, body)
