"""A reviewed plan in a file, and what has changed since it was made.

Nothing is ever applied from the file. It only says whether a new plan is the same one.

The file is JSON with mode 0600: the members of `SavedPlan`, `format`, and a SHA-256 `checksum` that
finds damage. Of the spec it holds digests and the values that the preview shows, so a change of
comments or layout does not make it stale.
"""

import dataclasses
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from boatyard.clouds.storage.folder import FolderStorage
from boatyard.cloudup.options import Options
from boatyard.cloudup.plan import Plan
from boatyard.errors import BoatyardError
from boatyard.spec.spec import BaseSpec
from boatyard.tasks.graph import TaskNode
from boatyard.tasks.lifecycle import Lifecycle, Lifecycles, Phase
from boatyard.tasks.rules import SECRET
from boatyard.tasks.task import fields_of
from boatyard.tasks.values import spell
from boatyard.wording import capped, printable

FORMAT = 1
LONGEST_VALUE = 120
MOST_LINES_SHOWN = 40
STORED_SINCE = "someone has stored another revision of the spec, which this plan would erase"
OTHER_VERSION = "another version of boatyard, or of a plug-in, saved this plan"

Json = dict[str, Any]


class StalePlanError(BoatyardError):
    """A plan no longer holds. `changed` says what differs, under headings."""

    def __init__(self, changed: dict[str, list[str]], name: str = "the plan") -> None:
        self.changed = changed
        lines = [f"{name} no longer holds, and nothing was changed."]
        for heading, found in changed.items():
            lines.append(f"{heading}:")
            lines += (f"  {printable(line)}" for line in capped(found, MOST_LINES_SHOWN))
        super().__init__("\n".join([*lines, "Save a new plan with --save-plan, and review that."]))


class Flags(BaseModel):
    """The options that a saved plan keeps."""

    phase: Phase | None
    lifecycle_overrides: dict[str, Lifecycle]
    refresh_images: bool
    allow_data_loss: list[str]
    allow_group_deletion: bool
    allow_unsupported: bool
    adopt: list[str] = []
    take_from_terraform: bool = False
    allow_change: list[str] = []

    @classmethod
    def of(cls, options: Options, allow_unsupported: bool = False) -> Self:
        lifecycles = options.lifecycles
        return cls(
            phase=lifecycles.phase,
            lifecycle_overrides=dict(lifecycles.overrides),
            allow_unsupported=allow_unsupported,
            **{name: value for name, value in vars(options).items() if name in cls.model_fields},
        )

    def options(self) -> Options:
        others = self.model_dump(exclude={"phase", "lifecycle_overrides", "allow_unsupported"})
        return Options(lifecycles=Lifecycles(self.phase, self.lifecycle_overrides), **others)


class SpecSource(BaseModel):
    name: str
    store: str
    files: list[str]
    """Absolute paths, or `-`. With none, the spec was the stored one."""


class TaskPrint(BaseModel):
    fingerprint: str
    fields: dict[str, str]
    """A digest of each field but the secret ones, to name those that have changed."""

    @classmethod
    def of(cls, node: TaskNode) -> Self:
        names = (own.name for own in fields_of(type(node.task)) if not own.has(SECRET))
        fields = {name: _digest(spell(getattr(node.task, name)))[:8] for name in names}
        return cls(fingerprint=node.fingerprint, fields=fields)


class SavedPlan(BaseModel):
    """The file of `--save-plan`, which `Cluster.check` and `Cluster.apply` take."""

    plan: Json
    flags: Flags
    source: SpecSource
    place: dict[str, str]
    spec: str
    """A digest of its values, since `--yes` also stores those that no task holds."""
    tasks: dict[str, TaskPrint]
    ids: dict[str, str]
    """By the change's key, the resource that it updates, replaces or deletes."""
    stored: str | None = None
    """A digest of the stored spec that the files were to replace."""

    @classmethod
    def of(
        cls, plan: Plan, source: SpecSource | None = None, allow_unsupported: bool = False
    ) -> Self:
        if (basis := plan.basis) is None:
            raise BoatyardError("This plan was made without a cloud, so it cannot be applied.")
        return cls(
            plan=plan.to_json(),
            flags=Flags.of(basis.request.options, allow_unsupported),
            source=source or SpecSource(name=basis.spec.name, store="", files=[]),
            place=basis.place,
            spec=_spec_digest(basis.spec),
            tasks={node.task.key: TaskPrint.of(node) for node in basis.graph},
            ids={change.key: change.found.id for change in plan.changes if change.found},
            stored=_digest(basis.spec_update.before.source.text) if basis.spec_update else None,
        )

    def write(self, path: Path) -> None:
        if path.exists() and not path.is_file():
            raise BoatyardError(f"Cannot write {path}: it is not a file. Name one for the plan.")
        content = {"format": FORMAT, **self.model_dump(mode="json")}
        text = json.dumps({**content, "checksum": _digest(spell(content))}, indent=2) + "\n"
        path = path.resolve()
        folder = FolderStorage(path.parent)
        old = folder.read(path.name)
        folder.write(path.name, text.encode(), replacing=old.version if old else None)

    @classmethod
    def read(cls, path: str | Path) -> Self:
        try:
            content = json.loads(Path(path).read_bytes())
            if content["format"] > FORMAT:
                raise BoatyardError(
                    f"{path} has plan format {content['format']}, and this boatyard reads format "
                    f"{FORMAT}. Upgrade boatyard."
                )
            if content.pop("checksum") != _digest(spell(content)):
                raise ValueError("wrong checksum")
            return cls.model_validate(content)
        except OSError as error:
            raise BoatyardError(
                f"cannot read {path}: {error.strerror}. Name a file that --save-plan wrote."
            ) from error
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise BoatyardError(
                f"{path} is damaged, or is not a saved plan. Make one with --save-plan."
            ) from error

    def changed_since(self, plan: Plan) -> dict[str, list[str]]:
        """Say, under headings, how a new plan differs from this one. Empty if it does not."""
        now = self.of(plan)
        spec = list(_task_differences(self.tasks, now.tasks))
        is_of_other_version = bool(spec) and _have_other_fields(self.tasks, now.tasks)
        if not spec and self.spec != now.spec:
            spec = ["a value has changed that no resource holds"]
        update = plan.basis and plan.basis.spec_update
        overwrites = update and update.overwrites
        is_newer = overwrites and self.stored not in (None, now.stored)
        sections = {
            "In boatyard": [OTHER_VERSION] if is_of_other_version else [],
            "In the state store": [STORED_SINCE] if is_newer else [],
            "In where the cluster lives": list(_place_differences(self, now)),
            "In the spec": spec,
            "In the plan" if spec else "In the cloud": list(_plan_differences(self, now)),
        }
        return {heading: lines for heading, lines in sections.items() if lines}


