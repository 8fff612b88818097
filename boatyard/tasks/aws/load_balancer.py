from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import Annotated, Self

from boatyard.clouds.aws import Aws, Json
from boatyard.clouds.retry import wait_until
from boatyard.tasks.aws import elb
from boatyard.tasks.aws.base import NAME_TAG, OWNER_TAG, TaggedTask, Tags, tag_list
from boatyard.tasks.aws.internet_gateway import InternetGateway
from boatyard.tasks.aws.security_group import SecurityGroup
from boatyard.tasks.aws.subnet import Subnet
from boatyard.tasks.aws.target_group import TargetGroup
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import IMMUTABLE, KEY, PARENT, SET, RefTo
from boatyard.tasks.task import Attributes, Found, Scope, Task
from boatyard.tasks.terraform import Block, Resource, data_source

ATTRIBUTES = {"cross_zone": "load_balancing.cross_zone.enabled"}


@dataclass(frozen=True, kw_only=True)
class NetworkLoadBalancer(TaggedTask):
    """A load balancer for TCP. Its id is its ARN."""

    phase = Phase.CLUSTER
    # A gateway cannot be detached while a balancer holds public addresses in its network.
    relies_on = (InternetGateway,)
    reads = "elbv2:DescribeLoadBalancers DescribeLoadBalancerAttributes DescribeTags"
    writes = """
        elbv2:CreateLoadBalancer DeleteLoadBalancer ModifyLoadBalancerAttributes SetSubnets
        SetSecurityGroups AddTags RemoveTags ec2:DescribeNetworkInterfaces
    """
    also_needs = """
        iam:CreateServiceLinkedRole ec2:DescribeAccountAttributes DescribeInternetGateways
        DescribeSecurityGroups DescribeSubnets DescribeVpcs GetSecurityGroupsForVpc
    """

    balancer_name: Annotated[str, IMMUTABLE]
    """Its name in ELB, which is too short for the task's name."""
    scheme: Annotated[str, IMMUTABLE]
    subnets: Annotated[tuple[str, ...], RefTo(Subnet), SET]
    security_groups: Annotated[tuple[str, ...], RefTo(SecurityGroup), SET]
    cross_zone: bool = False

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> list[Found[Self]]:
        listing = aws.elbv2.all("describe_load_balancers", "LoadBalancers", PageSize=elb.PAGE_SIZE)
        wanted = {task.balancer_name: task.name for task in scope.wanted(cls)}

        def read(item: Json, tags: Tags) -> Found[Self]:
            arn, balancer_name = item["LoadBalancerArn"], item["LoadBalancerName"]
            marked_name = tags.get(NAME_TAG.format(cluster=scope.owner.cluster))
            reply = aws.elbv2.describe_load_balancer_attributes(LoadBalancerArn=arn)
            task = cls(
                name=wanted.get(balancer_name) or marked_name or balancer_name,
                tags=tags,
                balancer_name=balancer_name,
                scheme=item["Scheme"],
                subnets=tuple(zone["SubnetId"] for zone in item["AvailabilityZones"]),
                security_groups=item.get("SecurityGroups", ()),
                **elb.attribute_fields(reply, ATTRIBUTES),
            )
            return Found(task, arn, tags.get(OWNER_TAG), _attributes(item))

        listed = elb.of_cluster(aws, scope, listing, "LoadBalancer", wanted)
        return scope.each(lambda one: read(*one), listed)

    def claims(self) -> Iterator[str]:
        yield f"the load balancer name {self.balancer_name}"

    def create(self, aws: Aws) -> Attributes:
        # Listeners and records can be made while it is still provisioning.
        item = aws.elbv2.create_load_balancer(
            Name=self.balancer_name,
            Type="network",
            Scheme=self.scheme,
            Subnets=self.subnets,
            SecurityGroups=self.security_groups,
            Tags=tag_list(self.tags),
        )["LoadBalancers"][0]
        self._set_attributes(aws, item["LoadBalancerArn"])
        return {"id": item["LoadBalancerArn"], **_attributes(item)}

    def update(self, aws: Aws, found: Found[Self], changed: Set[str]) -> None:
        elb.update_tags(aws, self, found)
        if "subnets" in changed:
            kept = tuple(subnet for subnet in self.subnets if subnet in found.task.subnets)
            # A zone can get another subnet only after it has been taken away.
            if kept and kept not in (self.subnets, found.task.subnets):
                aws.elbv2.set_subnets(LoadBalancerArn=found.id, Subnets=kept)
            aws.elbv2.set_subnets(LoadBalancerArn=found.id, Subnets=self.subnets)
        if "security_groups" in changed:
            groups = self.security_groups
            aws.elbv2.set_security_groups(LoadBalancerArn=found.id, SecurityGroups=groups)
        if not changed.isdisjoint(ATTRIBUTES):
            self._set_attributes(aws, found.id)

    def _set_attributes(self, aws: Aws, arn: str) -> None:
        attributes = elb.attribute_list(self, ATTRIBUTES)
        aws.elbv2.modify_load_balancer_attributes(LoadBalancerArn=arn, Attributes=attributes)

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.elbv2.delete_load_balancer(LoadBalancerArn=found.id)
        # Its interfaces outlive it for a while, and hold on to its subnets and security groups.
        description = f"ELB {found.id.partition(':loadbalancer/')[2]}"
        its_own = [{"Name": "description", "Values": [description]}]

        def released() -> bool:
            listing = "describe_network_interfaces", "NetworkInterfaces"
            return not any(aws.ec2.all(*listing, Filters=its_own))

        wait_until(f"the network interfaces of {found.task.balancer_name} to go", released)

    def terraform(self) -> Resource:
        body = {
            "name": self.balancer_name,
            "load_balancer_type": "network",
            "internal": self.scheme == "internal",
            "security_groups": self.security_groups,
            "enable_cross_zone_load_balancing": self.cross_zone,
            "subnet_mapping": [Block(subnet_id=subnet) for subnet in self.subnets],
            "tags": self.tags,
        }
        return Resource("aws_lb", self.name, body)

    def terraform_data(self) -> Resource:
        return data_source("aws_lb", self.name, {"name": self.balancer_name})


