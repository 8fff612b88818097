"""Compares the graph with what exists, and gives the list of changes."""

import dataclasses
from collections.abc import Collection, Sequence

from boatyard.cloudup import ownership
from boatyard.cloudup.discover import Discovery
from boatyard.cloudup.hold import Hold, holding, without_futile_replacement
from boatyard.cloudup.inventory import Existing
from boatyard.cloudup.kept import Names, find_kept, names_in
from boatyard.cloudup.listing import Listing, is_checked
from boatyard.cloudup.plan import Action, Change, difference_json
from boatyard.cloudup.prune import prune
from boatyard.errors import BoatyardError, CodedWarning
from boatyard.tasks import values
from boatyard.tasks.compare import Difference, differences, our_part, with_accepted_values
from boatyard.tasks.graph import TaskGraph, TaskNode
from boatyard.tasks.lifecycle import Lifecycle, Phase
from boatyard.tasks.review import Refusal
from boatyard.tasks.rules import PARENT
from boatyard.tasks.task import LookUp, Task, fields_of, key_of, named
from boatyard.tasks.traits import CreatesFirst, RemadeWithItsNodes, instance_group_of

MOST_PROBLEMS_SHOWN = 12


class PlanError(BoatyardError):
    """No plan can be made, or an apply met a guard. `problems` says why. Nothing was written."""

    def __init__(self, problems: Sequence[str]) -> None:
        self.problems = list(dict.fromkeys(problems))
        lines = self.problems[:MOST_PROBLEMS_SHOWN]
        if more := len(self.problems) - len(lines):
            lines.append(f"... and {more} more")
        super().__init__("\n  ".join(["the plan stops here, and nothing was changed.", *lines]))


