"""The stored form of a spec, and the copies of its earlier revisions.

A revision is copied just before it is replaced. So a copy only ever holds what was once the spec,
and a crash or a lost race between the two writes leaves a spare copy of the current revision.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from boatyard.clouds.storage import Conflict, Storage, Stored
from boatyard.errors import BoatyardError
from boatyard.spec.source import Source
from boatyard.state.formats import check_format
from boatyard.state.holder import Holder

FORMAT = 1
SPEC = "spec.yaml"
FIRST_LINE = f"# boatyard state format {FORMAT}"
HEADER = re.compile(
    r"# boatyard state format (\d{1,9})(?:, revision (\d{1,9}), (\S+), (\S+))?(?:[, ].*)?\r?\n"
)
_COPY = re.compile(r"revisions/([1-9]\d*)\.yaml")


@dataclass(frozen=True)
class Revision:
    number: int
    time: str | None
    author: str | None
    source: Source
    """Its first line has the format alone, so that equal specs have equal text."""

    @classmethod
    def decoded(cls, data: bytes, place: str) -> Self:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise BoatyardError(
                f"{place} is not UTF-8 text. Restore an earlier version."
            ) from error
        header = HEADER.match(text)
        if header is None:
            raise BoatyardError(f"{place}:1:1: the first line must be '{FIRST_LINE}'. Put it back.")
        check_format(place, int(header[1]), FORMAT)
        source = Source(place, f"{FIRST_LINE}\n{text[header.end() :]}")
        return cls(int(header[2] or 1), header[3], header[4], source)


def encoded(number: int, documents: str) -> bytes:
    """A new revision, by this user, now."""
    me = Holder.this_process()
    author = re.sub(r"[^\w@.-]", "_", f"{me.user}@{me.host}")
    time = f"{datetime.now(UTC):%FT%TZ}"
    return f"{FIRST_LINE}, revision {number}, {time}, {author}\n{documents}".encode()


def keep_copy(folder: Storage, number: int, current: Stored) -> None:
    path = _path(number)
    try:
        folder.write(path, current.data, replacing=None)
    except Conflict:
        found = folder.read(path)
        if found and found.data == current.data:
            return
        if folder.read(SPEC) != current:
            raise Conflict(f"{folder.url}/{SPEC}") from None
        # The spec still has this number, so the copy is left from an earlier cluster of the name.
        folder.write(path, current.data, replacing=found.version if found else None)


def read_copy(folder: Storage, number: int) -> Revision | None:
    stored = folder.read(_path(number))
    return Revision.decoded(stored.data, f"{folder.url}/{_path(number)}") if stored else None


def copied_numbers(folder: Storage) -> list[int]:
    paths = (each.path for each in folder.list("revisions/"))
    return sorted(int(match[1]) for path in paths if (match := _COPY.fullmatch(path)))


def remove_copies(folder: Storage) -> None:
    for number in copied_numbers(folder):
        folder.delete(_path(number))


def _path(number: int) -> str:
    return f"revisions/{number}.yaml"
