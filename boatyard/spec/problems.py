"""The errors and warnings about a spec, collected so that one run reports them all."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from unicodedata import normalize

from boatyard.errors import BoatyardError, CodedWarning
from boatyard.spec.yaml.source import Position

CLOSE = 0.75
"""The cutoff for a field's name. It lets in two letters swapped in a word of four."""


@dataclass(frozen=True, order=True)
class Problem:
    position: Position
    message: str

    def __str__(self) -> str:
        # Messages quote the user's text, which must neither break the line nor drive a terminal.
        line = f"{self.position}: {self.message}"
        return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)

    def as_warning(self) -> CodedWarning:
        """Return this problem as a warning, with the message's own code if it has one."""
        return CodedWarning(getattr(self.message, "code", "spec-warning"), str(self))


class SpecError(BoatyardError):
    """The spec is not valid. `problems` has each error with its position."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems))
        super().__init__("\n".join(map(str, self.problems)))


class Unsupported(ValueError):
    """Raised by a field's validator for a value that kops takes and boatyard does not.

    With `--allow-unsupported` the field takes its default, or the entry leaves its list or map.
    Pass `ignorable=False` where that would build something that the user did not ask for.
    """

    def __init__(self, advice: str, *, ignorable: bool = True) -> None:
        super().__init__(advice)
        self.ignorable = ignorable


@dataclass
class Report:
    allow_unsupported: bool = False
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def error(self, position: Position, message: str) -> None:
        self.errors.append(Problem(position, message))

    def warn(self, position: Position, message: str) -> None:
        self.warnings.append(Problem(position, message))

    def unknown(self, position: Position, message: str) -> None:
        message = CodedWarning("ignored-field", message)
        (self.warn if self.allow_unsupported else self.error)(position, message)

    def obsolete(self, position: Position, message: str) -> None:
        self.warn(position, CodedWarning("obsolete-field", message))

    def unsupported(self, position: Position, message: str) -> None:
        if self.allow_unsupported:
            self.warn(position, CodedWarning("ignored-field", f"{message}; ignored"))
        else:
            self.error(position, f"{message}; remove it, or pass --allow-unsupported to ignore it")


def did_you_mean(word: str, names: Iterable[str], cutoff: float = 0.5) -> str:
    """A message's ending that offers the nearest of `names`, or nothing if none is near."""
    by_lower_case = {name.lower(): name for name in names}
    nearest = get_close_matches(normalize("NFKC", word).lower(), by_lower_case, n=1, cutoff=cutoff)
    return f"; did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
