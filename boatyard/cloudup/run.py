"""One run on one cluster: a plan, and all that is needed to apply it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from boatyard.clouds.storage import Storage, open_storage
from boatyard.cloudup import bookkeeping
from boatyard.cloudup.apply import Executor, Observer, Outcome
from boatyard.cloudup.discover import Discovery
from boatyard.cloudup.ledger import Ledger
from boatyard.cloudup.options import Options
from boatyard.cloudup.plan import Change, Plan
from boatyard.cloudup.planner import PlanError
from boatyard.cloudup.schedule import Schedule
from boatyard.errors import BoatyardError
from boatyard.spec.spec import BaseSpec
from boatyard.state.spec_update import SpecUpdate
from boatyard.tasks.graph import TaskGraph
from boatyard.tasks.traits import Prepares


@dataclass(frozen=True, kw_only=True)
class Run:
    spec: BaseSpec
    graph: TaskGraph
    options: Options
    place: dict[str, str]
    """The account or project and the region that the run is aimed at, as the ledger keeps them."""
    plan: Plan
    schedule: Schedule
    discovery: Discovery
    home: Storage
    """boatyard's folder under `configBase`."""
    existing_keys: set[str]
    spec_update: SpecUpdate | None = None
    refusal: BoatyardError | None = None
    """An error to raise in place of showing the plan."""
    before_apply: Callable[[], object] = lambda: None
    note_applied: Callable[[Collection[Change]], object] = lambda _: None
    """Told which changes were made, before the ledger is stored."""
    after_success: Callable[[], object] = lambda: None
    last_files: Sequence[str] | None = None
    """If the run ends the cluster, the files to delete once all else is gone."""

    @property
    def cloud(self) -> Any:
        return self.discovery.cloud

    @property
    def ledger(self) -> Ledger:
        return self.discovery.ledger

    @property
    def writes(self) -> bool:
        """Whether an apply has anything to do, if only in the ledger."""
        return bool(self.plan.changes) or self.ledger.is_changed

    def check_guards(self) -> None:
        if self.plan.guards:
            raise PlanError(self.plan.guards)

    def prepare(self) -> None:
        for change in self.plan.changes:
            if change.makes and isinstance(change.desired, Prepares):
                change.desired.prepare()

    def apply(self, observe: Observer, may_write: Callable[[], bool]) -> Outcome:
        """Make the plan's changes. The caller must hold the cluster's lock."""
        self.check_guards()
        if any(change.desired for change in self.plan.changes):
            self.ledger.place = {**self.place, "cluster": self.spec.name}
        new_keys = bookkeeping.note_intentions(self.ledger, self.plan.changes, self.options.adopt)
        self.ledger.write(self.home)
        outcome = Executor(self.discovery, observe, self.options.stop).run(self.schedule)
        if may_write():
            bookkeeping.note_results(self.ledger, self.graph, outcome, new_keys)
            self.note_applied(outcome.done)
            self.ledger.write(self.home)
        return outcome

    def forget_cluster(self) -> None:
        """Remove the records of a cluster that is wholly deleted, which frees its name."""
        self.ledger.place, self.ledger.terraform_kinds, self.ledger.applied = {}, [], {}
        for path in self.last_files or ():
            if self.home.read(path):
                self.home.delete(path)
        self.ledger.write(self.home)

    def amended(self, **parts: Any) -> Self:
        """Return the same run, with more guards, warnings or notes in its plan."""
        return replace(self, plan=self.plan.amended(**parts))


def home_of(spec: BaseSpec, options: Options) -> Storage:
    """Return the folder that holds the cluster's lock, ledger, keys and boot files."""
    if not spec.config_base and options.store_folder:
        # With the project, a store bucket that is missing can be made.
        return open_storage(options.store_folder.url, region=spec.region, project=spec.project)
    base = open_storage(spec.config_base, region=spec.region, project=spec.project)
    return base.child("boatyard")
