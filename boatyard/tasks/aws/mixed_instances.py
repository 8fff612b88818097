"""A group's mixed instances policy, between a task's fields, the API and Terraform."""

from collections.abc import Mapping
from typing import Any

from boatyard.clouds.aws import Json
from boatyard.tasks.terraform import Block

Settings = Mapping[str, Any]
"""By Terraform's names. A setting that does not apply is left out."""

DISTRIBUTION = {
    "on_demand_allocation_strategy": "OnDemandAllocationStrategy",
    "on_demand_base_capacity": "OnDemandBaseCapacity",
    "on_demand_percentage_above_base_capacity": "OnDemandPercentageAboveBaseCapacity",
    "spot_allocation_strategy": "SpotAllocationStrategy",
    "spot_instance_pools": "SpotInstancePools",
    "spot_max_price": "SpotMaxPrice",
}
RANGES = {"vcpu_count": "VCpuCount", "memory_mib": "MemoryMiB"}
LISTS = {"excluded_instance_types": "ExcludedInstanceTypes"}


def template_of(group: Json) -> Json:
    """The launch template that a listed group names, in whichever of its two places."""
    mixed = group.get("MixedInstancesPolicy", {}).get("LaunchTemplate", {})
    return dict(group.get("LaunchTemplate") or mixed.get("LaunchTemplateSpecification", {}))


def read(group: Json) -> dict[str, Any]:
    policy = group.get("MixedInstancesPolicy", {})
    has = policy.get("InstancesDistribution", {})
    distribution = {name: has[key] for name, key in DISTRIBUTION.items() if has.get(key, "") != ""}
    if distribution.get("spot_allocation_strategy") != "lowest-price":
        distribution.pop("spot_instance_pools", None)
    overrides = policy.get("LaunchTemplate", {}).get("Overrides", ())
    wanted = next(filter(None, (one.get("InstanceRequirements") for one in overrides)), None)
    return {
        "distribution": distribution,
        "instance_types": tuple(one["InstanceType"] for one in overrides if "InstanceType" in one),
        "instance_requirements": _read_requirements(wanted) if wanted else {},
    }


def _read_requirements(has: Json) -> Settings:
    return {
        **{name: {k.lower(): n for k, n in has[key].items()} for name, key in RANGES.items()},
        **{name: tuple(sorted(has[key])) for name, key in LISTS.items() if has.get(key)},
        "burstable_performance": has.get("BurstablePerformance", "excluded"),
    }


def request(
    template: Json, distribution: Settings, types: tuple[str, ...], requirements: Settings
) -> Json:
    overrides: list[Json] = [{"InstanceType": name} for name in types]
    if requirements:
        wanted: Json = {key: list(requirements[n]) for n, key in LISTS.items() if n in requirements}
        for name, key in RANGES.items():
            wanted[key] = {bound.title(): n for bound, n in requirements[name].items()}
        wanted["BurstablePerformance"] = requirements["burstable_performance"]
        overrides.append({"InstanceRequirements": wanted})
    # An update keeps what it does not name, and an empty price removes the old one.
    settings = {"spot_max_price": "", **distribution}
    return {
        "LaunchTemplate": {"LaunchTemplateSpecification": template, "Overrides": overrides},
        "InstancesDistribution": {DISTRIBUTION[name]: value for name, value in settings.items()},
    }


def block(
    template: Block, distribution: Settings, types: tuple[str, ...], requirements: Settings
) -> Block:
    overrides = [Block(instance_type=name) for name in types]
    if requirements:
        ranges = {name: Block(requirements[name]) for name in RANGES}
        overrides.append(Block(instance_requirements=Block(requirements, **ranges)))
    return Block(
        launch_template=Block(launch_template_specification=template, override=overrides),
        instances_distribution=Block(distribution),
    )