def _attributes(item: Json) -> Attributes:
    return {
        "arn": item["LoadBalancerArn"],
        "dns_name": item["DNSName"],
        "zone_id": item["CanonicalHostedZoneId"],
    }


@dataclass(frozen=True, kw_only=True)
class NetworkLoadBalancerListener(Task):
    """A port of a load balancer, and where its traffic goes."""

    phase = Phase.CLUSTER
    marked = False
    reads = "elbv2:DescribeListeners"
    writes = "elbv2:CreateListener ModifyListener DeleteListener"

    balancer: Annotated[str, KEY, RefTo(NetworkLoadBalancer), PARENT]
    port: Annotated[int, KEY]
    protocol: str = "TCP"
    target_group: Annotated[str, RefTo(TargetGroup), IMMUTABLE]
    """A target group cannot be deleted while it is in use, so its listener goes first."""

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        def listeners(balancer: Found[NetworkLoadBalancer]) -> list[Json]:
            listing = "describe_listeners", "Listeners"
            return list(aws.elbv2.all(*listing, LoadBalancerArn=balancer.id))

        for items in scope.each(listeners, scope.found(NetworkLoadBalancer)):
            for item in items:
                task = cls(
                    balancer=item["LoadBalancerArn"],
                    port=item["Port"],
                    protocol=item["Protocol"],
                    target_group=item["DefaultActions"][0].get("TargetGroupArn", ""),
                )
                yield Found(task, item["ListenerArn"])

    def create(self, aws: Aws) -> Attributes:
        reply = aws.elbv2.create_listener(
            LoadBalancerArn=self.balancer,
            Port=self.port,
            Protocol=self.protocol,
            DefaultActions=[{"Type": "forward", "TargetGroupArn": self.target_group}],
        )
        return {"id": reply["Listeners"][0]["ListenerArn"]}

    def update(self, aws: Aws, found: Found[Self], changed: Set[str]) -> None:
        aws.elbv2.modify_listener(ListenerArn=found.id, Protocol=self.protocol)

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.elbv2.delete_listener(ListenerArn=found.id)

    def terraform(self) -> Resource:
        body = {
            "load_balancer_arn": self.balancer,
            "port": self.port,
            "protocol": self.protocol,
            "default_action": Block(type="forward", target_group_arn=self.target_group),
        }
        balancer_and_port = self.key.partition("/")[2].replace(",", "-")
        return Resource("aws_lb_listener", balancer_and_port, body)
