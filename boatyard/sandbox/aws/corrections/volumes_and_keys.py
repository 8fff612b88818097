"""Corrects moto's EBS volumes and key pairs.

gp3 throughput defaults to 125. Volumes cannot shrink. Key pairs can be deleted by id.
"""

from typing import Any

from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models import EC2Backend
from moto.ec2.responses import EC2Response

from boatyard.sandbox.aws.patching import Function, around

GP3_THROUGHPUT = 125


@around(EC2Backend, "create_volume")
def _default_throughput(original: Function, ec2: Any, *args: Any, **kwargs: Any) -> Any:
    volume = original(ec2, *args, **kwargs)
    if volume.volume_type == "gp3" and not volume.throughput:
        volume.throughput = GP3_THROUGHPUT
    return volume


@around(EC2Response, "modify_volume")
def _never_shrink(original: Function, handler: Any) -> Any:
    size = handler.ec2_backend.get_volume(handler.params["VolumeId"]).size
    if handler.params.get("Size", size) < size:
        raise EC2ClientError("InvalidParameterValue", "New size cannot be smaller than existing.")
    return original(handler)


@around(EC2Response, "delete_key_pair")
def _delete_key_pair_by_id(original: Function, handler: Any) -> Any:
    for key in handler.ec2_backend.key_pairs.values():
        if key.id == handler.params.get("KeyPairId"):
            handler.params["KeyName"] = key.key_name
    return original(handler)
