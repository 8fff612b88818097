"""Corrects moto's auto-scaling groups, the instances that they launch, and their hooks.

Names are unique. Groups keep `MaxInstanceLifetime` and their other settings. Instances get the
template's security groups and profile, and spread over the subnets. Deleting a group that has
instances needs `ForceDelete`. Hooks invent no ARNs.
"""

import uuid
from collections import Counter
from typing import Any

from moto.autoscaling.exceptions import AutoscalingClientError, ValidationError
from moto.autoscaling.models import FakeAutoScalingGroup, InstanceState
from moto.autoscaling.responses import AutoScalingResponse
from moto.core.responses import ActionResult, EmptyResult
from moto.iam.models import iam_backends

from boatyard.sandbox.aws.patching import Function, around, computed, instead_of

SETTINGS = {
    "CapacityRebalance": "capacity_rebalance",
    "DefaultCooldown": "default_cooldown",
    "DefaultInstanceWarmup": "default_instance_warmup",
    "HealthCheckGracePeriod": "health_check_grace_period",
    "MaxInstanceLifetime": "max_instance_lifetime",
    "TerminationPolicies": "termination_policies",
}
DAY = 86400


def _group(handler: Any) -> Any:
    name = handler.params["AutoScalingGroupName"]
    if name not in handler.autoscaling_backend.autoscaling_groups:
        raise ValidationError(f"AutoScalingGroup name not found - no such group: {name}")
    return handler.autoscaling_backend.autoscaling_groups[name]


def _check_limits(request: Any) -> None:
    if request["MinSize"] > request["MaxSize"]:
        raise ValidationError("Max bound must be greater than or equal to min bound.")
    if 0 < request.get("MaxInstanceLifetime", 0) < DAY:
        raise ValidationError(f"maxInstanceLifetime must be 0 or at least {DAY} seconds.")


def _keep_settings(group: Any, request: Any) -> None:
    for field, attribute in SETTINGS.items():
        if field in request:
            setattr(group, attribute, request[field])
    if request.get("MaxInstanceLifetime") == 0:
        group.max_instance_lifetime = None


def _put_hook(backend: Any, group: Any, wanted: Any) -> None:
    hook = backend.create_lifecycle_hook(
        wanted["LifecycleHookName"],
        group.name,
        wanted.get("LifecycleTransition"),
        wanted.get("HeartbeatTimeout"),
        wanted.get("DefaultResult"),
    )
    hook.role_arn = wanted.get("RoleARN")
    hook.notification_target_arn = wanted.get("NotificationTargetARN")
    hook.notification_metadata = wanted.get("NotificationMetadata")
    hook.global_timeout = min(2 * DAY, 100 * hook.heartbeat_timeout)


@around(AutoScalingResponse, "create_auto_scaling_group")
def _create(original: Function, handler: Any) -> Any:
    backend, request = handler.autoscaling_backend, handler.params
    if request["AutoScalingGroupName"] in backend.autoscaling_groups:
        raise AutoscalingClientError(
            "AlreadyExists", "AutoScalingGroup by this name already exists"
        )
    _check_limits(request)
    answer = original(handler)
    _keep_settings(_group(handler), {"HealthCheckGracePeriod": 0} | request)
    for hook in request.get("LifecycleHookSpecificationList", []):
        _put_hook(backend, _group(handler), hook)
    return answer


@around(AutoScalingResponse, "update_auto_scaling_group")
def _update(original: Function, handler: Any) -> Any:
    group, request = _group(handler), handler.params
    _check_limits({"MinSize": group.min_size, "MaxSize": group.max_size} | request)
    if not request.keys() & {"LaunchTemplate", "LaunchConfigurationName", "MixedInstancesPolicy"}:
        # moto would drop the policy. It also refuses to take back the name that it added.
        request["MixedInstancesPolicy"] = policy = group.mixed_instances_policy
        if policy:
            policy["LaunchTemplate"]["LaunchTemplateSpecification"].pop("LaunchTemplateName", None)
    answer = original(handler)
    _keep_settings(group, request)
    return answer


@around(AutoScalingResponse, "delete_auto_scaling_group")
def _delete(original: Function, handler: Any) -> Any:
    backend, group = handler.autoscaling_backend, _group(handler)
    if group.instance_states and not handler.params.get("ForceDelete"):
        raise AutoscalingClientError(
            "ResourceInUse", "You cannot delete an AutoScalingGroup while it has instances."
        )
    for state in group.instance_states:
        state.lifecycle_state, state.protected_from_scale_in = "InService", False
    for hook in backend.describe_lifecycle_hooks(group.name):
        backend.delete_lifecycle_hook(group.name, hook.name)
    return original(handler)


