from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Self

from boatyard.clouds.aws import Aws, Json
from boatyard.tasks.aws import blockers
from boatyard.tasks.aws.base import Ec2Task
from boatyard.tasks.aws.vpc import VPC
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import IMMUTABLE, RefTo
from boatyard.tasks.task import Attributes, Found
from boatyard.tasks.terraform import Resource


@dataclass(frozen=True, kw_only=True)
class SecurityGroup(Ec2Task):
    """A security group. Each of its rules is a task of its own."""

    phase = Phase.SECURITY
    resource_type = "security-group"
    listing = ("describe_security_groups", "SecurityGroups")
    id_field, id_filter = "GroupId", "group-id"
    name_field, name_filter = "GroupName", "group-name"
    terraform_type = "aws_security_group"
    writes = "ec2:CreateSecurityGroup DeleteSecurityGroup DescribeNetworkInterfaces"

    vpc: Annotated[str | None, RefTo(VPC), IMMUTABLE] = None
    description: Annotated[str | None, IMMUTABLE] = None

    @classmethod
    def read(cls, aws: Aws, item: Json) -> dict[str, Any]:
        return {"vpc": item.get("VpcId"), "description": item["Description"]}

    def create(self, aws: Aws) -> Attributes:
        reply = aws.ec2.create_security_group(
            GroupName=self.name,
            Description=self.description,
            VpcId=self.vpc,
            TagSpecifications=self.tag_specifications(),
        )
        return {"id": reply["GroupId"]}

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.ec2.delete_security_group(GroupId=found.id)

    @classmethod
    def blockers(cls, aws: Aws, found: Found[Any]) -> Iterator[str]:
        yield from blockers.interfaces(aws, "group-id", found.id)
        yield from blockers.security_groups(aws, "ip-permission.group-id", found.id)
        yield from blockers.security_groups(aws, "egress.ip-permission.group-id", found.id)

    def terraform(self) -> Resource:
        return self.resource(name=self.name, description=self.description, vpc_id=self.vpc)
