"""Comparing a cluster's groups, nodes and system pods."""

import itertools
import threading
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from boatyard.clouds.errors import Stopped
from boatyard.clouds.retry import pauses, sleep
from boatyard.cloudup.progress import Notice, Progress
from boatyard.errors import BoatyardError
from boatyard.operate.boots import BootReport, boot_lines, read_boots
from boatyard.operate.keypairs.listing import expiry_warnings
from boatyard.operate.roll.nodes import Json, NodeClient, condition, is_ready, name_of, node_client
from boatyard.operate.roll.plan import staying
from boatyard.platforms.kubeadm.groups import ROLES_WITHOUT_NODE, CloudGroup, RunningCluster
from boatyard.spec.group_addons import is_karpenters
from boatyard.spec.kinds.group import Role
from boatyard.tasks.fleet import Fleet, Machine, State

CRITICAL = ("system-cluster-critical", "system-node-critical")
CONTROL_PLANE_PODS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
ROLE_PODS = {Role.CONTROL_PLANE: CONTROL_PLANE_PODS, Role.API_SERVER: ("kube-apiserver",)}
CONSOLE_SECONDS = 30
"""How often a wait reads the consoles."""
COUNT_SECONDS = 10
"""The time between the checks that must pass in a row, unless an interval is given."""


@dataclass(frozen=True)
class Failure:
    kind: str
    name: str
    message: str
    machine: str = ""
    """The id of the machine that it is about, if any."""
    is_refusal: bool = False
    """Whether the cloud has refused to start a machine."""

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "name": self.name, "message": self.message}


@dataclass(frozen=True)
class Health:
    fleets: dict[CloudGroup, Fleet]
    nodes: dict[str, Json]
    """By provider id."""
    failures: list[Failure]
    ailing: set[str]
    """The machines that have something wrong, excused or not."""
    read_boots: Callable[[], list[BootReport]] = list
    """Asks the cloud for the consoles of the machines that are neither ready nor excused."""


@dataclass(frozen=True)
class Validation:
    """The result of `validate cluster`."""

    cluster: str
    groups: list[dict[str, Any]]
    """For each group its `name` and `role`, and the numbers `size`, `instances` and `ready`."""
    failures: list[Failure]
    boots: list[BootReport] = field(default_factory=list)
    """What the consoles say of the instances that have no ready Node."""

    @property
    def valid(self) -> bool:
        return not self.failures

    def to_json(self) -> dict[str, Any]:
        failures = [failure.to_json() for failure in self.failures]
        result = {"valid": self.valid, "groups": self.groups, "failures": failures}
        boots = [report.to_json() for report in self.boots]
        return {"format": 1, "cluster": self.cluster, **result, "boots": boots}


def validate(
    running: RunningCluster,
    wait: float,
    kubeconfig: str | None,
    stop: threading.Event,
    progress: Progress,
    *,
    count: int = 1,
    interval: float | None = None,
    max_unready_nodes: int = 0,
) -> Validation:
    def tell(text: str) -> None:
        progress(Notice(text))

    def look() -> Health:
        health = check(running, api)
        workers = (fleet for group, fleet in health.fleets.items() if group.group.role is Role.NODE)
        unready = {machine.id for fleet in workers for machine in fleet.machines} & health.ailing
        if len(unready) > max_unready_nodes:
            return health
        failures = [each for each in health.failures if each.machine not in unready]
        return replace(health, failures=failures)

    for warning in expiry_warnings(running.home):
        progress(Notice(f"Warning: {warning}"))
    api = node_client(running, kubeconfig, stop)
    health = wait_for_health(look, wait, tell, stop, count=count, interval=interval)
    groups = []
    for group in running.spec.groups:
        if group.role in ROLES_WITHOUT_NODE or is_karpenters(group):
            continue
        fleets = [fleet for each, fleet in health.fleets.items() if each.group is group]
        nodes = [health.nodes.get(m.provider_id, {}) for fleet in fleets for m in staying(fleet)]
        size = max(group.min_size, sum(fleet.size for fleet in fleets))
        counts = {"size": size, "instances": len(nodes), "ready": sum(map(is_ready, nodes))}
        groups.append({"name": group.name, "role": group.role, **counts})
    return Validation(running.spec.name, groups, health.failures, health.read_boots())


def check(site: RunningCluster, api: NodeClient | None, excused: Collection[str] = ()) -> Health:
    """Find the failures, other than an `excused` machine's. With no `api`, ask only the cloud."""
    fleets = site.fleets()
    failures = [one for group, fleet in fleets.items() for one in _in_the_cloud(group, fleet)]
    nodes = {}
    try:
        if api:
            nodes = api.by_provider_id()
            failures += _in_the_cluster(fleets, nodes, api.pods())
    except Stopped:
        raise
    except BoatyardError as error:
        failures.append(Failure("API", site.spec.name, str(error)))
    counted = [failure for failure in failures if failure.machine not in excused]
    # A wait shows only the first failure, and a refusal explains the others.
    counted.sort(key=lambda failure: not failure.is_refusal)

    def boots() -> list[BootReport]:
        return read_boots(site, fleets, nodes, excused) if api and counted else []

    return Health(fleets, nodes, counted, {failure.machine for failure in failures}, boots)


