from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from typing import Annotated, Any, Self

from boatyard.clouds.aws import Aws, Json
from boatyard.tasks.aws.base import Ec2Task
from boatyard.tasks.aws.subnet import Subnet
from boatyard.tasks.aws.vpc import VPC
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import IMMUTABLE, KEY, PARENT, UNCOMPARED, RefTo
from boatyard.tasks.task import Attributes, Found, Scope, Task
from boatyard.tasks.terraform import Resource


@dataclass(frozen=True, kw_only=True)
class RouteTable(Ec2Task):
    """A route table. Each of its routes is a task of its own."""

    phase = Phase.NETWORK
    resource_type = "route-table"
    listing = ("describe_route_tables", "RouteTables")
    id_field, id_filter = "RouteTableId", "route-table-id"
    terraform_type = "aws_route_table"
    writes = "ec2:CreateRouteTable DeleteRouteTable"

    vpc: Annotated[str, RefTo(VPC), IMMUTABLE]

    @classmethod
    def read(cls, aws: Aws, item: Json) -> dict[str, Any]:
        return {"vpc": item["VpcId"]}

    def create(self, aws: Aws) -> Attributes:
        reply = aws.ec2.create_route_table(
            VpcId=self.vpc, TagSpecifications=self.tag_specifications()
        )
        return {"id": reply["RouteTable"]["RouteTableId"]}

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.ec2.delete_route_table(RouteTableId=found.id)

    def terraform(self) -> Resource:
        return self.resource(vpc_id=self.vpc)


@dataclass(frozen=True, kw_only=True)
class RouteTableAssociation(Task):
    """The one route table that a subnet of ours uses."""

    phase = Phase.NETWORK
    marked = False
    reads = "ec2:DescribeRouteTables"
    writes = "ec2:AssociateRouteTable ReplaceRouteTableAssociation DisassociateRouteTable"

    subnet: Annotated[str, KEY, RefTo(Subnet), PARENT]
    table: Annotated[str, RefTo(RouteTable)]
    terraform_name: Annotated[str, UNCOMPARED] = ""

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        tables = [table for _, table, _ in RouteTable.listed(aws, scope)]
        subnets = {subnet.id for subnet in scope.found(Subnet) if not subnet.task.shared}
        found = list(cls._read(tables, subnets))
        # The others may have been moved to someone else's table.
        others = subnets - {one.task.subnet for one in found}
        yield from found
        yield from cls._read(
            RouteTable.matching(aws, "association.subnet-id", sorted(others)), others
        )

    @classmethod
    def _read(cls, tables: Iterable[Json], subnets: Set[str]) -> Iterator[Found[Self]]:
        for table in tables:
            for item in table["Associations"]:
                state = item.get("AssociationState", {}).get("State", "associated")
                if item.get("SubnetId") in subnets and state in ("associating", "associated"):
                    task = cls(subnet=item["SubnetId"], table=table["RouteTableId"])
                    yield Found(task, item["RouteTableAssociationId"])

    def create(self, aws: Aws) -> Attributes:
        reply = aws.ec2.associate_route_table(SubnetId=self.subnet, RouteTableId=self.table)
        return {"id": reply["AssociationId"]}

    def update(self, aws: Aws, found: Found[Self], changed: Set[str]) -> None:
        aws.ec2.replace_route_table_association(AssociationId=found.id, RouteTableId=self.table)

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.ec2.disassociate_route_table(AssociationId=found.id)

    @classmethod
    def import_id(cls, found: Found[Self]) -> str:
        return f"{found.task.subnet}/{found.task.table}"

    def terraform(self) -> Resource:
        body = {"subnet_id": self.subnet, "route_table_id": self.table}
        return Resource("aws_route_table_association", self.terraform_name, body)
