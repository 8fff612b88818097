"""Builds a service account for each role of machine, and grants it its IAM roles.

The grants on the project are `ProjectIAMBinding` tasks. Those on the accounts are
`ServiceAccountIAM` tasks, which follow a lifecycle override of `ProjectIAMBinding`.
"""

from boatyard.model.builder import Build
from boatyard.model.gce.common import ROLE_WORDS, resource_name
from boatyard.model.kubernetes import objects
from boatyard.node import layout
from boatyard.spec.checks import gce_roles
from boatyard.spec.kinds.group import Role
from boatyard.spec.spec import Spec
from boatyard.tasks.gce.iam_account_binding import ServiceAccountIAM
from boatyard.tasks.gce.iam_binding import THE_BUCKET, ProjectIAMBinding, StorageBucketIAM
from boatyard.tasks.gce.service_account import ServiceAccount
from boatyard.tasks.task import Task

LONGEST_ACCOUNT_ID = 30
# GKE's own role, which release 0.1 granted. It includes acting as any account of the project.
SERVICE_AGENT_ROLE = "roles/container.serviceAgent"
# By the end of their Terraform names. A custom role would be narrower, but its id stays taken for
# weeks after a deletion.
PROJECT_ROLES = {
    Role.CONTROL_PLANE: {
        # For the boot program, the disk driver and the autoscaler.
        "-instances": "roles/compute.instanceAdmin.v1",
        # For the cloud controller.
        "-balancers": "roles/compute.loadBalancerAdmin",
        "-firewalls": "roles/compute.securityAdmin",
    }
}
DNS, REGISTRY = "roles/dns.admin", "roles/artifactregistry.reader"
ACT_AS = "roles/iam.serviceAccountUser"
READ, WRITE = "roles/storage.objectViewer", "roles/storage.objectUser"
# By the end of their Terraform names.
STORAGE_GRANTS: dict[Role, dict[str, tuple[str, str | None]]] = {
    Role.NODE: {"": (READ, layout.NODES)},
    Role.API_SERVER: {
        "": (READ, layout.NODES),
        "-boot": (READ, f"{layout.CONTROL_PLANE}boot/"),
        "-members": (READ, layout.MEMBERS),
        "-keys": (READ, layout.KEYS),
    },
    Role.CONTROL_PLANE: {
        "": (READ, layout.CONTROL_PLANE),
        "-nodes": (READ, layout.NODES),
        "-join": (WRITE, layout.JOIN),
        "-snapshots": (WRITE, layout.SNAPSHOTS),
        # For the snapshots: Google cannot limit a listing to a prefix. It shows names, no content.
        "-list": ("roles/storage.legacyBucketReader", None),
    },
}


def iam(b: Build) -> None:
    if _given_account(b.spec):
        return
    at = b.spec.cluster.at("iam")
    for role in sorted({group.role for group in b.spec.groups}):
        b.add(_account(b.spec, role), at)
        for grant in _grants(b.spec, role):
            b.add(grant, at)


def service_account(spec: Spec, role: Role) -> str:
    """The account that machines of this role run as: an email address, or `default`."""
    return _given_account(spec) or _account(spec, role).ref()


def ready_keys(spec: Spec, role: Role) -> list[str]:
    """Return the keys of the tasks that must be done before a machine of this role starts."""
    if _given_account(spec):
        return []
    return [task.key for task in (_account(spec, role), *_grants(spec, role))]


def _given_account(spec: Spec) -> str | None:
    return spec.cluster.cloud_config.gce_service_account


def _account(spec: Spec, role: Role) -> ServiceAccount:
    name = resource_name(spec, ROLE_WORDS[role], LONGEST_ACCOUNT_ID)
    return ServiceAccount(name=name, project=spec.project, display_name=ROLE_WORDS[role])


def _has_service_agent_role(spec: Spec) -> bool:
    """A spec that does not choose may be of a cluster that release 0.1 built."""
    return spec.annotations.get(gce_roles.ROLES) != gce_roles.COMPUTE


def _project_roles(spec: Spec, role: Role) -> dict[str, str]:
    """Return the roles by the end of their Terraform names."""
    cluster, roles = spec.cluster, dict(PROJECT_ROLES.get(role, {}))
    if role is Role.CONTROL_PLANE:
        if _has_service_agent_role(spec):
            roles = {"": SERVICE_AGENT_ROLE}
        elif not cluster.api.load_balancer or cluster.external_dns.provider == "external-dns":
            roles["-dns"] = DNS
    if cluster.iam.allow_container_registry:
        roles["-registry"] = REGISTRY
    return roles


def _storage_grants(spec: Spec, role: Role) -> dict[str, tuple[str, str | None]]:
    grants = dict(STORAGE_GRANTS[role])
    if role is Role.API_SERVER and spec.cluster.encryption_config:
        grants["-encryption"] = (READ, layout.SECRETS["encryptionconfig"])
    return grants


def _grants(spec: Spec, role: Role) -> list[Task]:
    account, name = _account(spec, role).ref(), f"serviceaccount-{ROLE_WORDS[role]}"
    grants: list[Task] = []
    if role is Role.CONTROL_PLANE and not _has_service_agent_role(spec):
        # Attaching a disk to an instance takes the right to act as the instance's account.
        grants += [
            ServiceAccountIAM(
                account=account,
                role=ACT_AS,
                target=_account(spec, other).ref(),
                project=spec.project,
                terraform_name=f"{name}-as-{ROLE_WORDS[other]}",
            )
            for other in sorted({group.role for group in spec.groups})
        ]
    # A project role that goes is revoked after these are made, and so after those above too.
    first = tuple(grant.key for grant in grants)
    grants += [
        ProjectIAMBinding(
            account=account,
            role=granted,
            project=spec.project,
            terraform_name=name + ending,
            after=first,
        )
        for ending, granted in _project_roles(spec, role).items()
    ]
    if spec.config_base.startswith("gs://"):
        bucket, prefix = objects.location(spec)
        grants += [
            StorageBucketIAM(
                account=account,
                role=granted,
                bucket=bucket,
                prefix=prefix + path if path else THE_BUCKET,
                terraform_name=name + ending,
            )
            for ending, (granted, path) in _storage_grants(spec, role).items()
        ]
    return grants
