from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import Annotated, Any, Self

from boatyard.clouds.aws import Aws, Json
from boatyard.tasks.aws.base import Ec2Task
from boatyard.tasks.aws.vpc import VPC
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import IMMUTABLE, KEY, PARENT, UNCOMPARED, RefTo
from boatyard.tasks.task import Attributes, Found, Scope, Task
from boatyard.tasks.terraform import Resource


@dataclass(frozen=True, kw_only=True)
class DHCPOptions(Ec2Task):
    """The domain and the name servers that a network hands to its instances."""

    phase = Phase.NETWORK
    resource_type = "dhcp-options"
    listing = ("describe_dhcp_options", "DhcpOptions")
    id_field, id_filter = "DhcpOptionsId", "dhcp-options-id"
    terraform_type = "aws_vpc_dhcp_options"
    writes = "ec2:CreateDhcpOptions DeleteDhcpOptions"

    domain_name: Annotated[str, IMMUTABLE]
    name_servers: Annotated[tuple[str, ...], IMMUTABLE]

    @classmethod
    def read(cls, aws: Aws, item: Json) -> dict[str, Any]:
        options = {
            option["Key"]: [value["Value"] for value in option["Values"]]
            for option in item["DhcpConfigurations"]
        }
        return {
            "domain_name": " ".join(options.get("domain-name", ())),
            "name_servers": options.get("domain-name-servers", ()),
        }

    def create(self, aws: Aws) -> Attributes:
        reply = aws.ec2.create_dhcp_options(
            DhcpConfigurations=[
                {"Key": "domain-name", "Values": [self.domain_name]},
                {"Key": "domain-name-servers", "Values": list(self.name_servers)},
            ],
            TagSpecifications=self.tag_specifications(),
        )
        return {"id": reply["DhcpOptions"]["DhcpOptionsId"]}

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.ec2.delete_dhcp_options(DhcpOptionsId=found.id)

    def terraform(self) -> Resource:
        return self.resource(domain_name=self.domain_name, domain_name_servers=self.name_servers)


@dataclass(frozen=True, kw_only=True)
class VPCDHCPOptionsAssociation(Task):
    """A network's use of the cluster's DHCP options."""

    phase = Phase.NETWORK
    marked = False
    writes = "ec2:AssociateDhcpOptions"

    vpc: Annotated[str, KEY, RefTo(VPC), PARENT]
    options: Annotated[str, RefTo(DHCPOptions)]
    terraform_name: Annotated[str, UNCOMPARED] = ""

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        # A new network starts with the region's options, which must not count as someone's choice.
        of_cluster = {options.id for options in scope.found(DHCPOptions)}
        for vpc in scope.found(VPC):
            if (options := vpc.task.dhcp_options) and options in of_cluster:
                yield Found(cls(vpc=vpc.id, options=options), vpc.id)

    def create(self, aws: Aws) -> Attributes:
        aws.ec2.associate_dhcp_options(VpcId=self.vpc, DhcpOptionsId=self.options)
        return {"id": self.vpc}

    def update(self, aws: Aws, found: Found[Self], changed: Set[str]) -> None:
        self.create(aws)

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.ec2.associate_dhcp_options(VpcId=found.task.vpc, DhcpOptionsId="default")

    def terraform(self) -> Resource:
        body = {"vpc_id": self.vpc, "dhcp_options_id": self.options}
        return Resource("aws_vpc_dhcp_options_association", self.terraform_name, body)
