"""What a reviewer should look at first: open ports, wider access and lost data.

Access widens when a policy allows a new action, resource or principal or drops a condition or a
`Deny`, and when a change grants a role, attaches a policy, or changes a permissions boundary or a
group's identity. Policies are compared one resource at a time, so a statement that moves to
another policy counts as new.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from boatyard.cloudup.plan import Action, Change, Risk
from boatyard.tasks.access import Clause, gained
from boatyard.tasks.graph import readable
from boatyard.tasks.review import Grant, OpenPort, PublicAddress
from boatyard.tasks.rules import PARENT, POLICY
from boatyard.tasks.task import Task, fields_of

MOST_NAMED = 5


def risks_of(changes: Sequence[Change], *, is_new_cluster: bool = False) -> tuple[Risk, ...]:
    """Return the changes' risks. In a new cluster no access can widen, so only its ports count."""
    going = {
        name
        for change in changes
        if change.found and change.action is Action.DELETE
        for name in (change.found.id, change.found.task.ref())
    }
    risks = []
    for change in changes:
        before, after = change.found.task if change.found else None, change.desired
        if change.removes and change.kind.holds_data:
            risks.append(
                Risk("destroys-data", change.key, f"it holds data, and is {change.action}d")
            )
        if after and (opened := ports_only_in(after, before)):
            risks.append(Risk("opens-port", change.key, f"it lets in {some(opened)}"))
        if not is_new_cluster and after:
            addresses = after.concerns(PublicAddress, before)
            risks += (Risk("opens-port", change.key, one) for one in addresses)
        if not is_new_cluster and (after or not (before and going & set(_parents(before)))):
            risks += (Risk("widens-policy", change.key, one) for one in _widenings(before, after))
    return tuple(replace(risk, message=str(readable(risk.message))) for risk in risks)


def _widenings(before: Task | None, after: Task | None) -> Iterator[str]:
    if after:
        yield from after.concerns(Grant, before)
    either = after or before
    assert either
    for name in (own.name for own in fields_of(type(either)) if own.has(POLICY)):
        old, new = getattr(before, name, None) or {}, getattr(after, name, {})
        if new is not None:
            if allowed := gained(old, new, "Allow"):
                yield f"it allows {some(map(described, allowed))}"
            if undenied := gained(new, old, "Deny"):
                yield f"it stops denying {some(map(described, undenied))}"


def _parents(task: Task) -> Iterator[str]:
    return (getattr(task, own.name) for own in fields_of(type(task)) if own.has(PARENT))


def described(clause: Clause) -> str:
    resource = f" on {clause.resource}" if clause.resource else ""
    return clause.action + resource + (f" to {clause.principal}" if clause.principal else "")


def ports_only_in(task: Task, other: Task | None) -> list[str]:
    """Return what `task` lets in from the internet and `other` does not."""
    others = other.concerns(OpenPort) if other else ()
    return sorted(set(task.concerns(OpenPort)).difference(others))


def some(items: Iterable[str]) -> str:
    names = list(dict.fromkeys(items))
    more = f", and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
