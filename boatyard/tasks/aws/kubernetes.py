"""What Kubernetes' cloud provider, load balancer controller and CSI driver leave behind.

Their tags name the cluster, as a namesake's do. So each is ours only if it is in our VPC, or is
tied to our instances or security groups.

A load balancer is tied to us if it sends to our instances or our security groups let it in. Its
target groups and security groups go with it. A volume must be attached to one of our instances.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

from boatyard.clouds.aws import Aws, Json
from boatyard.tasks.aws.autoscaling_group import AutoscalingGroup
from boatyard.tasks.aws.base import MOST_FILTER_VALUES, OWNER_TAG, Tags, batches, tag_map
from boatyard.tasks.aws.ebs_volume import EBSVolume
from boatyard.tasks.aws.elb import PAGE_SIZE, classic_tags_of, tags_of, wait_for_interfaces
from boatyard.tasks.aws.instances import GROUP_FILTER
from boatyard.tasks.aws.internet_gateway import InternetGateway
from boatyard.tasks.aws.karpenter import KarpenterInstance
from boatyard.tasks.aws.launch_template import LaunchTemplate
from boatyard.tasks.aws.security_group import SecurityGroup
from boatyard.tasks.aws.security_group_rule import SecurityGroupRule
from boatyard.tasks.aws.subnet import Subnet
from boatyard.tasks.aws.vpc import VPC
from boatyard.tasks.left_behind import found_with_evidence, our_ids, ours
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import KEY, RefTo
from boatyard.tasks.task import Found, Scope, Task
from boatyard.tasks.traits import MadeByCluster

SERVICE_TAG = "kubernetes.io/service-name"
CONTROLLER_TAG = "elbv2.k8s.aws/cluster"
VOLUME_TAGS = ("CSIVolumeName", "kubernetes.io/created-for/pv/name")
TARGET_READS = "elbv2:DescribeTags DescribeTargetHealth ec2:DescribeInstances"
CLAIM_TAG = "kubernetes.io/created-for/pvc/name"


@dataclass(frozen=True, kw_only=True)
class _LeftBehind(Task, MadeByCluster):
    phase = Phase.CLUSTER
    # While it has instances, Kubernetes would make it again.
    outlives: ClassVar[tuple[type[Task], ...]] = (AutoscalingGroup, KarpenterInstance)
    # Something of the cluster's own has to be left for a deletion to go on from.
    relies_on = (LaunchTemplate, InternetGateway, Subnet, SecurityGroup, VPC)

    name: Annotated[str, KEY]


@dataclass(frozen=True, kw_only=True)
class KubernetesClassicLoadBalancer(_LeftBehind):
    """A Service's classic load balancer."""

    reads = "elb:DescribeLoadBalancers DescribeTags ec2:DescribeInstances"
    writes = "elb:DeleteLoadBalancer ec2:DescribeNetworkInterfaces"

    security_groups: tuple[str, ...]

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        listing = aws.elb.all(
            "describe_load_balancers", "LoadBalancerDescriptions", PageSize=PAGE_SIZE
        )
        items = {item["LoadBalancerName"]: item for item in listing}
        for name, tags in classic_tags_of(aws, scope, list(items)).items():
            if _is_for_a_service(scope, tags):
                item = items[name]
                task = cls(name=name, security_groups=item.get("SecurityGroups", []))
                instances = {one["InstanceId"] for one in item.get("Instances", ())}
                is_tied = (
                    item.get("VPCId") in our_ids(scope, VPC)
                    or _admitted_groups(scope).intersection(task.security_groups)
                    or instances & our_instances(aws, scope)
                )
                yield found_with_evidence(scope, task, name, is_tied)

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.elb.delete_load_balancer(LoadBalancerName=found.id)
        wait_for_interfaces(aws, found.id)


