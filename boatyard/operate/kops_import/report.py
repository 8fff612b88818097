"""What an import found, as a value."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Remark:
    document: str
    """Such as `InstanceGroup/nodes`. It is empty for what lies beside the spec in kops' store."""
    field: str
    message: str

    def __str__(self) -> str:
        place = " ".join(filter(None, (self.document, self.field)))
        return f"{place}: {self.message}" if place else self.message


@dataclass(frozen=True)
class KopsImport:
    """The report of `import cluster`, with the spec that it would store."""

    name: str
    source: str
    """The URL of kops' state store."""
    text: str
    """The spec as boatyard would store it."""
    carried: Mapping[str, Sequence[str]]
    """By document, the fields of its `spec` that nothing is said against."""
    differs: Sequence[Remark]
    refused: Sequence[Remark]
    not_done: Sequence[str]
    """What a user might expect of an import, and has to do."""

    def to_json(self) -> dict[str, Any]:
        return {
            "format": 1,
            "cluster": self.name,
            "source": self.source,
            "carried": {document: list(fields) for document, fields in self.carried.items()},
            "differs": list(map(asdict, self.differs)),
            "refused": list(map(asdict, self.refused)),
            "notDone": list(self.not_done),
        }
