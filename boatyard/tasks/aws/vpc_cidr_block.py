from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Self

from boatyard.clouds.aws import Aws
from boatyard.clouds.retry import wait_until
from boatyard.tasks.aws.vpc import VPC, further_ranges
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import CIDR, KEY, PARENT, RefTo
from boatyard.tasks.task import Attributes, Found, Scope, Task
from boatyard.tasks.terraform import Resource


@dataclass(frozen=True, kw_only=True)
class VPCCIDRBlock(Task):
    """A further IPv4 range of a network."""

    phase = Phase.NETWORK
    marked = False
    writes = "ec2:AssociateVpcCidrBlock DisassociateVpcCidrBlock DescribeVpcs"

    vpc: Annotated[str, KEY, RefTo(VPC), PARENT]
    cidr: Annotated[str, KEY, CIDR]

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        for vpc in scope.found(VPC):
            for cidr, association in (vpc.task.further_ranges or {}).items():
                yield Found(cls(vpc=vpc.id, cidr=cidr), association)

    def create(self, aws: Aws) -> Attributes:
        def associated() -> str | None:
            vpc = next(VPC.matching(aws, VPC.id_filter, [self.vpc]), None)
            return further_ranges(vpc).get(self.cidr) if vpc else None

        aws.ec2.associate_vpc_cidr_block(VpcId=self.vpc, CidrBlock=self.cidr)
        return {"id": wait_until(f"the range {self.cidr} of {self.vpc}", associated)}

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.ec2.disassociate_vpc_cidr_block(AssociationId=found.id)

    def terraform(self) -> Resource:
        body = {"vpc_id": self.vpc, "cidr_block": self.cidr}
        return Resource("aws_vpc_ipv4_cidr_block_association", f"cidr-{self.cidr}", body)
