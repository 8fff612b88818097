"""Adds spot instances, warm pools and disks to a group's template and auto-scaling group.

`mixedInstancesPolicy.instances` is in order of priority, and `instanceRequirements` includes
burstable types. The Cluster's `warmPool` is the default for every Node group. A warm pool's hook
terminates an instance that is not ready after `lifecycleHookTimeout` seconds, 600 by default.
"""

import dataclasses
from collections.abc import Iterator
from typing import Any

from boatyard.model.aws import common
from boatyard.model.aws.statements import Statement, allow, arn
from boatyard.model.builder import Build
from boatyard.model.names import dashed
from boatyard.node.layout import WARM_POOL_HOOK
from boatyard.spec.defaults import warm_pool_of
from boatyard.spec.kinds.group import InstanceGroup
from boatyard.spec.kinds.scaling import CpuRange, MemoryRange, MixedInstancesPolicy
from boatyard.tasks.aws.autoscaling_group import AutoscalingGroup
from boatyard.tasks.aws.block_device import Disk
from boatyard.tasks.aws.external_balancer import ExternalLoadBalancer, ExternalTargetGroup
from boatyard.tasks.aws.launch_template import LaunchTemplate
from boatyard.tasks.aws.lifecycle_hook import AutoscalingLifecycleHook


def equipped(template: LaunchTemplate, group: InstanceGroup) -> LaunchTemplate:
    # AWS refuses a template that asks for spot instances in a mixed group.
    price = "" if group.mixed_instances_policy else group.max_price
    return dataclasses.replace(
        template,
        root_volume_key=group.root_volume_encryption_key,
        root_volume_deleted_on_termination=group.root_volume_delete_on_termination,
        ebs_optimized=group.root_volume_optimization,
        volumes=tuple(
            Disk(
                device=volume.device,
                size=volume.size,
                type=volume.type,
                iops=volume.iops or 0,
                throughput=volume.throughput or 0,
                encrypted=volume.encrypted,
                key=volume.key,
                deleted_on_termination=volume.delete_on_termination,
            )
            for volume in group.volumes
        ),
        spot_price=price,
        spot_interruption=group.instance_interruption_behavior if price else "",
        cpu_credits=group.cpu_credits,
        tenancy=group.tenancy,
        user_data_compressed=group.compress_user_data,
    )


def scaled(b: Build, scaling: AutoscalingGroup, group: InstanceGroup) -> AutoscalingGroup:
    classic, targets = [], []
    for entry in group.external_load_balancers:
        if name := entry.load_balancer_name:
            classic.append(b.add(ExternalLoadBalancer(name=name), entry.at()).ref())
        if name := entry.target_group_arn:
            targets.append(b.add(ExternalTargetGroup(name=name), entry.at()).ref())
    policy = group.mixed_instances_policy
    return dataclasses.replace(
        scaling,
        load_balancers=tuple(classic),
        target_groups=(*scaling.target_groups, *targets),
        suspended_processes=tuple(group.suspend_processes),
        protects_instances=group.instance_protection,
        capacity_rebalance=group.capacity_rebalance,
        warm_pool=_warm_pool(b, scaling, group),
        **(_mixed(group, policy) if policy else {}),
    )


def warm_pool_hooks(b: Build) -> Iterator[Statement]:
    """Allow the instances of warm pools to complete their lifecycle hook when ready."""
    groups = sorted(
        f"autoScalingGroup:*:autoScalingGroupName/{common.group_name(b.spec, group)}"
        for group in b.spec.groups
        if (pool := warm_pool_of(b.spec.cluster, group)) and pool.enable_lifecycle_hook
    )
    if groups:
        arns = [arn(b.spec, "autoscaling", name) for name in groups]
        yield allow("autoscaling:CompleteLifecycleAction", on=arns)


def _warm_pool(b: Build, scaling: AutoscalingGroup, group: InstanceGroup) -> dict[str, Any]:
    if not (pool := warm_pool_of(b.spec.cluster, group)):
        return {}
    if pool.enable_lifecycle_hook:
        hook = AutoscalingLifecycleHook(
            group=scaling.ref(),
            name=WARM_POOL_HOOK,
            terraform_name=f"{WARM_POOL_HOOK}-{dashed(group.name)}",
            transition="autoscaling:EC2_INSTANCE_LAUNCHING",
            timeout_seconds=pool.lifecycle_hook_timeout,
            default_result="ABANDON",
        )
        b.add(hook, group.at("warm_pool"))
    most = {"max_group_prepared_capacity": pool.max_size} if pool.max_size else {}
    return {"min_size": pool.min_size, "pool_state": "Stopped", **most}


def _mixed(group: InstanceGroup, policy: MixedInstancesPolicy) -> dict[str, Any]:
    """Return the auto-scaling group's fields for a mixed instances policy."""
    # AWS's defaults are spelt out, so that a field which leaves the spec is reset.
    wanted = policy.instance_requirements
    on_demand = "lowest-price" if wanted else "prioritized"
    distribution: dict[str, Any] = {
        "on_demand_allocation_strategy": policy.on_demand_allocation_strategy or on_demand,
        "on_demand_base_capacity": policy.on_demand_base,
        "on_demand_percentage_above_base_capacity": policy.on_demand_above_base,
        "spot_allocation_strategy": policy.spot_allocation_strategy,
    }
    if policy.spot_allocation_strategy == "lowest-price":
        distribution["spot_instance_pools"] = policy.spot_instance_pools
    if group.max_price:
        distribution["spot_max_price"] = group.max_price
    if not wanted:
        types = tuple(policy.instances or [group.machine_type])
        return {"distribution": distribution, "instance_types": types}
    requirements: dict[str, Any] = {
        "vcpu_count": _bounds(wanted.cpu),
        "memory_mib": _bounds(wanted.memory),
        "burstable_performance": "included",
    }
    if excluded := wanted.excluded_instance_types:
        requirements["excluded_instance_types"] = tuple(sorted(set(excluded)))
    return {"distribution": distribution, "instance_requirements": requirements}


def _bounds(given: CpuRange | MemoryRange) -> dict[str, int]:
    return {"min": given.min} | ({"max": given.max} if given.max else {})
