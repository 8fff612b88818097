"""A launch template's data comes back as it was given.

A new version inherits from its `SourceVersion`.
"""

import copy
from typing import Any

from moto.ec2.models import EC2Backend
from moto.ec2.responses import EC2Response
from moto.ec2.utils import parse_user_data

from boatyard.sandbox.aws.patching import Function, around


@around(EC2Backend, "create_launch_template")
def _keep_own_tags_out_of_the_data(
    original: Function, ec2: Any, name: str, description: str, data: Any, own_tags: Any
) -> Any:
    if own_tags:
        data["TagSpecifications"] = data["TagSpecifications"][: -len(own_tags)]
        if not data["TagSpecifications"]:
            del data["TagSpecifications"]
    return original(ec2, name, description, data, own_tags)


@around(EC2Response, "create_launch_template_version")
def _inherit_from_the_source_version(original: Function, handler: Any) -> Any:
    ec2, request = handler.ec2_backend, handler.params
    data = request.setdefault("LaunchTemplateData", {})
    if "UserData" in data:
        data["UserData"] = parse_user_data(data["UserData"])
    if source := request.get("SourceVersion"):
        if "LaunchTemplateId" in request:
            template = ec2.get_launch_template(request["LaunchTemplateId"])
        else:
            template = ec2.get_launch_template_by_name(request.get("LaunchTemplateName"))
        request["LaunchTemplateData"] = copy.deepcopy(template.get_version(source).data) | data
    return original(handler)


@around(EC2Backend, "delete_launch_template")
def _delete_a_known_id(original: Function, ec2: Any, name: str, template_id: str | None) -> Any:
    if template_id:
        # Raises InvalidLaunchTemplateId.NotFound.
        ec2.get_launch_template(template_id)
    return original(ec2, name, template_id)
