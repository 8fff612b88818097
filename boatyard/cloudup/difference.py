"""The plan between two specs: the ordinary planner, shown a cloud that is just as the old says.

That cloud has every group at its least size, and no size or version that the real one has raised.
A new name for the same image or zone is a change, and so is setting a field that the old spec left
to the cloud. A replacement that running instances would stop is a guard, not an error.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from boatyard.cloudup.discover import Discovery
from boatyard.cloudup.inventory import Inventory
from boatyard.cloudup.ledger import Ledger
from boatyard.cloudup.plan import Action, Change, Plan
from boatyard.cloudup.planner import PlanError, Planner
from boatyard.cloudup.platform import Platform
from boatyard.cloudup.review import guards
from boatyard.cloudup.review.risks import risks_of
from boatyard.cloudup.schedule import Schedule
from boatyard.errors import CodedWarning
from boatyard.spec.spec import BaseSpec
from boatyard.tasks import values
from boatyard.tasks.compare import entries_of
from boatyard.tasks.fleet import RunsMachines
from boatyard.tasks.graph import TaskGraph, readable
from boatyard.tasks.task import Found, Result, Task
from boatyard.tasks.traits import CreatesFirst


@dataclass(frozen=True, eq=False, kw_only=True)
class _Assumed(Found[Task]):
    """What a task would have made. A value that the cloud chooses reads `<id of KEY>`."""

    written: Task
    """The task with its references still open."""

    def attribute(self, name: str) -> str:
        return _stand_in(self.written, name)


def _stand_in(task: Task, attribute: str) -> str:
    return str(readable(task.known().get(attribute) or task.ref(attribute)))


class _AssumedCloud(Discovery):
    """A cloud that holds all of the old graph, and whatever the new one shares or looks up."""

    def __init__(self, old: TaskGraph, new: TaskGraph) -> None:
        ledger = Ledger()
        super().__init__(None, new, _done(ledger), "")
        resources = {node.task.key: _assumed(node.task, old) for node in old}
        resources |= {node.task.key: _assumed(node.task, new) for node in new if node.task.shared}
        inventory = Inventory(resources.values(), old.owner, ledger)
        self._by_kind: dict[type[Task], dict[str, list[Found[Any]]]] = {}
        for found in resources.values():
            ledger.entries[inventory.key(found)] = entries_of(found.task)
            ledger.made_with[inventory.key(found)] = {}
            if not found.task.marked:
                ledger.made[inventory.key(found)] = {}
            self._by_kind.setdefault(type(found.task), {})[found.task.key] = [found]

    def start(self, kind: type[Task]) -> Future[dict[str, list[Found[Any]]]]:
        return _done(self._by_kind.get(kind, {}))


def _assumed(task: Task, graph: TaskGraph) -> _Assumed:
    filled = task.resolved(lambda ref: _stand_in(graph[ref.key].task, ref.attribute))
    owner = None if task.shared else graph.owner.id
    size = task.least_size if isinstance(task, RunsMachines) else 0
    return _Assumed(filled, _stand_in(task, "id"), owner, instances=size, written=task)


def _done(value: Result) -> Future[Result]:
    future: Future[Result] = Future()
    future.set_result(value)
    return future


def plan_offline(platform: Platform, old: TaskGraph, spec: BaseSpec, new: TaskGraph) -> Plan:
    """Plan the spec's graph `new` against a cloud that holds `old`, which may be empty."""
    planner = Planner(new, platform.kinds, _AssumedCloud(old, new), unpin=False)
    changes = _without_guesses(planner.changes(), new)
    return Plan(
        owner=new.owner,
        changes=tuple(changes),
        warnings=(*spec.warnings, *planner.warnings, *_doubts(changes)),
        guards=(
            *_stopped_by_instances(changes, new, planner.inventory_with_users(changes)),
            *guards.data_guards(changes, ()),
            *guards.group_guards(spec, new, changes, planner.inventory),
        ),
        risks=risks_of(changes, is_new_cluster=not old),
    )


def offline_json(plan: Plan) -> dict[str, Any]:
    """Return the plan's JSON without the ids that only the cloud knows."""
    result = plan.to_json()
    for change in result["changes"]:
        if change.get("id", "").startswith("<id of "):
            del change["id"]
    return result


def _without_guesses(changes: Sequence[Change], graph: TaskGraph) -> list[Change]:
    """Show as unknown each name that was computed from stand-ins, since the real one differs."""
    guessed = {
        value: graph[change.key].task.ref(name)
        for change in changes
        if change.desired and issubclass(change.kind, CreatesFirst)
        for name, value in change.desired.known().items()
        if name not in graph[change.key].task.known()
    }

    def opened(value: Any) -> Any:
        return values.plain(values.map_texts(value, lambda text: guessed.get(text, text)))

    result = []
    for change in changes:
        fields = tuple(dataclasses.replace(d, after=opened(d.after)) for d in change.differences)
        key = change.key
        if isinstance(change.found, _Assumed) and change.found.written.key not in graph:
            key = change.found.written.key
        result.append(dataclasses.replace(change, key=key, differences=fields))
    return result


def _stopped_by_instances(
    changes: Sequence[Change], graph: TaskGraph, inventory: Inventory
) -> list[str]:
    """Return the errors that a preview would give if instances run, which `diff` cannot know."""
    try:
        Schedule(changes, graph, inventory)
    except PlanError as error:
        return error.problems
    return guards.pruned_in_use(changes, graph, inventory)


def _doubts(changes: Sequence[Change]) -> Iterator[str]:
    for change in changes:
        if change.action is Action.REPLACE and change.found:
            for one in change.differences:
                if one.forces_replacement and getattr(change.found.task, one.field) is None:
                    yield CodedWarning(
                        "may-not-replace",
                        f"{change.key}: the old spec leaves {one.path} to the cloud. If that "
                        "already has the new value, this field replaces nothing.",
                    )
