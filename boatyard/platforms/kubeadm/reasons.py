"""Why a machine needs updating: how what it was made from differs from its group's template.

On GCE an update deletes the old template, so the reasons come from the instance itself. If its
image, boot disk or shielding may have changed too, they say that the template is gone.
"""

from typing import Any

from boatyard.model.kubernetes.revisions import revisions_between
from boatyard.platforms.kubeadm.boot_data import PROGRAM, boot_data
from boatyard.spec.kinds.group import Role
from boatyard.tasks.compare import differences
from boatyard.tasks.fleet import Fleet, Machine
from boatyard.tasks.task import Task
from boatyard.tasks.traits import unseen_by_machines

LONGEST_VALUE_SHOWN = 60

SPEC_FIELDS = {
    "Cluster.kubernetesVersion": "kubernetesVersion",
    "Cluster.apiServer": "kubeAPIServer",
    "Cluster.controllerManager": "kubeControllerManager",
    "Cluster.scheduler": "kubeScheduler",
    "Cluster.etcd": "etcdClusters",
    "Cluster.networking": "networking",
    "etcd": "etcdClusters",
    "Kubelet": "kubelet",
    "KubeProxy": "kubeProxy",
    "kubeProxyContainer": "kubeProxy",
    "Init.nodeRegistration": "nodeLabels, taints or kubelet",
    "Join.nodeRegistration": "nodeLabels, taints or kubelet",
}
"""By the name of a digest in the boot settings, or by the first part of that name."""


def reasons(machine: Machine, fleet: Fleet, role: Role | None = None) -> list[str]:
    """Empty for a machine that is up to date."""
    if machine.is_current:
        return []
    old, new = machine.template, fleet.template
    found = template_changes(old, new, role) if old and new else []
    if machine.caveat:
        found.append(machine.caveat)
    return found or ["it was made from another template"]


def lacks_only_optional_revisions(machine: Machine, fleet: Fleet, role: Role) -> bool:
    """Whether the machine is old only in what it never sees, or in a program that it may keep."""
    old, new = machine.template, fleet.template
    if machine.is_current or machine.caveat or not (old and new):
        return False
    is_explained = boot_settings(old) != boot_settings(new) or any(
        getattr(old, name) != getattr(new, name) for name in unseen_by_machines(old)
    )
    return is_explained and not template_changes(old, new, role)


def template_changes(old: Task, new: Task, role: Role | None = None) -> list[str]:
    """With no role, a boot revision counts if any role needs it."""
    found = []
    for change in differences(old, new):
        if change.field == "user_data":
            found += _user_data_changes(change.before or "", change.after, role)
        elif change.field not in ("name", *unseen_by_machines(old)):
            found.append(_change(change.path, change.before, change.after))
    return found


def boot_settings(template: Task | None) -> dict[str, Any]:
    data = boot_data(template.content().get("user_data", "") if template else "")
    return {"digests": data.digests, "objects": data.objects} if data.objects else {}


def _change(path: str, before: Any, after: Any) -> str:
    if isinstance(before, dict) and isinstance(after, dict):
        return f"{path}: {', '.join(_differing(before, after))}"
    values = f"{before} -> {after}"
    return f"{path}: {values}" if len(values) <= 2 * LONGEST_VALUE_SHOWN else path


def _differing(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))


def _user_data_changes(before: str, after: str, role: Role | None) -> list[str]:
    old, new = boot_data(before), boot_data(after)
    if not (old.objects and new.objects):
        return ["user_data"]
    found = set(map(_spec_field, _differing(old.digests, new.digests)))
    if old.users_parts != new.users_parts:
        found.add("additionalUserData")
    changed = _differing(old.objects, new.objects)
    if PROGRAM in changed:
        found.update(_program_changes(old.sha256(PROGRAM), new.sha256(PROGRAM), role))
    if not found and (changed != [PROGRAM] or old.differs_otherwise(new)):
        return ["user_data"]
    return sorted(found)


def _program_changes(old_sha256: str, new_sha256: str, role: Role | None) -> list[str]:
    if not (revisions := revisions_between(old_sha256, new_sha256)):
        return ["boatyard's program for nodes"]
    return [
        f"boot revision {one.number} ({one.change})"
        for one in revisions
        if (role in one.rolls if role else one.rolls)
    ]


def _spec_field(digest: str) -> str:
    first, dot, rest = digest.partition(".")
    return SPEC_FIELDS.get(digest) or f"{SPEC_FIELDS.get(first, first)}{dot}{rest}"
