"""Phases and lifecycles: what a run may do to each kind."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field


class Phase(enum.StrEnum):
    """The values of `--phase`."""

    NETWORK = "network"
    SECURITY = "security"
    CLUSTER = "cluster"


class Lifecycle(enum.StrEnum):
    """Whether a run writes a task's resource, only checks it, or ignores it."""

    SYNC = "Sync"
    IGNORE = "Ignore"
    WARN_IF_INSUFFICIENT_ACCESS = "WarnIfInsufficientAccess"
    EXISTS_AND_VALIDATES = "ExistsAndValidates"
    EXISTS_AND_WARN_IF_CHANGES = "ExistsAndWarnIfChanges"

    @property
    def writes(self) -> bool:
        return self in (Lifecycle.SYNC, Lifecycle.WARN_IF_INSUFFICIENT_ACCESS)


class Cause(enum.StrEnum):
    """The rule that had the last word on a lifecycle."""

    DEFAULT = "default"
    PHASE = "phase"
    OVERRIDE = "override"
    SHARED = "shared"


# For each `--phase`, the lifecycle of the other phases' kinds.
OTHER_PHASES = {
    Phase.NETWORK: {Phase.SECURITY: Lifecycle.IGNORE, Phase.CLUSTER: Lifecycle.IGNORE},
    Phase.SECURITY: {
        Phase.NETWORK: Lifecycle.EXISTS_AND_WARN_IF_CHANGES,
        Phase.CLUSTER: Lifecycle.IGNORE,
    },
    Phase.CLUSTER: {
        Phase.NETWORK: Lifecycle.EXISTS_AND_VALIDATES,
        Phase.SECURITY: Lifecycle.EXISTS_AND_VALIDATES,
    },
}


@dataclass(frozen=True)
class Lifecycles:
    """The user's `--phase` and `--lifecycle-overrides`, from which every lifecycle follows."""

    phase: Phase | None = None
    overrides: Mapping[str, Lifecycle] = field(default_factory=dict)

    def of(self, kind: str, phase: Phase, *, shared: bool = False) -> Lifecycle:
        return self.decide(kind, phase, shared=shared)[0]

    def decide(self, kind: str, phase: Phase, *, shared: bool = False) -> tuple[Lifecycle, Cause]:
        lifecycle, cause = Lifecycle.SYNC, Cause.DEFAULT
        if self.phase is not None and self.phase != phase:
            lifecycle, cause = OTHER_PHASES[self.phase][phase], Cause.PHASE
        if kind in self.overrides:
            lifecycle, cause = self.overrides[kind], Cause.OVERRIDE
        # No flag can make us write to what is not ours.
        if shared and lifecycle.writes:
            return Lifecycle.EXISTS_AND_VALIDATES, Cause.SHARED
        return lifecycle, cause