@instead_of(AutoScalingResponse, "put_lifecycle_hook")
def _put_lifecycle_hook(handler: Any) -> EmptyResult:
    _put_hook(handler.autoscaling_backend, _group(handler), handler.params)
    return EmptyResult()


@around(AutoScalingResponse, "enable_metrics_collection")
def _enable_more_metrics(original: Function, handler: Any) -> Any:
    metrics = [*_group(handler).metrics, *handler.params.get("Metrics", [])]
    handler.params["Metrics"] = list(dict.fromkeys(metrics))
    return original(handler)


@instead_of(AutoScalingResponse, "disable_metrics_collection")
def _disable_metrics(handler: Any) -> EmptyResult:
    group = _group(handler)
    unwanted = handler.params.get("Metrics") or group.metrics
    group.metrics = [metric for metric in group.metrics if metric not in unwanted]
    return EmptyResult()


@instead_of(AutoScalingResponse, "start_instance_refresh")
def _refresh_instances(handler: Any) -> ActionResult:
    group = _group(handler)
    if handler.params.keys() & {"DesiredConfiguration", "Preferences"}:
        raise ValidationError("The sandbox takes no DesiredConfiguration or Preferences.")
    if old := [state.instance.id for state in group.active_instances()]:
        group.ec2_backend.terminate_instances(old)
        handler.autoscaling_backend.notify_terminate_instances(old)
        handler.autoscaling_backend.update_attached_target_groups(group.name)
    refresh = {
        "InstanceRefreshId": str(uuid.uuid4()),
        "AutoScalingGroupName": group.name,
        "Status": "Successful",
        "PercentageComplete": 100,
        "InstancesToUpdate": 0,
    }
    group.refreshes = [refresh, *getattr(group, "refreshes", [])]
    return ActionResult(refresh)


@instead_of(AutoScalingResponse, "describe_instance_refreshes")
def _describe_refreshes(handler: Any) -> ActionResult:
    ids = handler.params.get("InstanceRefreshIds")
    refreshes = getattr(_group(handler), "refreshes", [])
    return ActionResult(
        {"InstanceRefreshes": [r for r in refreshes if not ids or r["InstanceRefreshId"] in ids]}
    )


@computed(FakeAutoScalingGroup, "launch_template")
def _template_unless_mixed(group: Any) -> Any:
    if group.mixed_instances_policy or not group.ec2_launch_template:
        return None
    return {
        "LaunchTemplateId": group.ec2_launch_template.id,
        "LaunchTemplateName": group.ec2_launch_template.name,
        "Version": group.launch_template_version,
    }


@computed(InstanceState, "launch_template")
def _template_at_launch(state: Any) -> Any:
    ec2 = state.instance.ec2_backend
    tags = ec2.tags.get(state.instance.id, {})
    template = ec2.launch_templates.get(tags.get("aws:ec2launchtemplate:id"))
    return template and {
        "LaunchTemplateId": template.id,
        "LaunchTemplateName": template.name,
        "Version": tags["aws:ec2launchtemplate:version"],
    }


@around(FakeAutoScalingGroup, "replace_autoscaling_group_instances")
def _launch(original: Function, group: Any, count: int, tags: dict[str, str]) -> None:
    if not (group.ec2_launch_template and group.vpc_zone_identifier):
        original(group, count, tags)
        return
    version = group.ec2_launch_template.get_version(group.launch_template_version)
    policy = (group.mixed_instances_policy or {}).get("LaunchTemplate", {})
    override: dict[str, str] = next(iter(policy.get("Overrides", [])), {})
    for _ in range(count):
        used = Counter(state.instance.subnet_id for state in group.instance_states)
        [instance] = group.ec2_backend.run_instances(
            version.image_id,
            1,
            version.user_data,
            [],
            launch_template={"LaunchTemplateId": version.template.id, "Version": version.number},
            instance_type=override.get("InstanceType", version.instance_type),
            is_instance_type_default=False,
            subnet_id=min(group.vpc_zone_identifier.split(","), key=used.__getitem__),
            associate_public_ip=None,
            iam_instance_profile=_instance_profile(group, version.data),
        ).instances
        instance.add_tags(tags | {"aws:autoscaling:groupName": group.name})
        instance.autoscaling_group = group
        protected = group.new_instances_protected_from_scale_in
        group.instance_states.append(InstanceState(instance, protected_from_scale_in=protected))


def _instance_profile(group: Any, data: Any) -> Any:
    wanted = data.get("IamInstanceProfile", {})
    name = wanted.get("Name") or wanted.get("Arn", "").rpartition("/")[2]
    return iam_backends[group.account_id][group.ec2_backend.partition].instance_profiles.get(name)
