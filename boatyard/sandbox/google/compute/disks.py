"""Disks, and the public images."""

from boatyard.sandbox.google.compute import paths
from boatyard.sandbox.google.compute.operations import located, writes
from boatyard.sandbox.google.compute.paths import LINK, bad_field
from boatyard.sandbox.google.compute.store import KINDS, SEEDS, Compute, Kind
from boatyard.sandbox.google.core import Json, Request, handles

_BUILDS = ("v20260421", "v20260604")
_FAMILIES = {
    "cos-cloud": {"cos-stable": "cos-stable"},
    "debian-cloud": {"debian-12": "debian-12-bookworm", "debian-13": "debian-13-trixie"},
    "ubuntu-os-cloud": {
        f"ubuntu-{version}-lts-{architecture}": f"ubuntu-{version}-{name}-{architecture}"
        for version, name in (("2404", "noble"), ("2604", "resolute"))
        for architecture in ("amd64", "arm64")
    },
}


def _seed(compute: Compute, project: str) -> None:
    for family, stem in _FAMILIES.get(project, {}).items():
        image = {"family": family, "architecture": "ARM64" if "arm64" in family else "X86_64"}
        for build in _BUILDS:
            compute.save(f"projects/{project}/global/images/{stem}-{build}", image)


def find_image(compute: Compute, path: str) -> Json:
    """Return the image at `path`, which may name a family."""
    collection, is_family, family = path.partition("/family/")
    if is_family:
        for where, image in reversed(compute.every("images").items()):
            if where.startswith(f"{collection}/") and image.get("family") == family:
                return image
    return compute.find(path)


@handles("compute.images.getFromFamily")
def _newest(request: Request) -> Json:
    compute, scope = located(request)
    return find_image(compute, f"{scope}/images/family/{request.params['family']}")


def _complete_disk(compute: Compute, path: str, disk: Json) -> None:
    default = f"{paths.scope_of(path)}/diskTypes/pd-standard"
    disk["type"] = LINK + paths.resolved(disk.get("type") or default, path, "type")
    if source := disk.get("sourceImage"):
        image = find_image(compute, paths.resolved(source, path, "sourceImage"))
        disk["sourceImage"] = image["selfLink"]


@writes("disks.resize")
def _resize(compute: Compute, path: str, request: Request) -> None:
    disk, size = compute.find(path), request.body.get("sizeGb", "0")
    if int(size) <= int(disk["sizeGb"]):
        raise bad_field("sizeGb", size, f"It must be larger than existing size '{disk['sizeGb']}'.")
    compute.save(path, disk | {"sizeGb": size})


@writes("instances.attachDisk")
def _attach(compute: Compute, path: str, request: Request) -> None:
    instance = compute.find(path)
    disk = compute.find(paths.resolved(request.body.get("source", ""), path, "source"))
    attached = {**request.body, "source": disk["selfLink"]}
    compute.save(path, instance | {"disks": [*instance.get("disks", ()), attached]})


def _attached_to(compute: Compute, path: str, disk: Json) -> list[str]:
    instances = compute.every("instances").items()
    return [where for where, one in instances if LINK + path in paths.values(one, "disks.source")]


SEEDS.append(_seed)
KINDS["images"] = Kind("Image", defaults={"status": "READY", "diskSizeGb": "10"})
KINDS["disks"] = Kind(
    "Disk",
    defaults={"status": "READY", "sizeGb": "500", "physicalBlockSizeBytes": "4096"},
    immutable=["type"],
    complete=_complete_disk,
    derived=lambda *disk: {"users": [LINK + user for user in _attached_to(*disk)]},
    users=_attached_to,
)
