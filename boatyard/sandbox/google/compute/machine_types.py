"""A part of Google's machine and GPU types. Which zones lack one is made up.

Arm types are missing from the zones that end in `-c`, and only those that end in `-a` have the
V100. Custom machine types exist.
"""

import re

from boatyard.sandbox.google.compute import filters
from boatyard.sandbox.google.compute.operations import located
from boatyard.sandbox.google.compute.paths import LINK, name_of
from boatyard.sandbox.google.compute.zones import ZONES
from boatyard.sandbox.google.core import Json, Request, handles, page, paged

_ARM_FAMILIES = ("c4a", "t2a")
_FAMILIES = ("c3", "c3d", "c4", "e2", "n1", "n2", "n2d", "n4", "t2d", *_ARM_FAMILIES)
_MIB_FOR_EACH_CPU = {"standard": 4096, "highmem": 8192, "highcpu": 1024}
# The number of vCPUs and the MiB of memory.
SIZES = {
    "e2-micro": (2, 1024),
    "e2-small": (2, 2048),
    "e2-medium": (2, 4096),
    "f1-micro": (1, 614),
    "g1-small": (1, 1740),
    "n1-standard-1": (1, 3840),
    "t2a-standard-1": (1, 4096),
    "a2-highgpu-1g": (12, 87040),
    "g2-standard-4": (4, 16384),
    **{
        f"{family}-{shape}-{cpus}": (cpus, cpus * memory)
        for family in _FAMILIES
        for shape, memory in _MIB_FOR_EACH_CPU.items()
        for cpus in (2, 4, 8, 16, 32)
    },
}
_CUSTOM = re.compile(r"((e2|n2|n2d|n4)-)?custom-(?P<cpus>\d+)-\d+(-ext)?")


def cpus_of(name: str) -> int:
    """Return the number of vCPUs of a machine type, or 0 if the type does not exist."""
    custom = _CUSTOM.fullmatch(name)
    return int(custom["cpus"]) if custom else SIZES.get(name, (0, 0))[0]


def is_offered(name: str, zone: str) -> bool:
    return cpus_of(name) > 0 and not (name.startswith(_ARM_FAMILIES) and zone.endswith("-c"))


def has_gpus(name: str) -> bool:
    return name.startswith(("a2-", "g2-"))


def accelerators_in(zone: str) -> list[str]:
    everywhere = ["nvidia-l4", "nvidia-tesla-a100", "nvidia-tesla-t4"]
    return [*everywhere, "nvidia-tesla-v100"] if zone.endswith("-a") else everywhere


@handles("compute.acceleratorTypes.aggregatedList")
def _accelerators(request: Request) -> Json:
    located(request)
    zones = f"{LINK}projects/{request.params['project']}/zones"
    found = [
        {"kind": "compute#acceleratorType", "name": name, "zone": f"{zones}/{zone}"}
        for zone in ZONES
        for name in accelerators_in(zone)
    ]
    items, more = page(request, filters.kept(request, found))
    scopes = _by_zone("acceleratorTypes", items)
    return {"kind": "compute#acceleratorTypeAggregatedList", "items": scopes} | more


def _by_zone(collection: str, items: list[Json]) -> Json:
    scopes: Json = {}
    for item in items:
        scope = f"zones/{name_of(item['zone'])}"
        scopes.setdefault(scope, {collection: []})[collection].append(item)
    return scopes


def _in_zone(project: str, zone: str, names: list[str]) -> list[Json]:
    return [
        {
            "kind": "compute#machineType",
            "name": name,
            "guestCpus": SIZES[name][0],
            "memoryMb": SIZES[name][1],
            "architecture": "ARM64" if name.startswith(_ARM_FAMILIES) else "X86_64",
            "zone": zone,
            "selfLink": f"{LINK}projects/{project}/zones/{zone}/machineTypes/{name}",
        }
        for name in names
        if is_offered(name, zone)
    ]


@handles("compute.machineTypes.list")
def _list(request: Request) -> Json:
    located(request)
    found = _in_zone(request.params["project"], request.params["zone"], sorted(SIZES))
    return {"kind": "compute#machineTypeList"} | paged(
        request, "items", filters.kept(request, found)
    )


@handles("compute.machineTypes.aggregatedList")
def _aggregated_list(request: Request) -> Json:
    located(request)
    names = sorted(SIZES)
    # To filter the names once is far quicker than to filter them in every zone.
    by_name = re.fullmatch(r'name eq "[^"]*"', request.params.get("filter", ""))
    if by_name:
        names = [one["name"] for one in filters.kept(request, [{"name": name} for name in names])]
    found = [one for zone in ZONES for one in _in_zone(request.params["project"], zone, names)]
    items, more = page(request, found if by_name else filters.kept(request, found))
    scopes = _by_zone("machineTypes", items)
    return {"kind": "compute#machineTypeAggregatedList", "items": scopes} | more