class Planner:
    """Making it lists the cloud's resources, and `changes` then compares the graph with them."""

    def __init__(
        self,
        graph: TaskGraph,
        kinds: Sequence[type[Task]],
        discovery: Discovery,
        *,
        unpin: bool,
        adopt: Collection[str] = (),
        also_named: Names = frozenset(),
    ) -> None:
        """`also_named` is what the spec names by id, for when the graph is not the spec's."""
        self._graph = graph
        self._discovery = discovery
        self._unpin = unpin
        self._changes: dict[str, Change] = {}
        self._adopt = adopt
        self._names = names_in(graph) | also_named
        self.matched: dict[Existing, TaskNode] = {}
        self.released: dict[Existing, str] = {}
        """What the cluster made, no longer manages and must not delete, and why."""
        self.guards: dict[str, str] = {}
        """By the key of a change, why it needs another flag."""
        self._problems: list[str] = []
        self.held: dict[Hold, str] = {}
        self._listing = listing = Listing(graph, kinds, discovery, self._names)
        self.inventory, self.listed = listing.inventory, listing.listed
        self.inventory_with = listing.inventory_with
        self.inventory_with_users = listing.inventory_with_users
        # It is one list, since the listing adds to it after the changes are planned.
        self.warnings = listing.warnings

    def changes(self, holds: Collection[Hold] = ()) -> list[Change]:
        for node in self._graph.in_order():
            if is_checked(node) and type(node.task) not in self._listing.denied:
                self._plan(node, holds)
        self._keep_what_is_named()
        self._prune()
        if self._problems:
            raise PlanError(self._problems)
        self.warnings += self._discovery.warnings
        phases = list(Phase)
        return sorted(self._changes.values(), key=lambda c: (phases.index(c.kind.phase), c.key))

    def _plan(self, node: TaskNode, holds: Collection[Hold]) -> None:
        task = node.task
        desired = task.resolved(self._value)
        if isinstance(task, CreatesFirst):
            # Its name may follow from its content, so it cannot be replaced by its equal.
            desired = desired.resolved(self._known)
            self._discovery.prefer_successors(
                one
                for one in self._discovery.candidates(task)
                if not differences(
                    one.task, with_accepted_values(desired, one.task, unpin=self._unpin)
                )
            )
        found = self._discovery.match(task)
        if found is None:
            if not node.lifecycle.writes:
                self._problems.append(_missing(node))
            elif self._can_be_completed(desired):
                self._record(Action.CREATE, node, desired, None, differences(None, desired))
            return

        self.matched[found] = node
        candidates = self._discovery.candidates(task)
        if problems := ownership.ambiguities(task.key, candidates, self._graph.owner):
            self._problems += problems
            return
        if self._is_someone_elses(node, found):
            self._problems.append(ownership.someone_elses(task.key, found, self._graph.owner))
            return
        # A run that was cut off leaves references where it would have put ids.
        noted = self._discovery.ledger.entries.get(self.in_ledger(task)[0], {})
        written = values.resolve(noted, self.inventory.attribute)
        actual = our_part(found.task, desired, written if node.lifecycle.writes else {})
        kept = with_accepted_values(desired, actual, unpin=self._unpin)
        kept, held = holding(task.key, kept, actual, holds)
        self.held |= held
        if isinstance(task, RemadeWithItsNodes):
            made_with = self._discovery.ledger.made_with.get(self.in_ledger(task)[0])
            kept, warnings = without_futile_replacement(task, kept, actual, made_with)
            self.warnings += warnings
        changed = [self._following_parent(task, one) for one in differences(actual, kept)]
        if not changed:
            return
        if not node.lifecycle.writes:
            self._report_difference(node, changed)
        elif not (self._may_change(task.key, found, changed) and self._can_be_completed(kept)):
            return
        elif self._stays(found):
            unforced = [dataclasses.replace(one, forces_replacement=False) for one in changed]
            self._record(Action.CREATE, node, kept, found, unforced)
        elif any(one.forces_replacement for one in changed):
            remade = with_accepted_values(desired, actual, unpin=self._unpin, remade=True)
            listed = {one.path for one in changed}
            more = (one for one in differences(actual, remade) if one.path not in listed)
            changed += [dataclasses.replace(one, forces_replacement=False) for one in more]
            self._record(Action.REPLACE, node, remade, found, changed)
        elif refusals := kept.concerns(Refusal, actual):
            self._problems.append(f"{task.key}: {' '.join(refusals)} It comes from {node.source}.")
        else:
            self._record(
                Action.UPDATE, node, kept, dataclasses.replace(found, task=actual), changed
            )

    def _stays(self, found: Existing) -> bool:
        """Return whether it is kept beside the resource that its key now stands for."""
        old, key = found.task, found.task.key
        if not (isinstance(old, CreatesFirst) and key in self._graph):
            return False
        return old.stays_beside(self._graph[key].task)

    def _may_change(self, key: str, found: Existing, changed: list[Difference]) -> bool:
        """Return whether the plan may change it. If the ledger does not list it, say so.

        A part of our resource that the ledger does not list may be someone else's.
        """
        if self.inventory.is_ours(found) or key in self._adopt:
            return True
        if not self.inventory.has_our_parent(found):
            self._problems.append(ownership.someone_elses(key, found, self._graph.owner))
            return False
        parent = self.matched.get(self.inventory.parent[found])
        if parent and (change := self._changes.get(parent.task.key)) and change.removes:
            return True
        doubt = f"{key} exists, and the ledger does not list it, so someone else may have made it."
        is_replaced = any(one.forces_replacement for one in changed)
        # With no ledger at all, as in a new state store, nothing would ever be listed.
        if is_replaced or (instance_group_of(found.task) and self._discovery.ledger.place):
            self.guards[key] = (
                f"{doubt} Rename ours or, to let boatyard {'replace' if is_replaced else 'change'} "
                f"that one, add --adopt {key}"
            )
        else:
            self.warnings.append(CodedWarning("unlisted-change", f"{doubt} This plan changes it."))
        return True

    def _keep_what_is_named(self) -> None:
        """Release what the spec names by id, and refuse a plan that would also own or remove it."""
        same = self.inventory.same_as
        managed = {same(f): node for f, node in self.matched.items() if not node.task.shared}
        for found, node in self.matched.items():
            if node.task.shared and (own := managed.get(same(found))):
                self._problems.append(ownership.two_meanings(found, own.task.key, node.source))
        kept = find_kept(self.inventory, self._names, managed.keys())
        self.released = {found: why for found, why in kept.reasons.items() if found not in managed}
        self._problems += kept.problems
        if back := [
            n.task.key for f, n in managed.items() if f.owner and self.inventory.was_kept(f)
        ]:
            self.warnings.append(ownership.taken_back(back))
        for change in self._changes.values():
            if change.found and change.removes and (reason := kept.reasons.get(same(change.found))):
                self._problems.append(f"{change.key} would have to be replaced, but {reason}.")

    def _is_someone_elses(self, node: TaskNode, found: Existing) -> bool:
        if node.task.shared or not node.task.marked or found.owner == self._graph.owner.id:
            return False
        # What a run only reads may have been made by hand, but not by a namesake.
        return node.lifecycle.writes or found.owner is not None

    def _value(self, ref: values.Ref) -> str | None:
        """Return what a reference will stand for, if that is known before the apply."""
        task = self._graph[ref.key].task
        change = self._changes.get(ref.key)
        if change and change.action is Action.REPLACE and not isinstance(task, CreatesFirst):
            # Even under the same name it is another resource, and its users must follow.
            return None
        if (change and change.makes) or type(task) in self._listing.denied:
            return self._known(ref)
        value = self._discovery.attribute(ref)
        # An attribute that repeats a field, such as a subnet's range, changes with that field.
        old_values = [one.before for one in change.differences] if change else []
        return None if ref.attribute != "id" and value in old_values else value

    def _known(self, ref: values.Ref) -> str | None:
        change = self._changes.get(ref.key)
        task = change.desired if change and change.desired else self._graph[ref.key].task
        return task.known().get(ref.attribute)

    def _can_be_completed(self, desired: Task) -> bool:
        """Return whether each reference that is still open will be filled in by the apply."""
        absent = sorted({ref.key for ref in desired.references()} - self._changes.keys())
        for node in map(self._graph.__getitem__, absent):
            if type(node.task) in self._listing.denied:
                self._problems.append(f"{desired.key} needs {node.task.key}, which cannot be read.")
            elif isinstance(node.task, LookUp) or not node.lifecycle.writes:
                self._problems.append(_missing(node))
            elif not self._problems:
                self._problems.append(f"{desired.key} needs a value that {node.task.key} lacks.")
        return not absent

    def _following_parent(self, task: Task, difference: Difference) -> Difference:
        """Make the difference force a replacement if it names a parent that is replaced."""
        own = next(own for own in fields_of(type(task)) if own.name == difference.field)
        if own.has(PARENT):
            for ref in values.references(difference.after):
                if ref.key in self._changes and self._changes[ref.key].removes:
                    return dataclasses.replace(difference, forces_replacement=True)
        return difference

    def _report_difference(self, node: TaskNode, changed: list[Difference]) -> None:
        details = "; ".join(
            f"{one['path']} is {values.spell(one['before'])}, not {values.spell(one['after'])}"
            for one in map(difference_json, changed)
        )
        why = "it is shared" if node.task.shared else f"its lifecycle is {node.lifecycle}"
        message = f"{node.task.key} differs from the spec, and {why}: {details}"
        is_error = node.lifecycle is Lifecycle.EXISTS_AND_VALIDATES
        (self._problems if is_error else self.warnings).append(
            CodedWarning("differs-from-spec", message)
        )

    def in_ledger(self, task: Task) -> tuple[str, dict[str, object]]:
        """Return the task's key and `KEY` fields as the ledger has them.

        Our own resources appear by name, since they may not exist yet, and shared ones by id.
        """

        def id_if_shared(ref: values.Ref) -> str | None:
            return self._discovery.attribute(ref) if self._graph[ref.key].task.shared else None

        key_fields = named(values.resolve(task.key_fields, id_if_shared))
        return key_of(type(task), key_fields), key_fields

    def _record(
        self,
        action: Action,
        node: TaskNode,
        desired: Task,
        found: Existing | None,
        changed: list[Difference],
    ) -> None:
        ledger_key, key_fields = self.in_ledger(node.task)
        self._changes[node.task.key] = Change(
            action=action,
            kind=type(desired),
            key=node.task.key,
            lifecycle=node.lifecycle,
            differences=tuple(changed),
            desired=desired,
            found=found,
            ledger_key=ledger_key,
            key_fields=key_fields,
        )

    def _prune(self) -> None:
        unwanted = {
            found: None
            for found in self.inventory.resources
            if found not in self.matched and self._listing.prunes(type(found.task))
            if self.inventory.same_as(found) not in self.released and not self._stays(found)
        }
        replaced = {change.found for change in self._changes.values() if change.removes}
        pruning = prune(unwanted, replaced, self._graph, self.inventory, self._discovery)
        self._changes |= pruning.deletions
        self._problems += pruning.problems
        self.warnings += pruning.warnings


def _missing(node: TaskNode) -> str:
    if node.task.shared:
        hint = node.task.hint_if_missing()
        return f"{node.task.key} was not found. It comes from {node.source}. {hint}".strip()
    return (
        f"{node.task.key} does not exist, and its lifecycle in this run is {node.lifecycle}. "
        f"Create it first, with --phase {node.task.phase} or with no --phase or override."
    )
