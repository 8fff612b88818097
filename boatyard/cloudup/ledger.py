"""The list of things that we made and could not mark.

It never says what exists. It only says whether something that was found may be changed or
removed, so losing it stops the pruning of those things and nothing else.
"""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from boatyard.clouds.storage import Storage
from boatyard.errors import BoatyardError

FORMAT = 1
PATH = "ledger.json"


@dataclass
class Ledger:
    made: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The `KEY` fields of each unmarked resource, by its key."""
    entries: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """By key and field, the entries that we wrote to a `SUBSET` field, such as tags."""
    version: str | None = field(default=None, compare=False)
    _stored: bytes = field(default=b"", compare=False, repr=False)

    @classmethod
    def read(cls, home: Storage) -> Self:
        stored = home.read(PATH)
        if stored is None:
            return cls()
        try:
            content = json.loads(stored.data)
            if content["format"] > FORMAT:
                raise BoatyardError(
                    f"{home.url}/{PATH} has format {content['format']}, and this boatyard reads "
                    f"format {FORMAT}. Upgrade boatyard."
                )
            return cls(dict(content["made"]), dict(content["entries"]), stored.version, stored.data)
        except (ValueError, KeyError, TypeError) as error:
            raise BoatyardError(
                f"{home.url}/{PATH} is damaged ({error!r}). Restore an earlier version of it, or "
                "delete it: then what it listed is left in place when it leaves the spec."
            ) from error

    def write(self, home: Storage) -> None:
        """Store it if it has changed. An empty one is no object at all."""
        content = {"format": FORMAT, "made": self.made, "entries": self.entries}
        data = json.dumps(content, sort_keys=True).encode() if self.made or self.entries else b""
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
