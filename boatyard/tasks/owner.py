"""Whose a resource is."""

import hashlib
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Owner:
    cluster: str
    id: str

    @classmethod
    def derive(cls, cluster: str, *place: str) -> Self:
        """The id stands on users' resources, so the way it is computed can never change."""
        digest = hashlib.sha256("\n".join((cluster, *place)).encode()).hexdigest()
        return cls(cluster, digest[:16])
