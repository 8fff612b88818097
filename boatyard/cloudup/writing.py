"""Making a plan and applying it under the cluster's lock."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from boatyard.clouds.settings import settle_time
from boatyard.clouds.storage import Conflict, Storage
from boatyard.cloudup.apply import Observer, Outcome
from boatyard.cloudup.options import Options
from boatyard.cloudup.plan import Plan
from boatyard.cloudup.progress import Applying, Notice, Planned, Progress, StepProgress
from boatyard.cloudup.run import Run
from boatyard.cloudup.schedule import Step
from boatyard.errors import BoatyardError, CodedWarning
from boatyard.state.lock import Lease, LockState, wait_until_free
from boatyard.wording import capped, count, printable

MOST_BLOCKED_SHOWN = 20


@dataclass(frozen=True)
class Result:
    """A plan, and what became of its changes."""

    plan: Plan
    outcome: Outcome

    @property
    def warnings(self) -> list[str]:
        """One for each change that was denied, where its lifecycle allows that."""
        return [
            CodedWarning("access-denied", f"{one['key']} is left as it is: {one['error']}")
            for one in self.outcome.to_json()["denied"]
        ]

    def to_json(self) -> dict[str, Any]:
        plan = self.plan.amended(warnings=self.warnings)
        return {**plan.to_json(), "result": self.outcome.to_json()}


class ApplyError(BoatyardError):
    """An apply failed or was stopped. Its `result` says which changes were made."""

    def __init__(self, result: Result, *, lost_the_lock: bool) -> None:
        self.result, self.lost_the_lock = result, lost_the_lock
        report = result.outcome.to_json()
        why = f"{count(len(report['failed']), 'change')} failed" if report["failed"] else "stopped"
        why = "stopped, because the lock was lost" if lost_the_lock else why
        lines = [f"{why}. Changes made: {len(report['done'])}."]
        lines += [printable(f"  {one['key']}: {one['error']}") for one in report["failed"]]
        if report["blocked"]:
            lines.append("Left to do:")
            lines += [f"  {key}" for key in capped(report["blocked"], MOST_BLOCKED_SHOWN)]
        super().__init__("\n".join([*lines, "Run the command again to go on from here."]))


def carry_out(
    make_plan: Callable[[], Run], home: Storage, options: Options, progress: Progress
) -> Result:
    """Plan, lock and apply. Every change to a cloud's resources goes through here."""

    def observe(step: Step, state: str) -> None:
        assert step.change
        verb = "delete" if step.deletes else "create" if step.change.makes else "update"
        progress(StepProgress(step.change.key, verb, state))

    def tell(text: str) -> None:
        progress(Notice(text))

    with Writer(home, options.doing, options.lock_timeout, tell, options.stop) as writer:
        run = writer.plan(make_plan)
        if run.refusal:
            raise run.refusal
        progress(Planned(run.plan))
        run.check_guards()
        progress(Applying(run.plan, sum(step.change is not None for step in run.schedule.order)))
        run.before_apply()
        result = Result(run.plan, writer.apply(run, observe))
        if writer.lost_the_lock or not result.outcome.succeeded:
            raise ApplyError(result, lost_the_lock=writer.lost_the_lock)
        if run.last_files is not None:
            writer.forget_cluster(run)
        run.after_success()
    return result


@dataclass
class Writer:
    """Holds the cluster's lock from `plan` to the end of its `with` block."""

    home: Storage
    doing: str
    lock_timeout: float = 0
    tell: Callable[[str], None] = lambda _: None
    stop: threading.Event = field(default_factory=threading.Event)
    _lease: Lease | None = None
    _made: list[str] = field(default_factory=list)
    _cluster_is_gone: bool = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_class: type[BaseException] | None, *_: object) -> None:
        self._free_lock(for_good=self._cluster_is_gone and error_class is None)

    def plan(self, make_plan: Callable[[], Run]) -> Run:
        """Make a plan that no other run can have outdated, and lock if it has anything to write."""
        deadline = time.monotonic() + self.lock_timeout
        while True:
            seen = wait_until_free(self.home, deadline, self.tell, self.stop)
            try:
                return (
                    self._after_crash(seen, make_plan)
                    if seen.holder
                    else self._plan(seen, make_plan)
                )
            except Conflict:
                continue

    def _plan(self, seen: LockState, make_plan: Callable[[], Run]) -> Run:
        started = time.time()
        run = make_plan()
        settled_at = min(seen.until, started) + settle_time()
        if started < settled_at and not run.existing_keys.issuperset(seen.made):
            # The last run has only just made these. Taking them for missing would make more.
            self.stop.wait(settled_at - time.time())
            run = make_plan()
        self._made = [key for key in seen.made if started < settled_at]
        if run.writes and not (run.plan.guards or run.refusal):
            run.prepare()
            if seen.version is None:
                self.home.create()
            self._take(seen)
        return run

    def _after_crash(self, seen: LockState, make_plan: Callable[[], Run]) -> Run:
        self._take(seen)
        self.tell(f"Took over the lock from {seen.holder}, whose run did not finish.")
        # Its last calls may have made things that the cloud does not list yet.
        self.stop.wait(settle_time())
        return make_plan()

    def _take(self, seen: LockState) -> None:
        self._lease = Lease(self.home, seen, self.doing, on_loss=self.stop.set)

    def apply(self, run: Run, observe: Observer) -> Outcome:
        if not run.writes:
            return Outcome()
        run.check_guards()
        lease = self._lease
        assert lease
        self._made += [change.ledger_key for change in run.plan.changes if change.makes]
        return run.apply(observe, may_write=lambda: not lease.is_lost)

    @property
    def lost_the_lock(self) -> bool:
        return self._lease is not None and self._lease.is_lost

    def forget_cluster(self, run: Run) -> None:
        """Remove a deleted cluster's records, and its lock too if the block ends well."""
        run.forget_cluster()
        self._cluster_is_gone = True

    def _free_lock(self, *, for_good: bool) -> None:
        try:
            if self._lease:
                self._lease.release(self._made, for_good=for_good)
            elif for_good:
                self._remove_free_lock()
        except BoatyardError as error:
            self.tell(f"Could not free the lock, so it ends with its lease: {error}")

    def _remove_free_lock(self) -> None:
        seen = LockState.read(self.home)
        if seen.version and not seen.holder:
            Lease(self.home, seen, self.doing, on_loss=self.stop.set).release(for_good=True)