def control_plane_failures(health: Health) -> list[Failure]:
    """Return the failures that may mean that an etcd member is down."""
    fleets = {group: fleet for group, fleet in health.fleets.items() if group.is_control_plane}
    machines = {machine.id for fleet in fleets.values() for machine in fleet.machines}
    groups = {("InstanceGroup", group.group.name) for group in fleets}
    return [
        each
        for each in health.failures
        if each.kind == "API" or each.machine in machines or (each.kind, each.name) in groups
    ]


def _in_the_cluster(
    fleets: dict[CloudGroup, Fleet], nodes: dict[str, Json], pods: list[Json]
) -> Iterator[Failure]:
    on_node: dict[str, list[Json]] = {}
    for pod in pods:
        on_node.setdefault(pod["spec"].get("nodeName", ""), []).append(pod)
    for group, fleet in fleets.items():
        for machine in staying(fleet) if group.has_nodes else ():
            if node := nodes.get(machine.provider_id):
                yield from _on_the_node(group, machine, node, on_node.get(name_of(node), []))
            elif machine.state is State.RUNNING:
                message = f"instance {machine.id} of {group.group.name} has not joined the cluster"
                yield Failure("Instance", machine.id, message, machine.id)
    yield from _critical_pods(on_node.get("", []), "has no node to run on")


def wait_for_health(
    look: Callable[[], Health],
    seconds: float,
    tell: Callable[[str], object],
    stop: threading.Event,
    *,
    count: int = 1,
    interval: float | None = None,
) -> Health:
    """Look until `count` looks in a row find no failure, or one fails and the time is up.

    Return what was last seen.
    """
    deadline = time.monotonic() + seconds
    pause, told, passed = pauses() if interval is None else itertools.repeat(interval), "", 0
    told_boots: list[str] = []
    consoles_due = time.monotonic()
    while True:
        health = look()
        passed = 0 if health.failures else passed + 1
        if passed >= max(count, 1):
            return health
        if passed:
            tell(f"The cluster has passed {passed} of {count} checks in a row.")
            told = ""
            sleep(COUNT_SECONDS if interval is None else interval, stop)
            continue
        if (left := deadline - time.monotonic()) <= 0:
            return health
        if (first := health.failures[0].message) != told:
            more = len(health.failures) - 1
            tell(f"Waiting: {first}{f', and {more} more' if more else ''}")
            told = first
        if time.monotonic() >= consoles_due:
            if (lines := boot_lines(health.read_boots())) != told_boots:
                for line in lines:
                    tell(f"  {line}")
            told_boots, consoles_due = lines, time.monotonic() + CONSOLE_SECONDS
        sleep(min(next(pause), left), stop)


def _in_the_cloud(group: CloudGroup, fleet: Fleet) -> Iterator[Failure]:
    name, machines = group.group.name, staying(fleet)
    wanted = max(fleet.size, group.runner.least_size)
    if not group.exists:
        message = f"{group.key} does not exist; run `boatyard update cluster --yes`"
        yield Failure("InstanceGroup", name, message)
    elif len(machines) < wanted:
        message = f"{group.key} has {len(machines)} of {wanted} instances"
        yield Failure("InstanceGroup", name, message)
    for machine in machines:
        if machine.launch_error:
            message = f"instance {machine.id} of {name} cannot be started: {machine.launch_error}"
            yield Failure("Instance", machine.id, message, machine.id, is_refusal=True)
        elif machine.state is not State.RUNNING:
            message = f"instance {machine.id} of {name} is not running"
            yield Failure("Instance", machine.id, message, machine.id)


def _on_the_node(
    group: CloudGroup, machine: Machine, node: Json, pods: list[Json]
) -> Iterator[Failure]:
    name = name_of(node)
    if not is_ready(node):
        why = condition(node, "Ready").get("message")
        message = f"node {name} of {group.group.name} is not ready{f' ({why})' if why else ''}"
        yield Failure("Node", name, message, machine.id)
    ours = (pod for pod in pods if pod["metadata"]["namespace"] == "kube-system")
    components = {pod["metadata"].get("labels", {}).get("component") for pod in ours}
    for component in ROLE_PODS.get(group.group.role, ()):
        if component not in components:
            yield Failure("Node", name, f"node {name} has no {component} pod", machine.id)
    yield from _critical_pods(pods, f"on node {name} is not ready", machine.id)


def _critical_pods(pods: list[Json], fault: str, machine: str = "") -> Iterator[Failure]:
    for pod in pods:
        is_over = pod.get("status", {}).get("phase") in ("Succeeded", "Failed")
        if pod["spec"].get("priorityClassName") in CRITICAL and not (is_over or is_ready(pod)):
            yield Failure("Pod", name_of(pod), f"system pod {name_of(pod)} {fault}", machine)
