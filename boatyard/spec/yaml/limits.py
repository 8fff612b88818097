"""How large and how deep a spec may be, and which characters it may not hold.

An alias counts as all that it stands for: it costs nothing to parse, but whatever walks the tree
walks its value again.

The limits hold for files, standard input, the store and `edit`. All the `-f` files of one command
count together.
"""

import re
from dataclasses import dataclass

from boatyard.errors import BoatyardError
from boatyard.spec.yaml.nodes import Position

MIB = 2**20
BYTES = 16 * MIB
DEPTH = 100
DOCUMENTS = 10_000
VALUES = 200_000
EXPANDED_TEXT = 64 * MIB
JSON_TEXT = MIB // 4

TOO_LARGE = f"the spec is too large: the limit is {BYTES // MIB} MiB. Is this the right file?"
TOO_DEEP = f"this is nested too deeply: the limit is {DEPTH} levels; flatten it"
TOO_MANY_DOCUMENTS = (
    f"too many documents: the limit is {DOCUMENTS:,}; give one cluster's documents at a time"
)
TOO_MANY_VALUES = (
    f"too many keys and values: the limit is {VALUES:,}, with each alias counted as all that it "
    "stands for; remove some"
)
TOO_MUCH_TEXT = (
    f"the aliases expand to too much text: the limit is {EXPANDED_TEXT // MIB} MiB; use fewer"
)

# No value may hold these. The task graph marks references inside a text with U+FDD0..U+FDEF.
FORBIDDEN_CHARACTER = re.compile("[\ufdd0-\ufdef\ud800-\udfff\0]")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"?|[][{}]', re.DOTALL)


class PastLimit(BoatyardError):
    """A text is too large or too deep to be read."""

    def __init__(self, file: str, line: int, column: int, cause: str) -> None:
        super().__init__(f"{file}:{line}:{column}: {cause}")
        self.line, self.column, self.cause = line, column, cause


@dataclass
class Budget:
    """How many documents, values and characters have been read so far."""

    documents: int = 0
    values: int = 0
    text: int = 0

    def spend(self, at: Position, *, documents: int = 0, values: int = 0, text: int = 0) -> None:
        """Count what was read at a position. Raises `PastLimit`."""
        self.documents += documents
        self.values += values
        self.text += text
        if self.values > VALUES:
            raise PastLimit(*at, TOO_MANY_VALUES)
        if self.text > EXPANDED_TEXT:
            raise PastLimit(*at, TOO_MUCH_TEXT)
        if self.documents > DOCUMENTS:
            raise PastLimit(*at, TOO_MANY_DOCUMENTS)


def check_size(file: str, data: bytes, room: int = BYTES) -> None:
    if len(data) > room:
        line, column = data.count(b"\n", 0, room) + 1, room - data.rfind(b"\n", 0, room)
        raise PastLimit(file, line, column, TOO_LARGE)


def check_json(text: str) -> None:
    """Raise `ValueError`, as a field's validator does, if JSON in a string is past a limit."""
    if len(text) > JSON_TEXT:
        raise ValueError(f"this JSON is too large: the limit is {JSON_TEXT:,} characters")
    depth = 0
    for token in _JSON_TOKEN.findall(text):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if depth > DEPTH:
            raise ValueError(TOO_DEEP)
