"""The plan: a list of changes, as a value. All that is shown of it comes from its JSON."""

import dataclasses
import enum
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from boatyard.cloudup.discover import Discovery
from boatyard.cloudup.hold import Hold
from boatyard.cloudup.options import Request
from boatyard.cloudup.review.codes import code_of
from boatyard.spec.spec import BaseSpec
from boatyard.state.spec_update import SpecEdit, SpecUpdate
from boatyard.tasks import values
from boatyard.tasks.compare import Difference
from boatyard.tasks.graph import TaskGraph
from boatyard.tasks.lifecycle import Lifecycle
from boatyard.tasks.owner import Owner
from boatyard.tasks.task import Found, Task
from boatyard.tasks.traffic import GovernsTraffic

FORMAT = 1
UNKNOWN = "(known after apply)"


class Action(enum.StrEnum):
    """What a change does to its resource."""

    CREATE = "create"
    UPDATE = "update"
    REPLACE = "replace"
    DELETE = "delete"


@dataclass(frozen=True, kw_only=True, eq=False)
class Change:
    """One resource that a plan creates, updates, replaces or deletes."""

    action: Action
    kind: type[Task]
    key: str
    lifecycle: Lifecycle
    differences: tuple[Difference, ...]
    desired: Task | None = None
    """With every reference filled in that can be before the apply."""
    found: Found[Task] | None = None
    """What exists. For a creation, it is the original that stays beside the new resource."""
    ledger_key: str
    key_fields: dict[str, Any]
    """As the ledger keeps them."""

    @property
    def removes(self) -> bool:
        return self.action in (Action.REPLACE, Action.DELETE)

    @property
    def makes(self) -> bool:
        return self.action in (Action.CREATE, Action.REPLACE)

    def to_json(self) -> dict[str, Any]:
        result: dict[str, Any] = {
            "action": self.action.value,
            "kind": self.kind.kind(),
            "key": self.key,
            "lifecycle": self.lifecycle.value,
            "fields": [difference_json(difference) for difference in self.differences],
        }
        if self.found and self.removes:
            result["id"] = self.found.id
            if self.kind.holds_data:
                result["destroys_data"] = True
        return result


@dataclass(frozen=True)
class KeptResource:
    """A resource that outlives the cluster."""

    kind: str
    key: str
    id: str
    reason: str


@dataclass(frozen=True)
class Risk:
    """A change that a reviewer should look at. It stops nothing without `--fail-on`."""

    risk: Literal["opens-port", "widens-policy", "destroys-data"]
    """Its code."""
    key: str
    message: str


@dataclass(frozen=True)
class OutdatedGroup:
    """An instance group whose machines will be out of date."""

    group: str
    reasons: list[str]


@dataclass(frozen=True)
class Setting:
    """A value that Kubernetes or the instances will see differently."""

    name: str
    before: Any
    after: Any
    groups: tuple[str, ...] = ()
    """The instance groups that get it. An add-on's setting has none."""


@dataclass(frozen=True)
class PlanBasis:
    """What a plan was made from, which tells whether a later plan is the same one."""

    request: Request
    spec: BaseSpec
    graph: TaskGraph
    place: dict[str, str]
    spec_update: SpecUpdate | None
    discovery: Discovery


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The changes that would make the cloud match the spec, with their warnings and guards."""

    owner: Owner
    changes: tuple[Change, ...]
    """In the order of their phases and keys."""
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """What an apply would do beside the changes."""
    guards: tuple[str, ...] = ()
    """Why it will not be applied without another flag."""
    risks: tuple[Risk, ...] = ()
    rolls: tuple[OutdatedGroup, ...] = ()
    stays: tuple[KeptResource, ...] | None = None
    """What outlives a deletion or, in an update, what the cluster made and now lets go of."""
    spec_edits: tuple[SpecEdit, ...] | None = None
    """`None` unless the stored spec is overwritten. Empty if only comments or layout differ."""
    held: tuple[Hold, ...] = ()
    """Fields that differ and are left so. Each has a warning."""
    settings: tuple[Setting, ...] = ()
    explained: dict[str, list[str]] = field(default_factory=dict)
    """By a change's key, the paths of its fields that say no more than the settings do."""
    basis: PlanBasis | None = field(default=None, repr=False, compare=False)

    def amended(self, **parts: Iterable[str]) -> Self:
        """Return the same plan, with more guards, warnings or notes."""
        more: dict[str, Any] = {name: (*getattr(self, name), *new) for name, new in parts.items()}
        return dataclasses.replace(self, **more)

    @property
    def has_changes(self) -> bool:
        """Whether the plan changes the cloud, or a value in the stored spec."""
        return bool(self.changes or self.spec_edits)

    def to_json(self) -> dict[str, Any]:
        listed_if_empty = {"stays": self.stays, "spec_edits": self.spec_edits}
        actions = [change.action for change in self.changes]
        optional = {
            "notes": list(self.notes),
            "guards": list(self.guards),
            "risks": list(map(dataclasses.asdict, self.risks)),
            "rolls": list(map(dataclasses.asdict, self.rolls)),
            "warning_codes": list(map(code_of, self.warnings)),
            # These stand beside the changes, which a saved plan compares whole.
            "settings": values.plain([vars(setting) for setting in self.settings]),
            "explained": self.explained,
            "descriptions": dict(self._descriptions()),
        }
        return {
            "format": FORMAT,
            "cluster": self.owner.cluster,
            "owner": self.owner.id,
            "changes": [change.to_json() for change in self.changes],
            "warnings": list(self.warnings),
            "summary": {action.value: actions.count(action) for action in Action},
            **{
                name: [dataclasses.asdict(item) for item in items]
                for name, items in listed_if_empty.items()
                if items is not None
            },
            **{name: items for name, items in optional.items() if items},
        }

    def _descriptions(self) -> Iterator[tuple[str, str]]:
        for change in self.changes:
            task: object = change.desired or (change.found and change.found.task)
            if isinstance(task, GovernsTraffic):
                yield change.key, task.in_words(change.key, self.owner.cluster)


def difference_json(difference: Difference) -> dict[str, Any]:
    result = {"path": difference.path, "before": difference.before, "after": difference.after}
    if pending := values.references(difference.after):
        result["after"] = values.plain(values.resolve(difference.after, lambda _: UNKNOWN))
        result["known_after"] = sorted({ref.key for ref in pending})
    if difference.forces_replacement:
        result["forces_replacement"] = True
    return result
