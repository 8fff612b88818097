"""The list of things that we made and could not mark.

It never says what exists. It only says whether something that was found may be changed or
removed, so losing it stops the pruning of those things. It also says where the cluster lives.
"""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from boatyard.clouds.storage import Storage
from boatyard.state.formats import stored_json

FORMAT = 1
PATH = "ledger.json"
IF_DAMAGED = (
    "Restore an earlier version of it, or delete it: then what it listed is left in place when it "
    "leaves the spec."
)


@dataclass
class Ledger:
    made: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The `KEY` fields of each unmarked resource, by its key."""
    entries: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """By key and field, the entries that we wrote to a `SUBSET` field, such as tags."""
    place: dict[str, str] = field(default_factory=dict)
    """The cluster's name, and the account or project and the region in which it was built."""
    version: str | None = field(default=None, compare=False)
    _stored: bytes = field(default=b"", compare=False, repr=False)

    @classmethod
    def read(cls, home: Storage) -> Self:
        stored = home.read(PATH)
        if stored is None:
            return cls()
        with stored_json(
            f"{home.url}/{PATH}", stored.data, FORMAT, if_damaged=IF_DAMAGED
        ) as content:
            made, entries = dict(content["made"]), dict(content["entries"])
            return cls(made, entries, dict(content.get("place", {})), stored.version, stored.data)

    def write(self, home: Storage) -> None:
        """Store it if it has changed. An empty one is no object at all."""
        content = {"format": FORMAT, "made": self.made, "entries": self.entries}
        if self.place:
            content["place"] = self.place
        is_empty = not (self.made or self.entries or self.place)
        data = b"" if is_empty else json.dumps(content, sort_keys=True).encode()
        if data == self._stored:
            return
        if data:
            self.version = home.write(PATH, data, replacing=self.version)
        else:
            home.delete(PATH, version=self.version)
            self.version = None
        self._stored = data

    def forget(self, key: str) -> None:
        self.made.pop(key, None)
        self.entries.pop(key, None)
