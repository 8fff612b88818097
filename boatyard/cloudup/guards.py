"""What a plan may not do until a flag says so."""

from collections.abc import Collection, Iterator, Sequence

from boatyard.cloudup.plan import Change


def data_guards(changes: Sequence[Change], allowed: Collection[str]) -> Iterator[str]:
    for change in changes:
        if change.removes and change.kind.holds_data and change.key not in allowed:
            yield (
                f"{change.key} holds data, and this plan would {change.action} it. "
                f"To allow that, add --allow-data-loss {change.key}"
            )
