"""The values that a task's fields hold, and the references inside them.

A value is a scalar, or a tuple, mapping or frozen dataclass of values. A reference is a piece of
text, so that it can stand alone or inside a longer text such as a policy. It is fenced by
noncharacters, which Unicode keeps for a program's own use and which a spec may not contain.
"""

import dataclasses
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

OPEN, DOT, CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
REFERENCE = re.compile(f"{OPEN}([^{DOT}]*){DOT}([^{CLOSE}]*){CLOSE}")


class Ref(NamedTuple):
    """An attribute of another task's resource, such as its id or its ARN."""

    key: str
    attribute: str = "id"

    def __str__(self) -> str:
        return f"{OPEN}{self.key}{DOT}{self.attribute}{CLOSE}"


def texts(value: Any) -> Iterator[str]:
    """Every string in a value. The keys of a mapping are names, not values."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple | list):
        for item in value:
            yield from texts(item)
    elif isinstance(value, dict):
        for item in value.values():
            yield from texts(item)
    elif dataclasses.is_dataclass(value):
        yield from texts(_fields(value))


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, tuple | list):
        return tuple(map_texts(item, change) for item in value)
    if isinstance(value, dict):
        return {name: map_texts(item, change) for name, item in value.items()}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.replace(value, **map_texts(_fields(value), change))
    return value


def references(value: Any) -> set[Ref]:
    return {
        Ref(*found) for text in texts(value) if OPEN in text for found in REFERENCE.findall(text)
    }


def resolve(value: Any, look_up: Callable[[Ref], str | None]) -> Any:
    """The value with each reference filled in. One that `look_up` does not know stays."""

    def fill(match: re.Match[str]) -> str:
        known = look_up(Ref(match[1], match[2]))
        return match[0] if known is None else known

    return map_texts(value, lambda text: REFERENCE.sub(fill, text) if OPEN in text else text)


def plain(value: Any) -> Any:
    """The value as JSON holds it. A dataclass loses the fields that are `None`."""
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {name: plain(item) for name, item in value.items()}
    if dataclasses.is_dataclass(value):
        return {name: plain(item) for name, item in _fields(value).items() if item is not None}
    return value


def spell(value: Any) -> str:
    """One spelling for each value, to sort and hash by."""
    return json.dumps(plain(value), sort_keys=True, ensure_ascii=False, separators=(",", ":"))


def _fields(value: Any) -> dict[str, Any]:
    return {own.name: getattr(value, own.name) for own in dataclasses.fields(value)}
