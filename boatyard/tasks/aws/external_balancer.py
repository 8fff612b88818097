"""Other people's load balancers and target groups, which a group's instances are added to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Self

from boatyard.clouds.aws import Aws
from boatyard.tasks.aws import elb
from boatyard.tasks.rules import KEY
from boatyard.tasks.task import Attributes, Found, LookUp, Scope


@dataclass(frozen=True, kw_only=True)
class _External(LookUp):
    name: Annotated[str, KEY]

    @classmethod
    def existing(cls, aws: Aws) -> set[str]:
        """All of them, since a listing by name fails as a whole if one is missing."""
        raise NotImplementedError

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        wanted = scope.wanted(cls)
        existing = cls.existing(aws) if wanted else set()
        return (Found(task, task.name) for task in wanted if task.name in existing)

    def known(self) -> Attributes:
        return {"id": self.name}

    def hint_if_missing(self) -> str:
        return "Check externalLoadBalancers, and the account and region."


@dataclass(frozen=True, kw_only=True)
class ExternalLoadBalancer(_External):
    """A classic load balancer."""

    reads = "elb:DescribeLoadBalancers"

    @classmethod
    def existing(cls, aws: Aws) -> set[str]:
        items = aws.elb.all(
            "describe_load_balancers", "LoadBalancerDescriptions", PageSize=elb.PAGE_SIZE
        )
        return {item["LoadBalancerName"] for item in items}


@dataclass(frozen=True, kw_only=True)
class ExternalTargetGroup(_External):
    """Its name is its ARN."""

    reads = "elbv2:DescribeTargetGroups"

    @classmethod
    def existing(cls, aws: Aws) -> set[str]:
        items = aws.elbv2.all("describe_target_groups", "TargetGroups", PageSize=elb.PAGE_SIZE)
        return {item["TargetGroupArn"] for item in items}
