"""How two different clusters differ, their names aside. No cloud is involved.

This is not the planner's comparison, which has a direction: a plan ignores a field that the spec
leaves to the cloud, and a version that the cloud is ahead of.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from boatyard.cloudup.plan import Action, Change, Plan
from boatyard.errors import BoatyardError
from boatyard.operate.fleet.renaming import renamed
from boatyard.platforms import compile_spec
from boatyard.platforms.kubeadm.outdated import runners
from boatyard.platforms.kubeadm.settings import files_of, with_settings
from boatyard.spec.base import Model
from boatyard.spec.gke import GkeSpec
from boatyard.spec.kinds.group import Role
from boatyard.spec.spec import BaseSpec, Spec
from boatyard.tasks.bucket.objects import Published
from boatyard.tasks.compare import HIDDEN, Difference
from boatyard.tasks.graph import TaskGraph, readable
from boatyard.tasks.lifecycle import Lifecycle
from boatyard.tasks.rules import SECRET
from boatyard.tasks.task import Found, Task, fields_of
from boatyard.tasks.values import plain

FORMAT = 1
# They say how boatyard orders, names or carries a task, and nothing about the resource.
BOOKKEEPING = {"after", "terraform_name", "name_prefix", "base64"}

Json = dict[str, Any]


@dataclass(frozen=True)
class Comparison:
    """How two clusters differ. `Cluster.compare` is called on the first, with the second."""

    first: dict[str, str]
    """The first cluster's `name`, `region` and `project`, which count as no difference."""
    second: dict[str, str]
    """The same for the second cluster."""
    only_in_first: list[str]
    """The keys of the tasks that the second cluster lacks."""
    only_in_second: list[str]
    """The keys of the tasks that the first cluster lacks."""
    fields: list[dict[str, Any]]
    """Each field that differs: its task's `key` in the first cluster, `path`, `first`, `second`."""
    settings: list[dict[str, Any]]
    """Each setting of Kubernetes or an add-on that differs: `name`, `groups`, `first`, `second`."""

    @property
    def has_differences(self) -> bool:
        """Whether the clusters differ in more than their names and places."""
        return bool(self.only_in_first or self.only_in_second or self.fields or self.settings)

    def to_json(self) -> dict[str, Any]:
        """Return what `diff --ignore-names -o json` prints."""
        return {"format": FORMAT, **asdict(self)}


def compare(first: BaseSpec, second: BaseSpec) -> Comparison:
    if first.cloud != second.cloud:
        raise BoatyardError(
            f"{first.name} is on {first.cloud} and {second.name} is on {second.cloud}, so they "
            "have no kind of resource in common. Compare two clusters on one cloud."
        )
    alike = renamed(second, like=first)
    ours, theirs = compile_spec(first), compile_spec(alike)
    pairs = [(ours[one.task.key].task, one.task) for one in theirs if one.task.key in ours]
    # Or a control plane whose groups have other names would hide all of its settings.
    templates = _templates(first, ours)
    pairs += [
        (templates[role][0], own[0])
        for role, own in _templates(alike, theirs).items()
        if role in templates and not any(one.key in ours for one in own)
    ]
    plan = Plan(owner=ours.owner, changes=tuple(_as_update(a, b) for a, b in pairs if a != b))
    plan = with_settings(plan, alike, theirs, files_of(ours))
    fields = [
        {"key": change.key, "path": one.path, "first": one.before, "second": one.after}
        for change in plan.changes
        for one in change.differences
        if change.key in ours and one.path not in plan.explained.get(change.key, ())
    ]
    others = _beside_tasks(alike)
    fields += [
        {"key": key, "path": path, "first": a, "second": b}
        for key, own in _beside_tasks(first).items()
        for path, a, b in _unequal("spec", own, others.get(key, own))
    ]
    identities = (
        {"name": one.name, "region": one.region, "project": one.project} for one in (first, second)
    )
    return Comparison(
        first=next(identities),
        second=next(identities),
        only_in_first=_only_in(ours, theirs),
        # Renamed the other way round, so that these keys have the second cluster's own names.
        only_in_second=_only_in(compile_spec(second), compile_spec(renamed(first, like=second))),
        fields=fields,
        settings=[
            {"name": one.name, "groups": list(one.groups), "first": one.before, "second": one.after}
            for one in plan.settings
        ],
    )


def _only_in(graph: TaskGraph, other: TaskGraph) -> list[str]:
    """List the keys that `other` lacks. A boot file is named by its hash, and settings show it."""
    tasks = (node.task for node in graph if node.task.key not in other)
    return [one.key for one in tasks if not (isinstance(one, Published) and "/boot/" in one.path)]


def _as_update(first: Task, second: Task) -> Change:
    """Return two tasks in the form from which `with_settings` reads."""
    return Change(
        action=Action.UPDATE,
        kind=type(second),
        key=second.key,
        lifecycle=Lifecycle.SYNC,
        differences=tuple(_differences(first, second)),
        desired=second,
        found=Found(first, first.key),
        ledger_key=second.key,
        key_fields={},
    )


def _templates(spec: BaseSpec, graph: TaskGraph) -> dict[Role, list[Task]]:
    by_role: dict[Role, list[Task]] = {}
    for group, node, _ in runners(spec, graph) if isinstance(spec, Spec) else ():
        tasks = (graph[key].task for key in sorted(node.refers_to))
        by_role.setdefault(group.role, []).extend(t for t in tasks if hasattr(t, "user_data"))
    return by_role


def _differences(first: Task, second: Task) -> Iterator[Difference]:
    for own in fields_of(type(first)):
        a, b = getattr(first, own.name), getattr(second, own.name)
        if a != b and own.name not in BOOKKEEPING:
            if own.has(SECRET):
                yield Difference(own.name, own.name, a and HIDDEN, b and HIDDEN)
            else:
                found = _unequal(own.name, plain(readable(a)), plain(readable(b)))
                yield from (Difference(own.name, *one) for one in found)


def _unequal(path: str, a: Any, b: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yield the entries in which two values differ, at any depth."""
    if isinstance(a or b, dict) and isinstance(b or a, dict):
        a, b = a or {}, b or {}
        for name in sorted(a.keys() | b.keys()):
            yield from _unequal(f"{path}.{name}", a.get(name), b.get(name))
    elif a != b and not (a in (None, [], {}) and b in (None, [], {})):
        yield path, a, b


def _beside_tasks(spec: BaseSpec) -> dict[str, Json]:
    """Return the fields of each document that steer commands, and that are in no task."""
    documents: dict[str, Model] = {}
    if isinstance(spec, Spec):
        documents = {f"InstanceGroup/{group.name}": group for group in spec.groups}
    if isinstance(spec, Spec | GkeSpec):
        documents[f"{type(spec.cluster).__name__}/{spec.name}"] = spec.cluster
    wanted = {"rolling_update", "deletion_protection"}
    return {key: one.model_dump(by_alias=True, include=wanted) for key, one in documents.items()}
