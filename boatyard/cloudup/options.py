"""The options of one run, which are the flags of `update cluster`."""

import threading
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from boatyard.clouds.storage import Storage
from boatyard.cloudup.hold import Hold
from boatyard.tasks.lifecycle import Lifecycles

LISTS = ("allow_data_loss", "allow_change", "adopt", "fail_on")
SWITCHES = ("allow_group_deletion", "take_from_terraform", "refresh_images")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The flags of `update cluster`. `lifecycles` holds `--phase` and `--lifecycle-overrides`."""

    lifecycles: Lifecycles = field(default_factory=Lifecycles)
    allow_data_loss: Collection[str] = ()
    """Keys of resources that hold data and may be replaced or deleted."""
    allow_group_deletion: bool = False
    allow_change: Collection[str] = ()
    """Fields of the spec whose guards are lifted."""
    adopt: Collection[str] = ()
    """Keys of resources that take no mark and that the ledger is to list as ours."""
    take_from_terraform: bool = False
    refresh_images: bool = False
    fail_on: Collection[str] = ()
    """Codes of risks and warnings, or `warning`, `delete` and `replace`, that refuse a plan."""
    lock_timeout: float = 0
    """How many seconds to wait for a lock that someone else holds."""
    doing: str = "boatyard's Python API"
    """What the lock tells others that its holder is doing."""
    stop: threading.Event = field(default_factory=threading.Event)
    """Once this is set, running calls finish and no other starts."""
    hold: Collection[Hold] = ()
    """Fields to leave as they are, because updating them has had no lasting effect."""
    store_folder: Storage | None = None
    """The cluster's folder in the state store, which serves when it has no `configBase`."""

    def __post_init__(self) -> None:
        for name in LISTS:
            # A text is a collection too, but of letters, and `in` would match any part of it.
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, (value,))

    def added_to(self, own: "Options") -> Self:
        """Return these options, with all that a plan's `own` options select, allow and refuse."""
        both: dict[str, Any] = {
            name: tuple(dict.fromkeys([*getattr(own, name), *getattr(self, name)]))
            for name in LISTS
        }
        both |= {name: getattr(own, name) or getattr(self, name) for name in SWITCHES}
        lifecycles = own.lifecycles if self.lifecycles == Lifecycles() else self.lifecycles
        lock_timeout = self.lock_timeout or own.lock_timeout
        return replace(self, lifecycles=lifecycles, lock_timeout=lock_timeout, **both)


@dataclass(frozen=True)
class Request:
    """What a plan is asked to do. The same request is planned again before it is applied."""

    goal: Literal["update", "delete", "delete-group", "hand-over"]
    options: Options
    group: str = ""
    delete_volumes: bool = False
