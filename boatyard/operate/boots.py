"""Reads the consoles of the instances that are not ready, and groups them by what they say.

While the API does not answer, no instance has a ready Node. A wait reads the consoles every 30
seconds, and a roll with `--cloudonly` reads none.
"""

import itertools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from boatyard.clouds.errors import AccessDenied, CloudError
from boatyard.operate.console import BootState, BootStatus, boot_status, cleaned
from boatyard.operate.roll.nodes import Json, is_ready
from boatyard.operate.roll.plan import staying
from boatyard.platforms.kubeadm.groups import CloudGroup, RunningCluster
from boatyard.tasks.fleet import Fleet, Machine
from boatyard.wording import count

MOST_CONSOLES = 12
MOST_LINES = 20
MOST_NAMED = 3

# Times and addresses differ between instances that have the same fault.
_OWN_NUMBERS = re.compile(r"\d+([.:T-]\d+){3,}|\d\d:\d\d:\d\d")


@dataclass(frozen=True)
class BootReport:
    """What the consoles of one or more instances say."""

    instances: tuple[str, ...]
    groups: tuple[str, ...]
    state: BootState
    message: str

    def to_json(self) -> dict[str, Any]:
        where = {"instances": list(self.instances), "groups": list(self.groups)}
        return {**where, "state": self.state.value, "message": self.message}

    @property
    def heading(self) -> str:
        more = len(self.instances) - MOST_NAMED
        names = ", ".join(self.instances[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
        return f"{names} of {', '.join(self.groups)}:"


def read_boots(
    site: RunningCluster,
    fleets: Mapping[CloudGroup, Fleet],
    nodes: Mapping[str, Json],
    excused: Collection[str],
) -> list[BootReport]:
    """Report on up to `MOST_CONSOLES` instances with no ready Node, the likeliest cause first."""
    chosen = [one for one in _not_ready(fleets, nodes) if one[1].id not in excused][:MOST_CONSOLES]
    alike: dict[str, list[tuple[CloudGroup, Machine, BootStatus]]] = {}
    for group, machine, found in site.discovery.each(lambda one: (*one, _read(*one)), chosen):
        cause = _OWN_NUMBERS.sub("", found.text.replace(machine.id, ""))
        alike.setdefault(cause, []).append((group, machine, found))
    reports = [
        BootReport(
            instances=tuple(machine.id for _, machine, _ in same),
            groups=tuple(dict.fromkeys(group.group.name for group, _, _ in same)),
            state=same[0][2].state,
            message=same[0][2].text,
        )
        for same in alike.values()
    ]
    return sorted(reports, key=lambda report: list(BootState).index(report.state))


def boot_lines(reports: Sequence[BootReport]) -> list[str]:
    """Return the reports as text that fits one screen."""
    lines: list[str] = []
    for index, report in enumerate(reports):
        own = [report.heading, *(f"  {line}" for line in report.message.splitlines())]
        if len(lines) + len(own) >= MOST_LINES:
            left = count(sum(len(each.instances) for each in reports[index:]), "more instance")
            return [*lines, f"... and {left}, which `validate cluster -o json` shows"]
        lines += own
    return lines


def _not_ready(
    fleets: Mapping[CloudGroup, Fleet], nodes: Mapping[str, Json]
) -> Iterator[tuple[CloudGroup, Machine]]:
    """Yield the control plane's first, then one of each group in turn."""
    by_group = [
        [
            (group, one)
            for one in staying(fleet)
            if not (one.launch_error or is_ready(nodes.get(one.provider_id, {})))
        ]
        for group, fleet in sorted(fleets.items(), key=lambda item: not item[0].is_control_plane)
        if group.has_nodes
    ]
    for turn in itertools.zip_longest(*by_group):
        yield from filter(None, turn)


def _read(group: CloudGroup, machine: Machine) -> BootStatus:
    try:
        return boot_status(group.console(machine))
    except AccessDenied as error:
        hint = f"To see why an instance does not boot, allow {error.call}, which reads its console."
        return BootStatus(BootState.UNREADABLE, hint)
    except CloudError as error:
        return BootStatus(
            BootState.UNREADABLE, "\n".join(cleaned(f"The console cannot be read: {error}"))
        )
