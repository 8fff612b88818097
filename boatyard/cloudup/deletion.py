"""Deleting a cluster: a plan against the empty graph, and an account of what stays."""

import dataclasses
from collections.abc import Iterator, Sequence

from boatyard.cloudup.compile import compile_spec, owner_of
from boatyard.cloudup.plan import Stay
from boatyard.cloudup.run import Options, Run, plan_graph
from boatyard.errors import BoatyardError
from boatyard.spec.lenient import Whereabouts
from boatyard.spec.spec import BaseSpec
from boatyard.tasks.graph import TaskGraph
from boatyard.tasks.registry import kinds_of
from boatyard.tasks.task import LookUp, Task, fields_of


def plan_deletion(
    spec: BaseSpec, options: Options, *, delete_volumes: bool = False, guards: Sequence[str] = ()
) -> Run:
    graph = TaskGraph(owner_of(spec), options.lifecycles)
    every = kinds_of(spec.cloud, deleting=True)
    left_behind = [kind for kind in every if kind.deletion_only and graph.lifecycle_of(kind).writes]
    kept = [kind for kind in left_behind if kind.holds_data and not delete_volumes]
    going = [kind for kind in every if kind not in kept]
    run = plan_graph(spec, graph, options, guarded=False, deletes_cluster=True, kinds=going)
    _remember_evidence(run)
    stays = (*_shared(spec), *_bucket(spec), *_not_taken(run, left_behind))
    plan = dataclasses.replace(run.plan, stays=stays, guards=(*run.plan.guards, *guards))
    stale = [key for key in run.stale_ledger_keys if key not in {c.key for c in plan.changes}]
    return dataclasses.replace(run, plan=plan, stale_ledger_keys=stale)


def _remember_evidence(run: Run) -> None:
    """What shows these to be ours goes before them. An apply stores the ledger before any call."""
    for change in run.plan.changes:
        if change.kind.deletion_only and change.found:
            run.ledger.made[change.ledger_key] = {"id": change.found.id}


def _not_taken(run: Run, kinds: Sequence[type[Task]]) -> Iterator[Stay]:
    going = {change.found for change in run.plan.changes}
    for kind in kinds:
        for found in run.discovery.found(kind):
            if found in going:
                continue
            reason = "Kubernetes made it, but nothing shows that it was for this cluster"
            if kind.holds_data and found.owner == run.plan.owner.id:
                reason = "it holds data; --delete-volumes deletes it"
            yield Stay(kind.kind(), found.task.key, found.id, reason)


def _shared(spec: BaseSpec) -> Iterator[Stay]:
    """Without the look-ups that are only values, such as the account or an image."""
    if isinstance(spec, Whereabouts):
        return
    try:
        tasks = [node.task for node in compile_spec(spec)]
    except BoatyardError:
        return  # A spec that cannot be built must still be deletable.
    used = {kind for task in tasks for own in fields_of(type(task)) for kind in own.refers_to}
    for task in tasks:
        if task.shared and (type(task) in used or not isinstance(task, LookUp)):
            identity = task.known().get("id") or task.key.partition("/")[2]
            yield Stay(task.kind(), task.key, identity, "the spec shares it")


def _bucket(spec: BaseSpec) -> Iterator[Stay]:
    if spec.config_base:
        scheme, _, name = spec.config_base.split("/")[:3]
        yield Stay("Bucket", f"Bucket/{name}", f"{scheme}//{name}", "other clusters may use it")
