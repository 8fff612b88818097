"""The list of things that we made and could not mark.

It never says what exists. It only says whether something that was found may be changed or
removed, so losing it stops the pruning of those things. It also says where the cluster lives, and
whether Terraform manages it.
"""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import TypeAdapter

from boatyard.clouds.storage import Storage
from boatyard.state.formats import stored_json
from boatyard.tasks.rules import IMMUTABLE, KEY, UNCOMPARED
from boatyard.tasks.task import Task, fields_of
from boatyard.tasks.values import spell

FORMAT = 2
"""Format 1 has fewer members, and is read as it is. Release 0.1 refuses format 2, which keeps it
from dropping those members, deleting stored secrets and undoing a key rotation."""
PATH = "ledger.json"
IF_DAMAGED = (
    "Restore an earlier version of it, or delete it: then what it listed is left in place when it "
    "leaves the spec."
)
REQUIRED = ("made", "entries")


@dataclass
class Ledger:
    made: dict[str, dict[str, str | int]] = field(default_factory=dict)
    """The `KEY` fields of each unmarked resource, by its key."""
    entries: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """By key and field, the entries that we wrote to a `SUBSET` field, such as tags."""
    place: dict[str, str] = field(default_factory=dict)
    """The cluster's name, and the account or project and the region in which it was built."""
    version: str | None = field(default=None, compare=False)
    _stored: bytes = field(default=b"", compare=False, repr=False)
    contents: dict[str, dict[str, str]] = field(default_factory=dict)
    """By key and field, a digest of what we wrote to a resource that is not part of one of ours."""
    kept: dict[str, list[str]] = field(default_factory=dict)
    """By kind, the ids of resources that we made and that the spec has since named by id."""
    terraform_kinds: list[str] = field(default_factory=list)
    """The kinds that were handed over to Terraform."""
    applied: dict[str, str | bool | int | list[str] | None] = field(default_factory=dict)
    """The values that the spec's guarded fields had when they were last applied."""
    made_with: dict[str, dict[str, str]] = field(default_factory=dict)
    """By key and field, a digest of each immutable value that a GKE cluster or pool was given."""

    @classmethod
    def read(cls, home: Storage) -> Self:
        stored = home.read(PATH)
        if stored is None:
            return cls()
        with stored_json(
            f"{home.url}/{PATH}", stored.data, FORMAT, if_damaged=IF_DAMAGED
        ) as content:
            required = {name: content[name] for name in REQUIRED}
            ledger = TypeAdapter(cls).validate_python(content | required)
        ledger.version, ledger._stored = stored.version, ledger._data()
        return ledger

    def _data(self) -> bytes:
        """What is stored. An empty ledger is no object at all."""
        members: dict[str, Any] = {
            name: value for name, value in vars(self).items() if name not in ("version", "_stored")
        }
        if not any(members.values()):
            return b""
        content = {name: value for name, value in members.items() if value or name in REQUIRED}
        return json.dumps({"format": FORMAT, **content}, sort_keys=True).encode()

    @property
    def is_changed(self) -> bool:
        return self._data() != self._stored

    def write(self, home: Storage) -> None:
        """Store it if it has changed."""
        data = self._data()
        if data == self._stored:
            return
        if data:
            self.version = home.write(PATH, data, replacing=self.version)
        else:
            home.delete(PATH, version=self.version)
            self.version = None
        self._stored = data

    def forget(self, key: str) -> None:
        for member in (self.made, self.entries, self.contents, self.made_with):
            member.pop(key, None)

    def has_other_content(self, key: str, found: Task) -> bool:
        """Whether someone has changed or replaced the resource since we wrote it."""
        return not self.contents.get(key, {}).items() <= content_of(found).items()


def immutable_content_of(task: Task) -> dict[str, str]:
    immutable = {own.name for own in fields_of(type(task)) if own.has(IMMUTABLE)}
    immutable -= set(getattr(task, "status_fields", ()))
    return {name: digest for name, digest in content_of(task).items() if name in immutable}


def content_of(task: Task) -> dict[str, str]:
    """A digest of each field that the task manages, other than those in its key."""
    return {
        own.name: hashlib.sha256(spell(value).encode()).hexdigest()[:8]
        for own in fields_of(type(task))
        if not (own.has(KEY) or own.has(UNCOMPARED))
        if (value := getattr(task, own.name)) is not None
    }
