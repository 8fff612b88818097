from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import Annotated, Self

from boatyard.clouds.aws import Aws
from boatyard.tasks.aws.base import Tags, tag_list, tag_map
from boatyard.tasks.aws.subnet import Subnet
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import KEY, PARENT, UNCOMPARED, RefTo
from boatyard.tasks.task import Attributes, Found, Scope, Task
from boatyard.tasks.terraform import Resource

CLUSTER_PREFIX = "kubernetes.io/cluster/"
ROLE_PREFIX = "kubernetes.io/role/"


@dataclass(frozen=True, kw_only=True)
class SubnetTag(Task):
    """One tag on a shared subnet. A tag that was there before us stays, whatever its value."""

    phase = Phase.NETWORK
    marked = False
    reads = "ec2:DescribeSubnets"
    writes = "ec2:CreateTags DeleteTags"

    subnet: Annotated[str, KEY, RefTo(Subnet), PARENT]
    tag: Annotated[str, KEY]
    value: str
    terraform_name: Annotated[str, UNCOMPARED] = ""

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        resolved = ((scope.resolve(task.subnet), task) for task in scope.wanted(cls))
        wanted = {(subnet, task.tag): task.value for subnet, task in resolved if subnet}
        ours = {(entry["subnet"], entry["tag"]) for entry in scope.remembered(cls)}
        places = sorted(wanted.keys() | ours)
        tags_of = _tags_of(aws, scope, {subnet for subnet, _ in places})
        for place in places:
            subnet, tag = place
            tags = tags_of.get(subnet, {})
            if tag not in tags or (place not in wanted and _serves_others(tag, tags, scope)):
                continue
            task = cls(subnet=subnet, tag=tag, value=tags[tag] if place in ours else wanted[place])
            yield Found(task, task._id)

    @property
    def _id(self) -> str:
        return f"{self.subnet},{self.tag}"

    def create(self, aws: Aws) -> Attributes:
        aws.ec2.create_tags(Resources=[self.subnet], Tags=tag_list({self.tag: self.value}))
        return {"id": self._id}

    def update(self, aws: Aws, found: Found[Self], changed: Set[str]) -> None:
        self.create(aws)

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.ec2.delete_tags(Resources=[found.task.subnet], Tags=[{"Key": found.task.tag}])

    def terraform(self) -> Resource:
        body = {"resource_id": self.subnet, "key": self.tag, "value": self.value}
        return Resource("aws_ec2_tag", self.terraform_name, body)


def _tags_of(aws: Aws, scope: Scope, subnets: Set[str]) -> dict[str, Tags]:
    tags = {subnet.id: subnet.task.tags for subnet in scope.found(Subnet)}
    for item in Subnet.matching(aws, Subnet.id_filter, sorted(subnets - tags.keys())):
        tags[item["SubnetId"]] = tag_map(item.get("Tags"))
    return tags


def _serves_others(tag: str, tags: Tags, scope: Scope) -> bool:
    """Every cluster in a subnet finds it by the same role tags, whichever of them set those."""
    others = tags.keys() - {CLUSTER_PREFIX + scope.owner.cluster}
    return tag.startswith(ROLE_PREFIX) and any(key.startswith(CLUSTER_PREFIX) for key in others)
