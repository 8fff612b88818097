"""Noticing fields that are updated in pass after pass.

Such a field is held until the spec wants another value or a pass finds the two values equal. The
resource's other fields are still updated. Secrets are never held, and neither are resources that
are created or replaced again and again.
"""

from boatyard.cloudup.hold import Hold, hold_of
from boatyard.cloudup.plan import Action, Plan

MOST_UPDATES = 3


class Unsettled:
    """Threads may share it, as long as each cluster has one pass at a time."""

    def __init__(self) -> None:
        self._updates: dict[str, dict[Hold, int]] = {}

    def held(self, name: str) -> set[Hold]:
        """For `Options.hold`."""
        updates = self._updates.get(name, {})
        return {hold for hold, times in updates.items() if times >= MOST_UPDATES}

    def note(self, name: str, plan: Plan) -> None:
        """Take in a plan that was applied, even an empty one. What it lacks has settled."""
        before = self._updates.get(name, {})
        updated = {
            hold: before.get(hold, 0) + 1
            for change in plan.changes
            if change.action is Action.UPDATE
            for difference in change.differences
            if (hold := hold_of(change.key, difference))
        }
        self._updates[name] = updated | dict.fromkeys(plan.held, MOST_UPDATES)

    def forget(self, name: str) -> None:
        self._updates.pop(name, None)
