"""The plan from one spec to another, with no cloud involved."""

from dataclasses import replace

from boatyard.cloudup.compile import owner_of
from boatyard.cloudup.difference import plan_offline
from boatyard.cloudup.options import Options
from boatyard.cloudup.plan import Plan
from boatyard.cloudup.review import fail_on
from boatyard.errors import BoatyardError
from boatyard.operate.plans import check_fail_on
from boatyard.platforms import PLATFORMS, compile_spec
from boatyard.platforms.kubeadm.field_guards import guards_between
from boatyard.platforms.kubeadm.settings import files_of
from boatyard.platforms.kubeadm.subnet_ranges import ranges_of, with_ranges
from boatyard.spec.kinds.ingress import SOURCE
from boatyard.spec.spec import BaseSpec, Spec
from boatyard.tasks.graph import TaskGraph

INGRESSES_UNSEEN = (
    f"With {SOURCE}: cluster, the load balancers of Ingresses are not compared. "
    "watch makes and deletes them to match the running cluster."
)


def diff(before: BaseSpec | None, after: BaseSpec, options: Options) -> Plan:
    """Plan `after` against a cloud that is just as `before` says, or that has no such cluster."""
    check_fail_on(options)
    if before:
        _check_same_cluster(before, after)
        after = with_ranges(after, ranges_of(before)) or after
    old = compile_spec(before) if before else TaskGraph(owner_of(after))
    plan = plan_between(old, after, compile_spec(after, options.lifecycles))
    if not before:
        note = f"The old spec has no {after.name}, so the cluster is new."
        plan = replace(plan, notes=(note, *plan.notes))
    plan = plan.amended(guards=guards_between(before, after, plan.changes, options))
    return plan.amended(guards=fail_on.refusals(plan, options.fail_on))


def plan_between(old: TaskGraph, spec: BaseSpec, new: TaskGraph) -> Plan:
    """Plan the spec's graph `new` against `old`, which has no phase or override."""
    platform = PLATFORMS[spec.cloud]
    plan = platform.describe(plan_offline(platform, old, spec, new), spec, new, files_of(old))
    lacks_ingresses = isinstance(spec, Spec) and spec.lacks_live_ingresses
    return plan.amended(notes=[INGRESSES_UNSEEN]) if lacks_ingresses else plan


def _check_same_cluster(old: BaseSpec, new: BaseSpec) -> None:
    for what in ("name", "cloud", "project", "region", "place"):
        if (was := getattr(old, what)) != (now := getattr(new, what)):
            if what == "place":
                what = "configBase" if old.config_base else "location"
                was, now = "/".join(was), "/".join(now)
            raise BoatyardError(
                f"OLD and NEW are different clusters: the {what} is {was} in OLD, and {now} in "
                "NEW. No update turns one into the other. To see what NEW would create, give "
                "/dev/null as OLD. To compare the two, their names aside, add --ignore-names."
            )
