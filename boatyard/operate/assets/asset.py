"""`Asset` and `AssetList`, the values that `get assets` prints."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from boatyard.node.downloads import Download


@dataclass(frozen=True)
class Asset:
    """A file, chart, image or package that the machines download."""

    kind: Literal["file", "chart", "image", "package"]
    source: str
    location: str
    """Where nodes fetch it."""
    download: Download | None = field(default=None, compare=False, repr=False)
    """For a file, what its checksum is found by."""
    release: dict[str, Any] | None = field(default=None, compare=False, repr=False)
    """For a chart, the HelmRelease that installs it."""


@dataclass(frozen=True)
class AssetList:
    """The result of `get assets`."""

    cluster: str
    assets: Sequence[Asset]
    missing: Sequence[str]
    """A sentence for each thing that the cluster downloads and that could not be listed."""
    copied: Sequence[Asset] | None = None
    """After a copy, the assets that were not in their mirror yet."""

    @property
    def complete(self) -> bool:
        return not self.missing

    def to_json(self) -> dict[str, Any]:
        copied = {} if self.copied is None else {"copied": [one.location for one in self.copied]}
        return {
            "format": 1,
            "cluster": self.cluster,
            "complete": self.complete,
            "missing": list(self.missing),
            "assets": [
                {"kind": one.kind, "source": one.source, "location": one.location}
                for one in self.assets
            ],
            **copied,
        }
