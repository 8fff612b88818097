"""A group is refused an instance type that is unknown, not in its zones, or unfit for its image.

It is also refused spot instances that stop or hibernate.

A mixed group is not refused a type that one of its zones lacks.
"""

from typing import Any

from moto.autoscaling.exceptions import ValidationError
from moto.autoscaling.responses import AutoScalingResponse
from moto.ec2.models.instance_types import (
    INSTANCE_TYPE_OFFERINGS,
    INSTANCE_TYPES,
)

from boatyard.sandbox.aws.patching import Function, around

# moto lists no offerings outside the main partition, so these are made up.
_BY_ZONE = INSTANCE_TYPE_OFFERINGS["availability-zone"]
for _region in ("cn-north-1", "us-gov-west-1"):
    _BY_ZONE[_region] = [
        one | {"Location": _region + one["Location"][-1]} for one in _BY_ZONE["us-east-2"]
    ]


@around(AutoScalingResponse, "create_auto_scaling_group", "update_auto_scaling_group")
def _check_types(original: Function, handler: Any) -> Any:
    ec2, request = handler.autoscaling_backend.ec2_backend, handler.params
    mixed = (request.get("MixedInstancesPolicy") or {}).get("LaunchTemplate", {})
    named = request.get("LaunchTemplate") or mixed.get("LaunchTemplateSpecification", {})
    by_name = ec2.launch_template_name_to_ids.get(named.get("LaunchTemplateName"))
    if template := ec2.launch_templates.get(named.get("LaunchTemplateId", by_name)):
        data = template.get_version(named.get("Version", "$Default")).data
        _check_spot(data.get("InstanceMarketOptions", {}).get("SpotOptions", {}))
        types = [one.get("InstanceType") for one in mixed.get("Overrides") or [data]]
        for name in filter(None, types):
            _check_type(name, ec2.amis.get(data.get("ImageId")))
        if not mixed and (name := data.get("InstanceType")):
            for subnet in request.get("VPCZoneIdentifier", "").replace(",", " ").split():
                _check_zone(ec2, name, ec2.get_subnet(subnet).availability_zone)
    return original(handler)


def _check_spot(options: Any) -> None:
    # Stopping and hibernating need a persistent request.
    if options.get("InstanceInterruptionBehavior", "terminate") != "terminate":
        raise ValidationError("Auto Scaling only supports the 'one-time' Spot instance type.")


def _check_type(name: str, image: Any) -> None:
    if name not in INSTANCE_TYPES:
        raise ValidationError(f"The specified instance type {name} is not valid.")
    supported = INSTANCE_TYPES[name]["ProcessorInfo"]["SupportedArchitectures"]
    if image and image.architecture and image.architecture not in supported:
        raise ValidationError(
            f"The architecture '{','.join(supported)}' of the specified instance type does not "
            f"match the architecture '{image.architecture}' of the specified AMI."
        )


def _check_zone(ec2: Any, name: str, zone: str) -> None:
    offerings = INSTANCE_TYPE_OFFERINGS["availability-zone"].get(ec2.region_name, ())
    if not any(one["InstanceType"] == name and one["Location"] == zone for one in offerings):
        raise ValidationError(
            f"Your requested instance type ({name}) is not supported in your requested "
            f"Availability Zone ({zone})."
        )
