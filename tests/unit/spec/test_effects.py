"""Every field says what a change of it does to a running cluster, and the compiler agrees."""

import re
from functools import cache

import pytest

from boatyard.operate.diff import plan_between
from boatyard.platforms import PLATFORMS, compile_spec
from boatyard.platforms.kubeadm.field_guards import FieldCheck, values_of
from boatyard.spec.all_kinds import ALL_KINDS
from boatyard.spec.base import Model
from boatyard.spec.guarded_values import guarded_values, guards_on
from boatyard.spec.kinds.component_table import rows
from boatyard.spec.kinds.effects import Impact, marked_fields
from boatyard.tasks.lifecycle import Lifecycles
from tests.support.field_edits import EDITED_GROUP, KINDS, TABLE, edits_of, fields

EVERY_KIND = pytest.mark.parametrize(
    ("platform", "kind"), [(platform, kind) for platform in KINDS for kind in KINDS[platform]]
)


@cache
def marks(platform, kind):
    return {one.path: one for one in marked_fields(ALL_KINDS[kind].model, platform, kind)}


def unmarked(model, *places):
    """A guard for some changes only leaves open what the others do."""
    found = marked_fields(model, *places)
    return [one.path for one in found if not (one.effect or (one.guard and not one.guard.when))]


@EVERY_KIND
def test_every_field_has_a_mark(platform, kind):
    read_here = {field.path.partition(".")[0] for field in fields(platform, kind)}
    paths = unmarked(ALL_KINDS[kind].model, platform, kind)
    assert not [path for path in paths if path.partition(".")[0] in read_here]


def test_every_kind_is_looked_at():
    assert {kind for kinds in KINDS.values() for kind in kinds} == set(ALL_KINDS)


def test_a_new_field_lacks_a_mark():
    class Later(Model):
        new_field: str = ""

    assert unmarked(Later) == ["newField"]


@pytest.mark.parametrize("cloud", ["aws", "gce"])
def test_each_guard_names_a_kind_of_its_cloud(cloud):
    kinds = {kind.kind() for kind in PLATFORMS[cloud].kinds}
    assert not [name for name, guard in guards_on(cloud).items() if kinds.isdisjoint(guard.kinds)]


def first_effective_edit(field, graphs):
    """Other edits write the value that the field has by default."""
    for before, after in edits_of(field):
        if id(before) not in graphs:
            graphs[id(before)] = before, compile_spec(before)
        plan = plan_between(graphs[id(before)][1], after, compile_spec(after))
        if plan.changes:
            return before, after, plan
    return None


def contradiction(field, mark, graphs):
    """How what the compiler does differs from the field's mark, if it does."""
    effect, guard = mark.effect, mark.guard
    always_guarded = guard and not guard.when
    if not (edit := first_effective_edit(field, graphs)):
        does_nothing = not always_guarded and effect.impact is Impact.NOTHING
        return None if does_nothing else "no edit changes anything"
    before, after, plan = edit
    check = FieldCheck(after, Lifecycles(), for_terraform=True)
    stops = "\n".join(check.guards(values_of(guarded_values(before))))
    if guard and re.search(rf"--allow-change (InstanceGroup\.)?{field.path}$", stops, re.M):
        return "a direct plan is not stopped" if guard.terraform_only and not plan.guards else None
    if always_guarded:
        return "its guard lets the edit pass"
    if effect.impact is Impact.IMPOSSIBLE:
        return None if plan.guards else "nothing stops the edit"
    if plan.guards or (stops and "allocationId" not in field.path and "IPv4" not in field.path):
        return f"the edit is stopped: {plan.guards or stops}"
    if effect.impact is Impact.NOTHING:
        return f"it changes {plan.changes[0].key}"
    if field.platform == "gke":  # GKE rolls the nodes itself, so no plan lists a roll.
        return "it is replaced" if any(change.removes for change in plan.changes) else None
    rolled = {roll.group for roll in plan.rolls}
    marked = {group.name for group in after.groups if group.role in effect.roles}
    marked &= {EDITED_GROUP} if field.kind == "InstanceGroup" else marked
    if rolled == marked or (effect.only_if and rolled < marked):
        return None
    return f"it rolls {sorted(rolled)}, not {sorted(marked)}"


def has_no_choice(field):
    """A component's field that boatyard sets itself, or that takes one value."""
    component, _, name = field.path.partition(".")
    return any(r.field == name and r.form.startswith("only") for r in rows(component))


def contradictions(platform, kind, chosen):
    graphs, skipped = {}, "|".join(TABLE["not edited"])
    chosen = [field for field in chosen if not has_no_choice(field)]
    chosen = [field for field in chosen if not re.fullmatch(skipped, str(field))]
    found = {str(f): contradiction(f, marks(platform, kind)[f.path], graphs) for f in chosen}
    return "\n".join(f"{field}: {why}" for field, why in found.items() if why)


@EVERY_KIND
def test_each_mark_is_true_of_one_field(platform, kind):
    by_mark = {}
    for field in fields(platform, kind):
        mark = marks(platform, kind)[field.path]
        by_mark.setdefault((mark.effect, mark.guard), field)
    found = contradictions(platform, kind, by_mark.values())
    assert not found, found


@pytest.mark.slow
@EVERY_KIND
def test_the_marks_are_true_of_every_field(platform, kind):
    # The kubelet's table is read three times, and the other components' once for each cloud.
    repeated = r".*(masterKubelet|Group\.kubelet)\.(?!maxPods).*|gce.*\.kube\w+\.(?!logLevel).*"
    chosen = [field for field in fields(platform, kind) if not re.fullmatch(repeated, str(field))]
    found = contradictions(platform, kind, chosen)
    assert not found, found
