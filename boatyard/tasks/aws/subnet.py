from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Self

from boatyard.clouds.aws import Aws, Json
from boatyard.tasks.aws import blockers
from boatyard.tasks.aws.base import NAME_TAG, Ec2Task, tag_map
from boatyard.tasks.aws.vpc import VPC
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import CIDR, IMMUTABLE, RefTo
from boatyard.tasks.task import Attributes, Found, Scope
from boatyard.tasks.terraform import Resource


@dataclass(frozen=True, kw_only=True)
class Subnet(Ec2Task):
    """A subnet in one availability zone."""

    phase = Phase.NETWORK
    resource_type = "subnet"
    listing = ("describe_subnets", "Subnets")
    id_field, id_filter = "SubnetId", "subnet-id"
    terraform_type = "aws_subnet"
    writes = "ec2:CreateSubnet DeleteSubnet DescribeNetworkInterfaces"

    vpc: Annotated[str, RefTo(VPC), IMMUTABLE]
    zone: Annotated[str, IMMUTABLE]
    cidr: Annotated[str | None, CIDR, IMMUTABLE] = None

    @classmethod
    def read(cls, aws: Aws, item: Json) -> dict[str, Any]:
        return {"vpc": item["VpcId"], "zone": item["AvailabilityZone"], "cidr": item["CidrBlock"]}

    @classmethod
    def attributes(cls, item: Json) -> Attributes:
        return {"cidr_block": item["CidrBlock"]}

    @classmethod
    def listed(cls, aws: Aws, scope: Scope) -> Iterator[tuple[str, Json, bool]]:
        # A shared subnet that has left the spec still bears the cluster's tag, and goes by its id.
        wanted = {task.name for task in scope.wanted(cls)}
        mark = NAME_TAG.format(cluster=scope.owner.cluster)
        for name, item, shared in super().listed(aws, scope):
            if name in wanted or mark in tag_map(item.get("Tags")):
                yield name, item, shared
            else:
                yield item["SubnetId"], item, True

    def claims(self) -> Iterator[str]:
        yield f"the range {self.cidr} in {self.vpc}"

    def create(self, aws: Aws) -> Attributes:
        reply = aws.ec2.create_subnet(
            VpcId=self.vpc,
            AvailabilityZone=self.zone,
            CidrBlock=self.cidr,
            TagSpecifications=self.tag_specifications(),
        )
        return {"id": reply["Subnet"]["SubnetId"]}

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.ec2.delete_subnet(SubnetId=found.id)

    @classmethod
    def blockers(cls, aws: Aws, found: Found[Any]) -> Iterator[str]:
        return blockers.interfaces(aws, "subnet-id", found.id)

    def terraform(self) -> Resource:
        return self.resource(vpc_id=self.vpc, availability_zone=self.zone, cidr_block=self.cidr)
