"""Deleting one instance, which its group then replaces."""

import contextlib
from dataclasses import dataclass, field, replace

from boatyard.clouds.errors import Stopped
from boatyard.cloudup.options import Options
from boatyard.cloudup.progress import Notice
from boatyard.cloudup.progress import Progress as OnEvent
from boatyard.errors import BoatyardError
from boatyard.operate.roll.lock import locked
from boatyard.operate.roll.nodes import NodeClient, name_of, node_client
from boatyard.operate.roll.options import RollOptions
from boatyard.operate.roll.plan import GroupPlan, Pace, staying
from boatyard.operate.roll.refusals import lost_keys, refusals
from boatyard.operate.roll.replace import RollingUpdate
from boatyard.operate.validate import Health, check, control_plane_failures
from boatyard.platforms.kubeadm.groups import CloudGroup, RunningCluster
from boatyard.platforms.kubeadm.reasons import reasons
from boatyard.state.roll_journal import Journal, Progress
from boatyard.tasks.fleet import Machine


@dataclass(frozen=True)
class InstanceDeletion:
    """The instance that `delete instance` ends, or would end."""

    id: str
    group: str
    node: str | None
    """The name of its Node, if it has one and the API was asked."""
    warnings: list[str]
    refusals: list[str]
    """Why it cannot be deleted now."""


def delete_instance(
    running: RunningCluster,
    name: str,
    how: RollOptions,
    options: Options,
    progress: OnEvent,
    *,
    surge: bool,
    yes: bool,
) -> InstanceDeletion:
    """Find an instance by its id or its Node's name and, with `yes`, drain and end it."""

    def tell(text: str) -> None:
        progress(Notice(text))

    api = None if how.cloudonly else node_client(running, how.kubeconfig, options.stop)
    lock = locked(running.home, options.doing, options.lock_timeout, tell, options.stop)
    with lock if yes else contextlib.nullcontext():
        health = check(running, api)
        if unreachable := [each.message for each in health.failures if each.kind == "API"]:
            raise BoatyardError(
                f"{unreachable[0]}\nTo delete the instance with no drain, give its id and add "
                "--cloudonly. Nothing then checks that etcd can spare a member."
            )
        group, machine = _find(running, health, name)
        node = health.nodes.get(machine.provider_id)
        report = InstanceDeletion(
            machine.id,
            group.group.name,
            name_of(node) if node else None,
            _warnings(health, group, machine),
            _refusals(running, api, health, group, machine),
        )
        if not yes:
            return report
        if report.refusals:
            raise BoatyardError("\n".join(report.refusals))
        for warning in report.warnings:
            tell(f"Warning: {warning}")
        _OneInstance(
            site=running,
            api=api,
            journal=Journal.read(running.home),
            plans=(),
            how=how,
            tell=tell,
            stop=options.stop,
            known={(f.kind, f.name) for f in health.failures if f.machine != machine.id},
        ).delete(group, machine, surge=surge and group.has_nodes and not group.is_control_plane)
    return report


@dataclass(kw_only=True)
class _OneInstance(RollingUpdate):
    known: set[tuple[str, str]] = field(default_factory=set)
    """What was wrong before. It stops nothing, or two broken nodes would protect each other."""

    def delete(self, group: CloudGroup, machine: Machine, *, surge: bool) -> None:
        is_rolling = group.key in self.journal.groups
        progress = self.journal.groups.setdefault(group.key, Progress())
        self._due[group] = [machine]
        try:
            if surge:
                self._surge(group, progress, 1)
                self._validate(group)
            self.journal.write()
            self._drain(group, [machine])
            # Another member may have failed during the drain.
            if group.is_control_plane and (down := _others_down(self._look(group), machine)):
                raise BoatyardError("\n".join(down))
            extra = progress.extra(group.fleet().size, group.runner.least_size)
            self._replace(group, machine, progress, shrink=surge and extra > 0)
        except BoatyardError as error:
            why = "stopped." if isinstance(error, Stopped) else error
            raise BoatyardError(
                f"{why}\nRun the command again to go on from here. To give up, "
                "run `boatyard rolling-update cluster --yes`, which undoes a surge and a cordon."
            ) from error
        if not progress.surge:
            self._end_surge(group, progress)
            is_current = all(each.is_current for each in staying(group.fleet()))
            if not is_rolling or (is_current and not progress.forced):
                del self.journal.groups[group.key]
                self.journal.write()
        if self.api:
            self._validate(group)

    def _look(self, rolling: CloudGroup) -> Health:
        health = super()._look(rolling)
        failures = [each for each in health.failures if (each.kind, each.name) not in self.known]
        return replace(health, failures=failures)


def _find(running: RunningCluster, health: Health, name: str) -> tuple[CloudGroup, Machine]:
    machines = [(group, one) for group, fleet in health.fleets.items() for one in staying(fleet)]
    named = [id for id, node in health.nodes.items() if name_of(node) == name]
    found = [pair for pair in machines if pair[1].id == name]
    if found := found or [pair for pair in machines if pair[1].provider_id in named]:
        return found[0]
    if named:
        raise BoatyardError(
            f"The node {name} is in no instance group of {running.spec.name}. If Karpenter made "
            f"it, or its instance is gone, run `kubectl delete node {name}`."
        )
    raise BoatyardError(
        f"{running.spec.name} has no instance {name}. `boatyard get instances` lists them."
    )


def _warnings(health: Health, group: CloudGroup, machine: Machine) -> list[str]:
    warnings = []
    if group.is_control_plane and sum(each.is_control_plane for each in health.fleets) < 3:
        warnings.append("the API is down until this instance's replacement is up.")
    if changes := reasons(machine, health.fleets[group], group.group.role):
        warnings.append(f"its replacement will differ: {'; '.join(changes)}")
    return warnings


def _refusals(
    running: RunningCluster,
    api: NodeClient | None,
    health: Health,
    group: CloudGroup,
    machine: Machine,
) -> list[str]:
    plan = GroupPlan(group, health.fleets[group], Pace(0, 1, True), {machine.id: []}, False)
    if not group.is_control_plane:
        return lost_keys(running, [plan])
    return refusals(running, api, [plan]) + _others_down(health, machine)


def _others_down(health: Health, machine: Machine) -> list[str]:
    return [
        f"etcd may not be able to spare {machine.id}: {each.message}. Mend that member first."
        for each in control_plane_failures(health)
        if each.machine != machine.id
    ]
