"""Why a manager cannot make an instance. Google takes the manager, and reports this later.

The manager lists such an instance as `CREATING`, with `lastAttempt.errors`. The causes are GPUs
with `MIGRATE`, a GPU type that the zone lacks, a boot disk smaller than its image, and a shortage.
The codes of the first three are guesses. The control `compute/shortage` starts a shortage with
{"zone": Z, "error": {"code": C, "message": M}}, and ends it without `error`.
"""

from boatyard.sandbox.google.compute import paths
from boatyard.sandbox.google.compute.disks import find_image
from boatyard.sandbox.google.compute.machine_types import accelerators_in, has_gpus
from boatyard.sandbox.google.compute.paths import path_of, values
from boatyard.sandbox.google.compute.store import Compute
from boatyard.sandbox.google.core import Json


def launch_error(compute: Compute, zone: str, template: str) -> Json | None:
    """Return the `code` and `message` of what stops an instance of a template in that zone."""
    properties = compute.find(path_of(template))["properties"]
    attached = values(properties, "guestAccelerators.acceleratorType")
    migrates = properties["scheduling"]["onHostMaintenance"] == "MIGRATE"
    if migrates and (attached or has_gpus(properties["machineType"])):
        message = "Instances with guest accelerators do not support live migration."
        return {"code": "BAD_REQUEST", "message": message}
    if unknown := set(attached) - set(accelerators_in(zone)):
        message = f"The resource 'zones/{zone}/acceleratorTypes/{min(unknown)}' was not found"
        return {"code": "RESOURCE_NOT_FOUND", "message": message}
    for disk in values(properties, "disks.initializeParams"):
        if disk.keys() >= {"sourceImage", "diskSizeGb"}:
            link = paths.resolved(disk["sourceImage"], path_of(template), "sourceImage")
            least = find_image(compute, link)["diskSizeGb"]
            if int(disk["diskSizeGb"]) < int(least):
                message = f"Requested disk size cannot be smaller than the image size ({least} GB)"
                return {"code": "INVALID_FIELD_VALUE", "message": message}
    return compute.shortages.get(zone)
