from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Annotated, Any, Self

from boatyard.clouds.aws import Aws, Json
from boatyard.tasks.aws import blockers
from boatyard.tasks.aws.autoscaling_group import AutoscalingGroup
from boatyard.tasks.aws.base import Ec2Task
from boatyard.tasks.aws.security_group import SecurityGroup
from boatyard.tasks.aws.subnet import Subnet
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import IMMUTABLE, SET, RefTo
from boatyard.tasks.task import Attributes, Found
from boatyard.tasks.terraform import Resource


@dataclass(frozen=True, kw_only=True)
class NetworkInterface(Ec2Task):
    """A private address that outlives the instances that attach it."""

    phase = Phase.CLUSTER
    # etcd knows its members by address, and a new interface has another.
    holds_data = True
    outlives = (AutoscalingGroup,)
    resource_type = "network-interface"
    listing = ("describe_network_interfaces", "NetworkInterfaces")
    id_field, id_filter = "NetworkInterfaceId", "network-interface-id"
    terraform_type = "aws_network_interface"
    writes = "ec2:CreateNetworkInterface ModifyNetworkInterfaceAttribute DeleteNetworkInterface"

    subnet: Annotated[str, RefTo(Subnet), IMMUTABLE]
    security_groups: Annotated[tuple[str, ...], SET, RefTo(SecurityGroup)]

    @classmethod
    def matching(cls, aws: Aws, name: str, values: Sequence[str]) -> Iterator[Json]:
        # This listing alone calls its tags by another name.
        for item in super().matching(aws, name, values):
            yield {**item, "Tags": item.get("TagSet")}

    @classmethod
    def read(cls, aws: Aws, item: Json) -> dict[str, Any]:
        groups = tuple(group["GroupId"] for group in item.get("Groups", ()))
        return {"subnet": item["SubnetId"], "security_groups": groups}

    @classmethod
    def attributes(cls, item: Json) -> Attributes:
        return {"private_ip": item["PrivateIpAddress"]}

    def create(self, aws: Aws) -> Attributes:
        item = aws.ec2.create_network_interface(
            SubnetId=self.subnet,
            Groups=self.security_groups,
            TagSpecifications=self.tag_specifications(),
        )["NetworkInterface"]
        return {"id": item[self.id_field], **self.attributes(item)}

    def update(self, aws: Aws, found: Found[Self], changed: Set[str]) -> None:
        super().update(aws, found, changed)
        if "security_groups" in changed:
            aws.ec2.modify_network_interface_attribute(
                NetworkInterfaceId=found.id, Groups=self.security_groups
            )

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.ec2.delete_network_interface(NetworkInterfaceId=found.id)

    @classmethod
    def blockers(cls, aws: Aws, found: Found[Any]) -> Iterator[str]:
        return blockers.interfaces(aws, cls.id_filter, found.id)

    def terraform(self) -> Resource:
        return self.resource(subnet_id=self.subnet, security_groups=self.security_groups)
