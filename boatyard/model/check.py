"""The types of a platform's checks: one needs no cloud, and the other checks a plan.

To add a check, list it in its platform's module in `model/checks/`, and give its code a row in
`cloudup/review/codes.py`. An offline check is a function of the spec and its graph. A `PlanCheck`
declares its calls in `reads`, and their number must not grow with the number of groups.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Protocol

from boatyard.spec.findings import Finding
from boatyard.tasks.graph import TaskGraph
from boatyard.tasks.task import Found, Scope, Task

OfflineCheck = Callable[[Any, TaskGraph], Iterable[Finding]]
"""A function of the spec and its graph. It runs before a plan, and before Terraform is written."""


class PlannedChange(Protocol):
    """The parts of a plan's change that a check may read."""

    @property
    def desired(self) -> Task | None: ...

    @property
    def found(self) -> Found[Task] | None: ...

    @property
    def makes(self) -> bool: ...

    @property
    def removes(self) -> bool: ...


class PlanCheck:
    """A check that reads the cloud during discovery, and then reports findings on one plan."""

    subject: ClassVar[str]
    """What goes unchecked if `look_up` fails, such as "the zones"."""
    kinds: ClassVar[tuple[type[Task], ...]]
    """The check runs only when the run may write a task of one of these kinds."""
    reads: ClassVar[str] = ""
    """The cloud calls that the check makes, written as a kind's `reads` are."""

    def __init__(self, spec: Any, cloud: Any, scope: Scope) -> None:
        self.spec = spec
        self.cloud = cloud
        self.scope = scope

    def look_up(self) -> None:
        """Read what `findings` needs, in one round of calls."""

    def findings(self, changes: Sequence[PlannedChange]) -> Iterable[Finding]:
        raise NotImplementedError
