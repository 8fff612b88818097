"""A whole rolling update: planning it, and carrying it out under the cluster's lock."""

import contextlib
from dataclasses import dataclass, field
from typing import Any

from boatyard.clouds.errors import Stopped
from boatyard.cloudup.options import Options
from boatyard.cloudup.progress import Event, Notice, Progress
from boatyard.errors import BoatyardError
from boatyard.operate.roll.lock import locked
from boatyard.operate.roll.nodes import node_client
from boatyard.operate.roll.options import RollOptions as RollOptions
from boatyard.operate.roll.plan import FORMAT, GroupPlan, plan_roll, unapplied_warnings
from boatyard.operate.roll.refusals import refusals
from boatyard.operate.roll.replace import RollingUpdate
from boatyard.operate.roll.versions import older_kubelets
from boatyard.platforms.kubeadm.groups import RunningCluster
from boatyard.state.roll_journal import Journal


@dataclass
class RollReport:
    """Which instances are due to be replaced and, once a roll has begun, which have been."""

    cluster: str
    groups: list[GroupPlan]
    warnings: list[str]
    refusals: list[str] = field(default_factory=list)
    replaced: list[str] | None = None
    finished: bool = False

    @property
    def has_work(self) -> bool:
        return any(plan.due or plan.unfinished for plan in self.groups)

    def to_json(self) -> dict[str, Any]:
        result = {"replaced": self.replaced, "finished": self.finished}
        return {
            "format": FORMAT,
            "cluster": self.cluster,
            "groups": [plan.to_json() for plan in self.groups],
            "warnings": self.warnings,
            "refusals": self.refusals,
            **({} if self.replaced is None else {"result": result}),
        }


@dataclass(frozen=True)
class RollPlanned(Event):
    """The roll has been planned. The report is kept up to date, even if the roll then fails."""

    report: RollReport


def roll(
    running: RunningCluster, how: RollOptions, options: Options, progress: Progress, *, yes: bool
) -> RollReport:
    """Plan a rolling update and, with `yes`, carry it out."""

    def tell(text: str) -> None:
        progress(Notice(text))

    chosen = how.chosen(running)
    if not any(group.exists for group in chosen):
        raise BoatyardError("there is nothing to roll yet. Run `boatyard update cluster --yes`.")
    api = None if how.cloudonly else node_client(running, how.kubeconfig, options.stop)
    lock = locked(running.home, options.doing, options.lock_timeout, tell, options.stop)
    with lock if yes else contextlib.nullcontext():
        journal = Journal.read(running.home)
        older = older_kubelets(running, api) if api and how.older_kubelets else {}
        plans = plan_roll(running, chosen, journal, how.force, older)
        report = RollReport(running.spec.name, plans, unapplied_warnings(running.spec, options))
        try:
            report.refusals = refusals(running, api, plans) if report.has_work else []
        except BoatyardError as error:
            if yes:
                raise
            report.warnings.append(f"the cluster's versions were not checked: {error}")
        progress(RollPlanned(report))
        if not yes:
            return report
        if report.refusals:
            raise BoatyardError("\n".join(report.refusals))
        update = RollingUpdate(
            site=running,
            api=api,
            journal=journal,
            plans=plans,
            how=how,
            tell=tell,
            stop=options.stop,
        )
        report.replaced = update.replaced
        try:
            update.run()
        except Stopped:
            raise
        except BoatyardError as error:
            raise BoatyardError(
                f"{error}\nInstances replaced: {len(update.replaced)}. "
                "Run the command again to go on from here."
            ) from error
        report.finished = True
    return report
