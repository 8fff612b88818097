"""Why instances must not be replaced: their successors could not boot or could not join."""

from collections.abc import Sequence

from boatyard.node import layout
from boatyard.operate.roll import versions
from boatyard.operate.roll.nodes import NodeClient
from boatyard.operate.roll.plan import GroupPlan
from boatyard.platforms.kubeadm.groups import RunningCluster
from boatyard.tasks.bucket.keysets import Keysets


def refusals(site: RunningCluster, api: NodeClient | None, plans: Sequence[GroupPlan]) -> list[str]:
    return versions.refusals(site, api, plans) + lost_keys(site, plans)


def lost_keys(site: RunningCluster, plans: Sequence[GroupPlan]) -> list[str]:
    """A running instance may hold the last copy of a key that its successor would wait for."""
    groups = (plan.group for plan in plans if plan.due)
    if not any(group.is_control_plane or group.is_api_server for group in groups):
        return []
    record = Keysets.read_unless_lost(site.home)
    paths = {one.path for one in site.home.list(layout.KEYS)}
    return list(record.lost_signers(site.home.url, paths, layout.KEY_NAMES))