@dataclass(frozen=True, kw_only=True)
class KubernetesLoadBalancer(_LeftBehind):
    """The network or application load balancer of a Service or an Ingress, with its listeners."""

    reads = "elbv2:DescribeLoadBalancers DescribeTargetGroups " + TARGET_READS
    writes = "elbv2:DeleteLoadBalancer ec2:DescribeNetworkInterfaces"

    security_groups: tuple[str, ...]

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        for arn, item in _for_services(aws, scope, "describe_load_balancers", "LoadBalancer"):
            groups = item.get("SecurityGroups", [])
            task = cls(name=item["LoadBalancerName"], security_groups=groups)
            targets = aws.elbv2.all("describe_target_groups", "TargetGroups", LoadBalancerArn=arn)
            is_tied = (
                item["VpcId"] in our_ids(scope, VPC)
                or _admitted_groups(scope).intersection(groups)
                or any(_targets_ours(aws, scope, one["TargetGroupArn"]) for one in targets)
            )
            yield found_with_evidence(scope, task, arn, is_tied)

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.elbv2.delete_load_balancer(LoadBalancerArn=found.id)
        wait_for_interfaces(aws, found.id)


@dataclass(frozen=True, kw_only=True)
class KubernetesTargetGroup(_LeftBehind):
    """A target group of a Service or an Ingress."""

    reads = "elbv2:DescribeTargetGroups " + TARGET_READS
    writes = "elbv2:DeleteTargetGroup"
    outlives = (AutoscalingGroup, KubernetesLoadBalancer)

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        for arn, item in _for_services(aws, scope, "describe_target_groups", "TargetGroup"):
            balancers = item.get("LoadBalancerArns", ())
            is_tied = (
                item.get("VpcId") in our_ids(scope, VPC)
                or our_ids(scope, KubernetesLoadBalancer).intersection(balancers)
                or _targets_ours(aws, scope, arn)
            )
            yield found_with_evidence(scope, cls(name=item["TargetGroupName"]), arn, is_tied)

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.elbv2.delete_target_group(TargetGroupArn=found.id)


@dataclass(frozen=True, kw_only=True)
class KubernetesSecurityGroup(_LeftBehind):
    """The security group of such load balancers."""

    reads = "ec2:DescribeSecurityGroups"
    writes = "ec2:DeleteSecurityGroup DescribeNetworkInterfaces"
    phase = Phase.SECURITY
    outlives = (
        AutoscalingGroup,
        KubernetesClassicLoadBalancer,
        KubernetesLoadBalancer,
        SecurityGroupRule,
    )

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        cluster = scope.owner.cluster
        items = [
            *SecurityGroup.matching(aws, f"tag:{CONTROLLER_TAG}", [cluster]),
            *(
                item
                for item in SecurityGroup.matching(aws, f"tag:{_cluster_tag(scope)}", ["owned"])
                if item["GroupName"].startswith("k8s-")
            ),
        ]
        tied = _admitted_groups(scope).union(
            *(one.task.security_groups for one in ours(scope, KubernetesClassicLoadBalancer)),
            *(one.task.security_groups for one in ours(scope, KubernetesLoadBalancer)),
        )
        for identity, item in {item["GroupId"]: item for item in items}.items():
            if OWNER_TAG not in tag_map(item.get("Tags")):
                is_tied = item.get("VpcId") in our_ids(scope, VPC) or identity in tied
                yield found_with_evidence(scope, cls(name=item["GroupName"]), identity, is_tied)

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.ec2.delete_security_group(GroupId=found.id)

    @classmethod
    def blockers(cls, aws: Aws, found: Found[Self]) -> Iterator[str]:
        return SecurityGroup.blockers(aws, found)