def _place_differences(old: SavedPlan, new: SavedPlan) -> Iterator[str]:
    was, now = ({**each.place, "owner id": each.plan["owner"]} for each in (old, new))
    for what, value in was.items():
        if now.get(what) != value:
            yield f"the {what} was {value}, and is now {now.get(what)}"


def _have_other_fields(old: dict[str, TaskPrint], new: dict[str, TaskPrint]) -> bool:
    return any(old[key].fields.keys() != new[key].fields.keys() for key in old.keys() & new.keys())


def _task_differences(old: dict[str, TaskPrint], new: dict[str, TaskPrint]) -> Iterator[str]:
    for key in sorted(old.keys() | new.keys()):
        if key not in old or key not in new:
            yield f"{key}: {'added' if key in new else 'removed'}"
        elif old[key].fingerprint != new[key].fingerprint:
            was, now = old[key].fields, new[key].fields
            # Another version can have hundreds of other fields, which the user has not changed.
            names = [name for name in now if name in was and was[name] != now[name]]
            unnamed = "something" if was.keys() == now.keys() else "its list of fields"
            yield f"{key}: {', '.join(names) or unnamed} changed"


def _plan_differences(old: SavedPlan, new: SavedPlan) -> Iterator[str]:
    was, now = ({c["key"]: c for c in each.plan["changes"]} for each in (old, new))
    for key in sorted(was.keys() | now.keys()):
        if key not in now:
            yield f"{key}: there is no longer a need to {was[key]['action']} it"
        elif key not in was:
            paths = ", ".join(field["path"] for field in now[key]["fields"])
            detail = f" ({paths})" if now[key]["action"] in ("update", "replace") else ""
            yield f"{key}: the plan would now also {now[key]['action']} it{detail}"
        elif was[key]["action"] != now[key]["action"]:
            yield f"{key}: the plan would now {now[key]['action']} it, not {was[key]['action']} it"
        elif old.ids.get(key) != new.ids.get(key):
            yield f"{key}: it was {old.ids.get(key)}, and is now {new.ids.get(key)}"
        elif was[key] != now[key]:
            details = list(_field_differences(was[key], now[key])) or ["the change is another"]
            yield from (f"{key}: {detail}" for detail in details)
    yield from (note for note in new.plan.get("notes", ()) if note not in old.plan.get("notes", ()))


def _field_differences(old: Json, new: Json) -> Iterator[str]:
    was, now = ({field["path"]: field for field in each["fields"]} for each in (old, new))
    for path in sorted(was.keys() | now.keys()):
        if was.get(path) != now.get(path):
            yield f"{path}: reviewed as {_shown(was.get(path))}, now {_shown(now.get(path))}"


def _shown(field: Json | None) -> str:
    if field is None:
        return "unchanged"
    texts = (
        "(none)" if field[side] is None else spell(field[side]) for side in ("before", "after")
    )
    return " -> ".join(
        text if len(text) <= LONGEST_VALUE else f"(a long value, {_digest(text)[:8]})"
        for text in texts
    )


def _spec_digest(spec: BaseSpec) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, BaseModel):
            return {name: getattr(value, name) for name in type(value).model_fields}
        return sorted(value) if isinstance(value, set | frozenset) else str(value)

    parts = {own.name: getattr(spec, own.name) for own in dataclasses.fields(spec)}
    del parts["warnings"]  # They name lines.
    parts.pop("keyset_steps", None)  # They are the bucket's, and the tasks show them.
    return _digest(json.dumps(parts, sort_keys=True, default=plain))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
