from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import Annotated, Any, Self

from boatyard.clouds.aws import Aws, Json
from boatyard.tasks.aws import blockers
from boatyard.tasks.aws.base import Ec2Task
from boatyard.tasks.aws.vpc import VPC
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import KEY, PARENT, RefTo
from boatyard.tasks.task import Attributes, Found, LookUp, Scope
from boatyard.tasks.terraform import Block, Resource, data_source


@dataclass(frozen=True, kw_only=True)
class InternetGateway(Ec2Task):
    """The way between our own network and the internet."""

    phase = Phase.NETWORK
    resource_type = "internet-gateway"
    listing = ("describe_internet_gateways", "InternetGateways")
    id_field, id_filter = "InternetGatewayId", "internet-gateway-id"
    terraform_type = "aws_internet_gateway"
    writes = """
        ec2:CreateInternetGateway AttachInternetGateway DetachInternetGateway DeleteInternetGateway
        DescribeNetworkInterfaces
    """

    vpc: Annotated[str, RefTo(VPC), PARENT]
    """Empty while it is attached to none."""

    @classmethod
    def read(cls, aws: Aws, item: Json) -> dict[str, Any]:
        return {"vpc": next((one["VpcId"] for one in item.get("Attachments", ())), "")}

    def create(self, aws: Aws) -> Attributes:
        reply = aws.ec2.create_internet_gateway(TagSpecifications=self.tag_specifications())
        gateway_id = reply["InternetGateway"]["InternetGatewayId"]
        aws.ec2.attach_internet_gateway(InternetGatewayId=gateway_id, VpcId=self.vpc)
        return {"id": gateway_id}

    def update(self, aws: Aws, found: Found[Self], changed: Set[str]) -> None:
        super().update(aws, found, changed)
        if "vpc" in changed:
            self._detach(aws, found)
            aws.ec2.attach_internet_gateway(InternetGatewayId=found.id, VpcId=self.vpc)

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        cls._detach(aws, found)
        aws.ec2.delete_internet_gateway(InternetGatewayId=found.id)

    @classmethod
    def _detach(cls, aws: Aws, found: Found[Self]) -> None:
        if found.task.vpc:
            aws.ec2.detach_internet_gateway(InternetGatewayId=found.id, VpcId=found.task.vpc)

    @classmethod
    def blockers(cls, aws: Aws, found: Found[Any]) -> Iterator[str]:
        return blockers.interfaces(aws, "vpc-id", found.task.vpc)

    def terraform(self) -> Resource:
        return self.resource(vpc_id=self.vpc)


@dataclass(frozen=True, kw_only=True)
class AttachedInternetGateway(LookUp):
    """The internet gateway of a shared network."""

    reads = "ec2:DescribeInternetGateways"

    vpc: Annotated[str, KEY]
    """The network's id."""

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        for task in scope.wanted(cls):
            for item in InternetGateway.matching(aws, "attachment.vpc-id", [task.vpc]):
                yield Found(task, item["InternetGatewayId"])

    def terraform_data(self) -> Resource:
        search = Block(name="attachment.vpc-id", values=[self.vpc])
        return data_source("aws_internet_gateway", self.vpc, {"filter": search})

    def hint_if_missing(self) -> str:
        return f"Attach an internet gateway to {self.vpc}."
