"""The stored form of a spec, and the copies of its earlier revisions.

A revision is copied just before it is replaced. So a copy only ever holds what was once the spec,
and a crash or a lost race between the two writes leaves a spare copy of the current revision.

The first line gives the format and the revision's number, time and author. Earlier revisions are
`revisions/N.yaml`. Putting an old `spec.yaml` back by hand rewinds the history, and later writes
reuse the numbers that follow it. Release 0.1 wrote no last line, so a truncation of a spec that it
stored goes unnoticed.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from boatyard.clouds.storage import Conflict, Storage, Stored
from boatyard.errors import BoatyardError
from boatyard.spec.yaml.source import Source
from boatyard.state.formats import check_format
from boatyard.state.holder import Holder

FORMAT = 1
SPEC = "spec.yaml"
DAMAGED = "revisions/damaged.yaml"
FIRST_LINE = f"# boatyard state format {FORMAT}"
HEADER = re.compile(
    r"# boatyard state format (\d{1,9})(?:, revision (\d{1,9}), (\S+), (\S+))?(?:[, ].*)?\r?\n"
)
# The first line announces the last, so that a spec that is cut off anywhere is noticed.
LAST_LINE = "# end of boatyard state"
ANNOUNCEMENT = f" (ends with '{LAST_LINE}')"
_COPY = re.compile(r"revisions/([1-9]\d*)\.yaml")


class Damaged(BoatyardError):
    """A stored spec that is empty, cut off or not text."""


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
            raise Damaged(f"{place} is not UTF-8 text.") from error
        if not text.strip():
            raise Damaged(f"{place} is empty.")
        header = HEADER.match(text)
        if header is None:
            raise Damaged(f"{place}:1:1: the first line must be '{FIRST_LINE}'. Put it back.")
        check_format(place, int(header[1]), FORMAT)
        rest = text[header.end() :]
        documents = without_last_line(rest)
        if ANNOUNCEMENT in header[0] and documents == rest:
            raise Damaged(f"{place} has been cut off: it lacks its last line, '{LAST_LINE}'.")
        source = Source(place, f"{FIRST_LINE}\n{documents}")
        return cls(int(header[2] or 1), header[3], header[4], source)


def encoded(number: int, documents: str) -> bytes:
    """A new revision, by this user, now."""
    me = Holder.this_process()
    author = re.sub(r"[^\w@.-]", "_", f"{me.user}@{me.host}")
    time = f"{datetime.now(UTC):%FT%TZ}"
    header = f"{FIRST_LINE}, revision {number}, {time}, {author}{ANNOUNCEMENT}"
    return f"{header}\n{documents}{LAST_LINE}\n".encode()


def without_last_line(documents: str) -> str:
    """It need not be the last, since a person may have added a document after it."""
    return re.sub(f"(?m)^{LAST_LINE}(\r?\n|\\Z)", "", documents)


def keep_damaged(folder: Storage, damaged: Stored) -> int:
    """Put a damaged spec aside, where no command reads it. Gives the number that it had."""
    found = folder.read(DAMAGED)
    folder.write(DAMAGED, damaged.data, replacing=found.version if found else None)
    return max(copied_numbers(folder), default=0) + 1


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
    for each in folder.list("revisions/"):
        if each.path == DAMAGED or _COPY.fullmatch(each.path):
            folder.delete(each.path)


def _path(number: int) -> str:
    return f"revisions/{number}.yaml"
