"""Replacing a cluster's machines, a few at a time, for as long as the cluster stays healthy.

Nodes that are due get the taint `boatyard.io/scheduled-for-update:PreferNoSchedule` first. Bastions
are not drained, and a drain leaves DaemonSets' pods and mirror pods. A group's last instances are
not replaced, which ends its surge. `state/roll_journal.py` records the surge and what `--force` has
left to do.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from boatyard.clouds.errors import Stopped
from boatyard.clouds.retry import sleep
from boatyard.errors import BoatyardError
from boatyard.operate.boots import boot_lines
from boatyard.operate.roll.nodes import NodeClient
from boatyard.operate.roll.options import RollOptions
from boatyard.operate.roll.plan import GroupPlan, staying
from boatyard.operate.roll.refusals import refusals
from boatyard.operate.validate import Health, check, control_plane_failures, wait_for_health
from boatyard.platforms.kubeadm.groups import CloudGroup, RunningCluster
from boatyard.state.roll_journal import Journal, Progress
from boatyard.tasks.fleet import Machine


@dataclass(kw_only=True)
class RollingUpdate:
    """Only with the cluster's lock."""

    site: RunningCluster
    api: NodeClient | None
    """`None` with `--cloudonly`."""
    journal: Journal
    plans: Sequence[GroupPlan]
    how: RollOptions
    tell: Callable[[str], None]
    stop: threading.Event
    replaced: list[str] = field(default_factory=list)
    _due: dict[CloudGroup, list[Machine]] = field(default_factory=dict)

    def run(self) -> None:
        plans = [plan for plan in self.plans if plan.due or plan.unfinished]
        for plan in plans:
            self._due[plan.group] = [m for m in staying(plan.fleet) if m.id in plan.due]
            progress = self.journal.groups.setdefault(plan.group.key, Progress())
            if self.how.force and progress.forced is None:
                progress.forced = list(plan.due)
        self.journal.write()
        if self.api and plans:
            machines = [machine for plan in plans for machine in staying(plan.fleet)]
            self.api.mark(machines, [machine for due in self._due.values() for machine in due])
        ailing = check(self.site, self.api).ailing if plans else set()
        roles = [plan.group.group.role for plan in plans]
        # Within a role, what is broken goes first: it may be the one member that etcd can spare.
        for plan in sorted(
            plans, key=lambda p: (roles.index(p.group.group.role), ailing.isdisjoint(p.due))
        ):
            self._roll(plan)
        others = {group.key for group in self.site.groups} - {plan.group.key for plan in plans}
        self.journal.groups = {k: v for k, v in self.journal.groups.items() if k in others}
        self.journal.write()

    def _roll(self, plan: GroupPlan) -> None:
        group, due = plan.group, self._due[plan.group]
        progress = self.journal.groups[group.key]
        if not plan.pace.replaces:
            self.tell(f"Leaving {group.group.name} as it is, since drainAndTerminate is false.")
            due.clear()
        # What is left of a surge goes too, even if nothing needs updating any more.
        health = check(self.site, self.api)
        fleet = health.fleets[group]
        spare = [m for m in staying(fleet) if m.id not in {each.id for each in due}]
        spare.sort(key=lambda m: m.id not in health.ailing)
        due += spare[: max(0, progress.extra(fleet.size, group.runner.least_size) - len(due))]

        self._validate(group)
        if problems := refusals(self.site, self.api, [plan]):
            raise BoatyardError("\n".join(problems))
        self._surge(group, progress, min(plan.pace.surge, len(due)))
        while due:
            health = self._validate(group)
            fleet = health.fleets[group]
            due.sort(key=lambda machine: machine.id not in health.ailing)
            extra = progress.extra(fleet.size, group.runner.least_size)
            # Until one new machine has been seen to work, only one old one is put at risk.
            is_proven = len(staying(fleet)) > len(due)
            batch = due[: max(1, extra + plan.pace.unavailable) if is_proven else 1]
            self._drain(group, batch)
            for machine in batch:
                shrink = len(due) <= extra
                self._replace(group, machine, progress, shrink=shrink)
                extra -= shrink
            self._pause(self.how.interval(group.group.role), "before the next step")
        self._end_surge(group, progress)
        self._validate(group)

    def _drain(self, group: CloudGroup, batch: Sequence[Machine]) -> None:
        if not (self.api and group.has_nodes):
            return
        self.tell(f"Draining {', '.join(machine.id for machine in batch)}.")
        try:
            self.api.drain(batch, self.how.drain_timeout, self.tell)
        except BoatyardError as error:
            if self.how.fail_on_drain_error or isinstance(error, Stopped):
                raise
            self.tell(f"Going on, though the drain failed: {' '.join(str(error).split())}")
        self._pause(self.how.post_drain_delay, "after the drain")

    def _pause(self, seconds: float, when: str) -> None:
        if seconds:
            self.tell(f"Waiting {seconds:g}s {when}.")
            sleep(seconds, self.stop)

    def _surge(self, group: CloudGroup, progress: Progress, wanted: int) -> None:
        fleet = group.fleet()
        extra = progress.extra(fleet.size, group.runner.least_size)
        if wanted <= extra:
            return
        progress.size, progress.surge = fleet.size - extra, wanted
        size, limit = progress.size + wanted, None
        if fleet.limit is not None and fleet.limit < size:
            if fleet.limit != progress.raised_limit:
                progress.limit = fleet.limit
            progress.raised_limit = limit = size
        self.journal.write()
        self.tell(f"Growing {group.key} from {fleet.size} to {size} for the time being.")
        group.resize(size=size, limit=limit)

    def _end_surge(self, group: CloudGroup, progress: Progress) -> None:
        if progress.limit is not None:
            fleet = group.fleet()
            # A limit that someone has set since is theirs, and a lower one would end machines.
            if fleet.limit == progress.raised_limit:
                group.resize(limit=max(progress.limit, fleet.size))
        self.journal.groups[group.key] = Progress(forced=progress.forced)
        self.journal.write()

    def _replace(
        self, group: CloudGroup, machine: Machine, progress: Progress, *, shrink: bool
    ) -> None:
        # The Node goes first: the machine may serve the API, and its successor take its name.
        if self.api and group.has_nodes:
            self.api.delete(machine)
        if any(each.id == machine.id for each in staying(group.fleet())):
            verb = "Removing" if shrink else "Replacing"
            self.tell(f"{verb} {machine.id} of {group.group.name}.")
            group.replace(machine, shrink=shrink)
            self.replaced.append(machine.id)
            progress.surge -= shrink
        self._due[group].remove(machine)
        if progress.forced:
            progress.forced = [id for id in progress.forced if id != machine.id]
        self.journal.write()

    def _look(self, rolling: CloudGroup) -> Health:
        """Machines that are about to go may be broken, or no roll could ever mend a cluster."""
        excused = {
            machine.id
            for group, due in self._due.items()
            for machine in due
            if group is rolling or not group.is_control_plane
        }
        return check(self.site, self.api, excused)

    def _validate(self, rolling: CloudGroup) -> Health:
        how, seconds = self.how, self.how.validation_timeout
        health = wait_for_health(
            lambda: self._look(rolling), seconds, self.tell, self.stop, count=how.validate_count
        )
        if not health.failures:
            return health
        # No flag lets a member go while another is down, which would cost etcd its quorum.
        if how.fail_on_validate_error or control_plane_failures(health):
            lines = [f"the cluster did not validate within {seconds:g}s."]
            lines += [each.message for each in health.failures]
            raise BoatyardError("\n  ".join(lines + boot_lines(health.read_boots())))
        self.tell(f"Going on, though the cluster did not validate: {health.failures[0].message}")
        return health
