"""Where a rotation stands, as told by the record of keysets and by the instances' user data."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from boatyard.operate.keypairs.users import KeyUsers
from boatyard.tasks.bucket.keysets import Keysets

STAGES = ("create", "promote", "distrust")
EXPORT_AFTER = {
    "create": "Run `boatyard export kubeconfig`, and give every client of the API the new "
    "certificate-authority-data. After the next stage, a client without it cannot connect.",
    "promote": "Run `boatyard export kubeconfig --admin`, and replace every client certificate "
    "and service-account token that is used outside the cluster. The next stage ends the old ones.",
    "distrust": "Run `boatyard export kubeconfig` again, so that clients stop trusting the old CA.",
}


@dataclass(frozen=True)
class Rotation:
    """The progress of `rotate keypairs`."""

    cluster: str
    keysets: list[str]
    done: list[str]
    """The steps that this call took."""
    left: list[str]
    """The steps to come, in order: `create`, `promote`, `distrust`, `update` and `roll`."""
    advice: str = ""
    """What to do about kubeconfigs now."""

    @property
    def finished(self) -> bool:
        return not self.left

    def to_json(self) -> dict[str, Any]:
        return {"format": 1, **asdict(self), "finished": self.finished}


def standing(record: Keysets, names: Sequence[str], users: KeyUsers) -> tuple[list[str], list[str]]:
    """Return the keysets to work on, and the steps left. With none under way, all start anew."""
    sets = {name: record.keysets[name] for name in names}
    to_update = [name for name, one in sets.items() if users.groups_before(name, one.step)]
    to_roll = [
        name for name, one in sets.items() if one.rolling or users.instances_before(name, one.step)
    ]
    left = ["update", "roll"] if to_update else ["roll"] if to_roll else []
    stages: Sequence[str] = () if left else STAGES
    if any(one.newer for one in sets.values()):
        stages = STAGES[1:]
    elif any(one.older for one in sets.values()):
        stages = STAGES[2:]
    begun = [n for n, one in sets.items() if one.newer or one.older or n in to_update + to_roll]
    return begun or list(names), left + [s for stage in stages for s in (stage, "update", "roll")]


def stage_before(left: Sequence[str]) -> str:
    """Return the stage that ends where these steps begin."""
    return STAGES[STAGES.index(left[0]) - 1] if left else STAGES[-1]
