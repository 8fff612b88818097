"""An instance's console holds what `set_console` gave it. Only Nitro takes `Latest`.

A console starts empty, and keeps its last 64 KB. `PUT /sandbox/console/INSTANCE_ID`, with the raw
bytes and no `Authorization` header, sets its whole text.
"""

from typing import Any

from moto.core.responses import ActionResult
from moto.core.types import Base64EncodedString
from moto.core.utils import utcnow
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models import ec2_backends
from moto.ec2.models.instance_types import INSTANCE_TYPES
from moto.ec2.responses.general import General

from boatyard.sandbox.aws.patching import instead_of

KEPT_BYTES = 64 * 1024


def set_console(instance_id: str, output: bytes) -> bool:
    """Replace the whole output of an instance in any region. Return whether there is one."""
    found: list[Any] = [
        instance
        for account in ec2_backends.values()
        for ec2 in account.values()
        for instance in ec2.all_instances()
        if instance.id == instance_id
    ]
    for instance in found:
        instance.console = output[-KEPT_BYTES:]
    return bool(found)


@instead_of(General, "get_console_output")
def _get_console_output(handler: Any) -> ActionResult:
    instance = handler.ec2_backend.get_instance(handler._get_param("InstanceId"))
    is_xen = INSTANCE_TYPES.get(instance.instance_type, {}).get("Hypervisor") == "xen"
    if is_xen and handler._get_param("Latest"):
        raise EC2ClientError(
            "UnsupportedOperation", "This instance type does not support the latest console output."
        )
    result: dict[str, Any] = {"InstanceId": instance.id, "Timestamp": utcnow()}
    if output := getattr(instance, "console", b""):
        result["Output"] = Base64EncodedString.from_raw_string(output.decode(errors="replace"))
    return ActionResult(result)