@dataclass(frozen=True, kw_only=True)
class KubernetesSecurityGroupRule(_LeftBehind):
    """A rule that names such a security group. Those in our own groups go with their group."""

    reads = "ec2:DescribeSecurityGroups DescribeSecurityGroupRules"
    writes = "ec2:RevokeSecurityGroupIngress RevokeSecurityGroupEgress"
    phase = Phase.SECURITY

    group: str
    direction: str
    peer: Annotated[str, RefTo(KubernetesSecurityGroup)]

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        peers = sorted(our_ids(scope, KubernetesSecurityGroup))
        holders = {
            item["GroupId"]
            for name in ("ip-permission.group-id", "egress.ip-permission.group-id")
            for item in SecurityGroup.matching(aws, name, peers)
        }
        for rule in SecurityGroupRule.rules_of(
            aws, sorted(holders - our_ids(scope, SecurityGroup))
        ):
            one = rule.task
            if one.peer in peers and one.peer != one.group:
                task = cls(name=rule.id, group=one.group, direction=one.direction, peer=one.peer)
                yield Found(task, rule.id, scope.owner.id)

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        revoke = getattr(aws.ec2, f"revoke_security_group_{found.task.direction}")
        revoke(GroupId=found.task.group, SecurityGroupRuleIds=[found.id])


@dataclass(frozen=True, kw_only=True)
class KubernetesVolume(_LeftBehind):
    """The disk of a PersistentVolume."""

    reads = "ec2:DescribeVolumes DescribeInstances"
    writes = "ec2:DeleteVolume"
    holds_data = True

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        items = list(EBSVolume.matching(aws, f"tag:{_cluster_tag(scope)}", ["owned"]))
        instances = our_instances(aws, scope)
        for item in items:
            tags = tag_map(item.get("Tags"))
            name = next(filter(None, map(tags.get, (*VOLUME_TAGS, CLAIM_TAG))), None)
            if name and OWNER_TAG not in tags and item["State"] not in ("deleting", "deleted"):
                users = {one["InstanceId"] for one in item.get("Attachments", ())}
                yield found_with_evidence(
                    scope, cls(name=name), item["VolumeId"], users and users <= instances
                )

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.ec2.delete_volume(VolumeId=found.id)


def _cluster_tag(scope: Scope) -> str:
    return f"kubernetes.io/cluster/{scope.owner.cluster}"


def _is_for_a_service(scope: Scope, tags: Tags) -> bool:
    by_provider = SERVICE_TAG in tags and tags.get(_cluster_tag(scope)) == "owned"
    by_controller = tags.get(CONTROLLER_TAG) == scope.owner.cluster
    return (by_provider or by_controller) and OWNER_TAG not in tags


def _for_services(aws: Aws, scope: Scope, method: str, noun: str) -> list[tuple[str, Json]]:
    """Their names say nothing of the cluster, so the tags of all have to be read."""
    listing = aws.elbv2.all(method, f"{noun}s", PageSize=PAGE_SIZE)
    items = {item[f"{noun}Arn"]: item for item in listing}
    tagged = tags_of(aws, scope, list(items))
    return [(arn, items[arn]) for arn, tags in tagged.items() if _is_for_a_service(scope, tags)]


def _admitted_groups(scope: Scope) -> set[str]:
    """The peers that our own security groups let in."""
    groups = our_ids(scope, SecurityGroup)
    rules = (found.task for found in scope.found(SecurityGroupRule))
    return {rule.peer for rule in rules if rule.group in groups and rule.direction == "ingress"}


def our_instances(aws: Aws, scope: Scope) -> set[str]:
    return our_ids(scope, KarpenterInstance) | {
        instance["InstanceId"]
        for batch in batches(sorted(our_ids(scope, AutoscalingGroup)), MOST_FILTER_VALUES)
        for reservation in aws.ec2.all(
            "describe_instances",
            "Reservations",
            Filters=[{"Name": GROUP_FILTER, "Values": batch}],
        )
        for instance in reservation["Instances"]
    }


def _targets_ours(aws: Aws, scope: Scope, target_group: str) -> bool:
    listed = aws.elbv2.describe_target_health(TargetGroupArn=target_group)
    targets = {one["Target"]["Id"] for one in listed["TargetHealthDescriptions"]}
    return bool(targets and targets & our_instances(aws, scope))
