"""The link from a service project to its Shared VPC host. Any project can be a host."""

from dataclasses import replace

from boatyard.sandbox.google.compute import paths
from boatyard.sandbox.google.compute.locations import get_project
from boatyard.sandbox.google.compute.operations import located, new_operation
from boatyard.sandbox.google.core import Json, Request, handles
from boatyard.sandbox.google.errors import invalid


@handles("compute.projects.getXpnHost")
def _host(request: Request) -> Json:
    compute, _ = located(request)
    if host := compute.hosts.get(request.params["project"]):
        return get_project(replace(request, params={"project": host})) | {
            "xpnProjectStatus": "HOST"
        }
    return {}


@handles("compute.projects.enableXpnResource")
def _attach(request: Request) -> Json:
    compute, scope = located(request)
    host, project = request.params["project"], request.body.get("xpnResource", {}).get("id")
    if project not in request.cloud.projects:
        raise paths.missing(f"projects/{project}")
    if project == host or compute.hosts.setdefault(project, host) != host:
        raise invalid(f"Project '{project}' is a host, or is attached to another host.")
    operation = new_operation(compute, f"{scope}/projects/{host}", "enableXpnResource")
    operation.update(status="DONE", progress=100, targetLink=f"{paths.LINK}projects/{host}")
    compute.operations[paths.path_of(operation["selfLink"])] = operation
    return operation
