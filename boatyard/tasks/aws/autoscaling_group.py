import functools
from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

from boatyard.clouds.aws import Aws, Json
from boatyard.clouds.retry import wait_until
from boatyard.errors import BoatyardError
from boatyard.tasks.aws.base import (
    NAME_TAG,
    OWNER_TAG,
    TaggedTask,
    Tags,
    batches,
    cluster_filter,
    tag_list,
    tag_map,
)
from boatyard.tasks.aws.ebs_volume import EBSVolume
from boatyard.tasks.aws.internet_gateway import InternetGateway
from boatyard.tasks.aws.launch_template import LaunchTemplate
from boatyard.tasks.aws.subnet import Subnet
from boatyard.tasks.aws.target_group import TargetGroup
from boatyard.tasks.fleet import Fleet, Machine, State
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import SET, SUBSET, RefTo
from boatyard.tasks.task import Attributes, Found, Scope
from boatyard.tasks.terraform import Block, Resource, data_source

PAGE = 100
MOST_TARGET_GROUPS_A_CALL = 10
GRANULARITY = "1Minute"
NOT_TERMINATED = ["pending", "running", "shutting-down", "stopping", "stopped"]


@dataclass(frozen=True, kw_only=True)
class AutoscalingGroup(TaggedTask):
    """Instances made from one template. How many, within the bounds, is the autoscaler's choice."""

    phase = Phase.CLUSTER
    # Neither can go while an instance has a public address, or has the volume attached.
    relies_on = (InternetGateway, EBSVolume)
    default_surge: ClassVar[int] = 1
    reads = """
        autoscaling:DescribeAutoScalingGroups ec2:DescribeInstances DescribeLaunchTemplateVersions
    """
    writes = """
        autoscaling:CreateAutoScalingGroup UpdateAutoScalingGroup DeleteAutoScalingGroup
        CreateOrUpdateTags DeleteTags EnableMetricsCollection DisableMetricsCollection
        AttachLoadBalancerTargetGroups DetachLoadBalancerTargetGroups
        TerminateInstanceInAutoScalingGroup
    """
    also_needs = "ec2:RunInstances CreateTags iam:PassRole CreateServiceLinkedRole"

    min_size: int
    max_size: int
    subnets: Annotated[tuple[str, ...], SET, RefTo(Subnet)]
    launch_template: Annotated[str, RefTo(LaunchTemplate)]
    launch_template_version: str = "$Latest"
    max_instance_lifetime: int = 0
    """In seconds. 0 is no limit."""
    metrics: Annotated[tuple[str, ...], SET] = ()
    target_groups: Annotated[tuple[str, ...], SET, SUBSET, RefTo(TargetGroup)] = ()

    @property
    def instance_group(self) -> str:
        return self.tags.get("kops.k8s.io/instancegroup", self.name)

    def known(self) -> Attributes:
        return {"id": self.name, "name": self.name}

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        items = _groups(aws, Filters=[cluster_filter(scope.owner)])
        wanted = {task.name for task in scope.wanted(cls)}
        for names in batches(sorted(wanted - items.keys()), PAGE):
            items |= _groups(aws, AutoScalingGroupNames=names)
        for name, item in items.items():
            found = cls._read(item)
            # Only a group that is being deleted has a status.
            if not item.get("Status"):
                yield found
            elif name in wanted or found.owner == scope.owner.id:
                _wait_until_gone(aws, name)

    @classmethod
    def _read(cls, item: Json) -> Found[Self]:
        template = item.get("LaunchTemplate", {})
        task = cls(
            name=item["AutoScalingGroupName"],
            tags=tag_map(item.get("Tags")),
            min_size=item["MinSize"],
            max_size=item["MaxSize"],
            subnets=tuple(item.get("VPCZoneIdentifier", "").replace(",", " ").split()),
            launch_template=template.get("LaunchTemplateId", ""),
            launch_template_version=template.get("Version", ""),
            max_instance_lifetime=item.get("MaxInstanceLifetime", 0),
            metrics=tuple(enabled["Metric"] for enabled in item.get("EnabledMetrics", ())),
            target_groups=tuple(item.get("TargetGroupARNs", ())),
        )
        instances = len(item.get("Instances", ()))
        return Found(task, task.name, task.tags.get(OWNER_TAG), task.known(), instances)

    def create(self, aws: Aws) -> Attributes:
        aws.autoscaling.create_auto_scaling_group(
            **self._settings(),
            TargetGroupARNs=list(self.target_groups) or None,
            Tags=self._tag_list(self.tags),
        )
        self._set_metrics(aws, ())
        return self.known()

    def update(self, aws: Aws, found: Found[Self], changed: Set[str]) -> None:
        # Tags go first, so that instances which new bounds launch have them.
        to_set, to_remove = self.tag_changes(found)
        if to_set:
            aws.autoscaling.create_or_update_tags(Tags=self._tag_list(to_set))
        if to_remove:
            aws.autoscaling.delete_tags(Tags=[self._tag(Key=key) for key in to_remove])
        if changed - {"tags", "metrics", "target_groups"}:
            aws.autoscaling.update_auto_scaling_group(**self._settings())
        self._set_metrics(aws, found.task.metrics)
        self._set_target_groups(aws, found.task.target_groups)

    def _settings(self) -> Json:
        return {
            "AutoScalingGroupName": self.name,
            "MinSize": self.min_size,
            "MaxSize": self.max_size,
            "VPCZoneIdentifier": ",".join(self.subnets),
            "LaunchTemplate": {
                "LaunchTemplateId": self.launch_template,
                "Version": self.launch_template_version,
            },
            "MaxInstanceLifetime": self.max_instance_lifetime,
        }

    def _tag(self, **tag: object) -> Json:
        return {"ResourceId": self.name, "ResourceType": "auto-scaling-group", **tag}

    def _tag_list(self, tags: Tags) -> list[Json]:
        return [self._tag(**t, PropagateAtLaunch=_inherited(t["Key"])) for t in tag_list(tags)]

    def _set_metrics(self, aws: Aws, has: tuple[str, ...]) -> None:
        if missing := sorted(set(self.metrics) - set(has)):
            aws.autoscaling.enable_metrics_collection(
                AutoScalingGroupName=self.name, Metrics=missing, Granularity=GRANULARITY
            )
        if extra := sorted(set(has) - set(self.metrics)):
            aws.autoscaling.disable_metrics_collection(
                AutoScalingGroupName=self.name, Metrics=extra
            )

    def _set_target_groups(self, aws: Aws, has: tuple[str, ...]) -> None:
        wants = set(self.target_groups)
        for call, arns in (
            (aws.autoscaling.attach_load_balancer_target_groups, wants - set(has)),
            (aws.autoscaling.detach_load_balancer_target_groups, set(has) - wants),
        ):
            for batch in batches(sorted(arns), MOST_TARGET_GROUPS_A_CALL):
                call(AutoScalingGroupName=self.name, TargetGroupARNs=batch)

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        # Forcing also drops the lifecycle actions that a terminating hook would wait for.
        aws.autoscaling.delete_auto_scaling_group(AutoScalingGroupName=found.id, ForceDelete=True)
        _wait_until_gone(aws, found.id)

    @property
    def least_size(self) -> int:
        return self.min_size

    def fleet(self, aws: Aws) -> Fleet:
        @functools.cache
        def version(**used: str) -> tuple[LaunchTemplate | None, Json | None]:
            return LaunchTemplate.at_version(aws, used) or (None, None)

        item = self._item(aws)
        wanted, wanted_data = version(**item.get("LaunchTemplate", {}))
        machines = []
        for instance in item.get("Instances", ()):
            template, data = version(**instance.get("LaunchTemplate", {}))
            machine = Machine(
                id=instance["InstanceId"],
                provider_id=f"aws:///{instance['AvailabilityZone']}/{instance['InstanceId']}",
                state=_state(instance),
                # By content, since a change that is taken back makes a third version.
                is_current=data == wanted_data,
                template=template,
                caveat="" if template else "its launch template version is gone",
            )
            machines.append(machine)
        return Fleet(
            size=item["DesiredCapacity"],
            limit=item["MaxSize"],
            template=wanted,
            machines=tuple(machines),
        )

    def replace(self, aws: Aws, machine: Machine, *, shrink: bool) -> None:
        def has_left() -> bool:
            instances = self._item(aws).get("Instances", ())
            return all(
                _state(i) is State.LEAVING for i in instances if i["InstanceId"] == machine.id
            )

        aws.autoscaling.terminate_instance_in_auto_scaling_group(
            InstanceId=machine.id, ShouldDecrementDesiredCapacity=shrink
        )
        wait_until(f"{machine.id} to leave {self.name}", has_left)

    def resize(self, aws: Aws, *, size: int | None, limit: int | None) -> None:
        aws.autoscaling.update_auto_scaling_group(
            AutoScalingGroupName=self.name, DesiredCapacity=size, MaxSize=limit
        )

    def _item(self, aws: Aws) -> Json:
        if item := _groups(aws, AutoScalingGroupNames=[self.name]).get(self.name):
            return item
        raise BoatyardError(f"the group {self.name} is gone. Run `boatyard update cluster`.")

    def terraform(self) -> Resource:
        body = {
            "name": self.name,
            "min_size": self.min_size,
            "max_size": self.max_size,
            "vpc_zone_identifier": self.subnets,
            "max_instance_lifetime": self.max_instance_lifetime,
            "enabled_metrics": self.metrics,
            "metrics_granularity": GRANULARITY,
            "target_group_arns": self.target_groups or None,
            "launch_template": Block(id=self.launch_template, version=self.launch_template_version),
            "tag": [
                Block(key=key, value=value, propagate_at_launch=_inherited(key))
                for key, value in sorted(self.tags.items())
            ],
        }
        return Resource("aws_autoscaling_group", self.name, body)

    def terraform_data(self) -> Resource:
        return data_source("aws_autoscaling_group", self.name, {"name": self.name})


