"""Projects, regions and zones. Any well-formed region or zone exists, but only these are listed."""

from boatyard.sandbox.google.compute import filters
from boatyard.sandbox.google.compute.operations import located
from boatyard.sandbox.google.compute.paths import LINK
from boatyard.sandbox.google.core import Json, Request, handles, paged

# Each with the range that an auto-mode network has there.
REGIONS = {
    "asia-east1": "10.140.0.0/20",
    "europe-west1": "10.132.0.0/20",
    "europe-west2": "10.154.0.0/20",
    "europe-west4": "10.164.0.0/20",
    "us-central1": "10.128.0.0/20",
    "us-east1": "10.142.0.0/20",
    "us-east4": "10.150.0.0/20",
    "us-west1": "10.138.0.0/20",
}


def _region(project: str, name: str) -> Json:
    return {
        "kind": "compute#region",
        "name": name,
        "status": "UP",
        "zones": [f"{LINK}projects/{project}/zones/{name}-{letter}" for letter in "abc"],
        "selfLink": f"{LINK}projects/{project}/regions/{name}",
    }


def _zone(project: str, name: str) -> Json:
    return {
        "kind": "compute#zone",
        "name": name,
        "status": "UP",
        "region": f"{LINK}projects/{project}/regions/{name[:-2]}",
        "selfLink": f"{LINK}projects/{project}/zones/{name}",
    }


@handles("compute.regions.get", "compute.zones.get")
def _get(request: Request) -> Json:
    located(request)
    project, zone = request.params["project"], request.params.get("zone")
    return _zone(project, zone) if zone else _region(project, request.params["region"])


@handles("compute.regions.list", "compute.zones.list")
def _list(request: Request) -> Json:
    located(request)
    project = request.params["project"]
    if request.method == "compute.regions.list":
        found = [_region(project, region) for region in REGIONS]
    else:
        found = [_zone(project, f"{region}-{letter}") for region in REGIONS for letter in "abc"]
    return {"kind": f"{found[0]['kind']}List"} | paged(
        request, "items", filters.kept(request, found)
    )


@handles("compute.projects.get")
def get_project(request: Request) -> Json:
    located(request)
    project = request.params["project"]
    number = request.cloud.projects.get(project, 0)
    return {
        "kind": "compute#project",
        "id": str(number),
        "name": project,
        "defaultNetworkTier": "PREMIUM",
        "defaultServiceAccount": f"{number}-compute@developer.gserviceaccount.com",
        "selfLink": f"{LINK}projects/{project}",
    }
