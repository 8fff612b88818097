"""Warnings for dangerous differences in the cluster's own resources, which the plan would undo.

What others added beside those resources stays, and each kind warns of that itself.
The cloud does not say who changed a value. So an edit of the spec that narrows a GCE firewall rule,
or takes a wildcard out of a policy, gets the warning too until it is applied.
"""

from collections.abc import Container, Iterator, Sequence

from boatyard.cloudup.plan import Change
from boatyard.cloudup.review.risks import described, ports_only_in, some
from boatyard.errors import CodedWarning
from boatyard.tasks.access import Clause, gained
from boatyard.tasks.rules import POLICY
from boatyard.tasks.task import Task, fields_of


def drift_warnings(changes: Sequence[Change], made: Container[str]) -> Iterator[CodedWarning]:
    """Warn of open ports and wide access that the spec lacks. `made` has the ledger's keys."""
    for change in changes:
        if not change.found:
            continue
        actual, desired = change.found.task, change.desired
        if not desired and (actual.marked or change.ledger_key in made):
            continue  # It has only left the spec. A rule that was edited by hand has a new key.
        if ports := ports_only_in(actual, desired):
            yield CodedWarning(
                "open-to-internet",
                f"{change.key} is open to the internet ({some(ports)}), and the spec does not ask "
                "for that. This plan closes it.",
            )
        if desired and (clauses := list(_extra_wildcards(actual, desired))):
            yield CodedWarning(
                "unexpected-access",
                f"{change.key} allows {some(map(described, clauses))}, and the spec does not. "
                "This plan takes that away.",
            )


def _extra_wildcards(actual: Task, desired: Task) -> Iterator[Clause]:
    """Yield the extra grants of a whole service, or to everyone.

    Narrower ones do not count, since an ordinary edit of the spec takes those away too.
    """
    for name in (own.name for own in fields_of(type(actual)) if own.has(POLICY)):
        if (wanted := getattr(desired, name)) is not None:
            for clause in gained(wanted, getattr(actual, name) or {}, "Allow"):
                is_every_action = clause.action.rpartition(":")[2] == "*"
                if (
                    is_every_action
                    or clause.action.startswith("all but ")
                    or clause.principal == "*"
                ):
                    yield clause
