"""Resource Manager: projects and their IAM policies."""

from boatyard.sandbox.google import errors
from boatyard.sandbox.google.core import Cloud, Json, Request, handles, service
from boatyard.sandbox.google.iam import Policy


@service("projects")
class Projects:
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._policies: dict[str, Policy] = {}
        self.audit_configs: dict[str, list[Json]] = {}

    def policy(self, project: str) -> Policy:
        if project not in self._policies:
            owners = {"roles/owner": ["user:owner@example.com"]}
            self._policies[project] = Policy(self._cloud, owners)
        return self._policies[project]

    def read(self, project: str, version: int = 3) -> Json:
        audit = self.audit_configs.get(project)
        return self.policy(project).read(version) | ({"auditConfigs": audit} if audit else {})

    def snapshot(self) -> Json:
        return {
            project: self.policy(project).read()["bindings"] for project in self._cloud.projects
        }


def project_id(cloud: Cloud, id_or_number: str) -> str:
    for project, number in cloud.projects.items():
        if id_or_number in (project, str(number)):
            return project
    raise errors.forbidden("The caller does not have permission")


@handles("cloudresourcemanager.projects.get")
def get(request: Request) -> Json:
    project = project_id(request.cloud, request.params["projectId"])
    return {
        "projectId": project,
        "projectNumber": str(request.cloud.projects[project]),
        "name": project,
        "lifecycleState": "ACTIVE",
        "createTime": "2020-01-01T00:00:00.000Z",
    }


@handles("cloudresourcemanager.projects.getIamPolicy")
def get_policy(request: Request) -> Json:
    project = project_id(request.cloud, request.params["resource"])
    version = (request.body.get("options") or {}).get("requestedPolicyVersion", 1)
    return request.cloud.state(Projects).read(project, version)


@handles("cloudresourcemanager.projects.setIamPolicy")
def set_policy(request: Request) -> Json:
    projects, given = request.cloud.state(Projects), request.body.get("policy") or {}
    project = project_id(request.cloud, request.params["resource"])
    if projects.policy(project).is_stale(given):
        raise errors.aborted(
            "There were concurrent policy changes. "
            "Please retry the whole read-modify-write with exponential backoff."
        )
    if not any(binding.get("role") == "roles/owner" for binding in given.get("bindings") or ()):
        raise errors.invalid("A project that has no organization must keep an owner.")
    projects.policy(project).write(given)
    if "auditConfigs" in request.body.get("updateMask", ""):
        projects.audit_configs[project] = given.get("auditConfigs") or []
    return projects.read(project)