def _state(instance: Json) -> State:
    state = instance["LifecycleState"]
    if state.startswith(("Terminat", "Detach", "EnteringStandby", "Standby")):
        return State.LEAVING
    return State.RUNNING if state == "InService" else State.PENDING


def _inherited(tag_key: str) -> bool:
    """Instances get every tag of their group but the owner's mark."""
    return tag_key != OWNER_TAG and not tag_key.startswith(NAME_TAG.format(cluster=""))


def _groups(aws: Aws, **search: object) -> dict[str, Json]:
    items = aws.autoscaling.all(
        "describe_auto_scaling_groups", "AutoScalingGroups", MaxRecords=PAGE, **search
    )
    return {item["AutoScalingGroupName"]: item for item in items}


def _wait_until_gone(aws: Aws, name: str) -> None:
    """A forced delete can end before the instances do, and they hold on to the network."""
    its_instances = [
        {"Name": "tag:aws:autoscaling:groupName", "Values": [name]},
        {"Name": "instance-state-name", "Values": NOT_TERMINATED},
    ]
    wait_until(
        f"the group {name} to be deleted", lambda: not _groups(aws, AutoScalingGroupNames=[name])
    )
    wait_until(
        f"the instances of {name} to terminate",
        lambda: not any(aws.ec2.all("describe_instances", "Reservations", Filters=its_instances)),
    )
