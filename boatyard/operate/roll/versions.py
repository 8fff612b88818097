"""Kubernetes' rules on which versions may run together, as they bear on a rolling update.

The running version is that of the control plane's Nodes. With `--cloudonly` it is the version that
the control plane last published, and nothing is checked if there is none.
"""

import json
import re
from collections.abc import Sequence

from boatyard.clouds.storage import Storage
from boatyard.errors import BoatyardError
from boatyard.node import layout
from boatyard.operate.roll.nodes import NodeClient
from boatyard.operate.roll.plan import GroupPlan
from boatyard.platforms.kubeadm.groups import RunningCluster
from boatyard.platforms.kubeadm.reasons import boot_settings

Version = tuple[int, ...]


def parse(text: str) -> Version:
    return tuple(map(int, re.findall(r"\d+", text)[:3]))


def published_version(home: Storage) -> Version | None:
    """What the control plane last told joining nodes."""
    return version_in(home, layout.JOIN)


def skew_problems(
    home: Storage,
    plans: Sequence[GroupPlan],
    running: dict[str, Version],
    servers: dict[str, Version],
) -> list[str]:
    """By cloud group, `running` has the control plane's versions and `servers` the APIServer
    role's. `plans` go in their order."""
    running, servers = dict(running), dict(servers)
    problems = []
    for plan in plans:
        if not (plan.due and plan.pace.replaces and plan.group.has_nodes and running):
            continue
        # The template's version counts, since the spec's may not have been applied.
        config = boot_settings(plan.fleet.template).get("objects", {}).get("config.json")
        if not (target := config and version_in(home, config["path"])):
            problems.append(
                f"cannot tell which version {plan.group.group.name} would boot. "
                "Run `boatyard update cluster --yes` first."
            )
            continue
        oldest, newest = min(running.values()), max(running.values())
        move = f"{plan.group.group.name} would boot Kubernetes {_text(target)}"
        # No kubelet may be newer than an API server, and no two of those two minors apart.
        behind = min(servers.values(), default=target)
        outruns = f"{move}, and an APIServer group runs {_text(behind)}. Roll that group first."
        if not plan.group.is_control_plane:
            if target > oldest:
                problems.append(
                    f"{move}, which is newer than the control plane's {_text(oldest)}. "
                    "Roll the control plane first."
                )
            elif plan.group.is_api_server:
                servers[plan.group.key] = target
            elif target > behind:
                problems.append(outruns)
            continue
        if target[:2] > (oldest[0], oldest[1] + 1):
            problems.append(
                f"{move}, and the control plane runs {_text(oldest)}. Go one minor version at a "
                f"time: set kubernetesVersion to {oldest[0]}.{oldest[1] + 1}.x first."
            )
        elif target[:2] < newest[:2]:
            problems.append(
                f"{move}, and the control plane runs {_text(newest)}. "
                "Kubernetes cannot go back a minor version."
            )
        elif target[:2] > (behind[0], behind[1] + 1):
            problems.append(outruns)
        running[plan.group.key] = target
    return list(dict.fromkeys(problems))


def _text(version: Version) -> str:
    return ".".join(map(str, version))


def version_in(home: Storage, path: str) -> Version | None:
    if (stored := home.read(path)) is None:
        return None
    try:
        return parse(json.loads(stored.data)["kubernetesVersion"]) or None
    except (ValueError, LookupError, TypeError) as error:
        raise BoatyardError(f"{home.url}/{path} is damaged ({error!r}).") from error


def older_kubelets(site: RunningCluster, api: NodeClient) -> dict[str, list[str]]:
    """Say, by provider id, which nodes run an older version than the spec's.

    One that starts before the control plane is upgraded takes the control plane's version for
    life, though it is made from the newest template.
    """
    wanted, older = parse(site.spec.cluster.kubernetes_version), {}
    for provider_id, node in api.by_provider_id().items():
        version = parse(node.get("status", {}).get("nodeInfo", {}).get("kubeletVersion", ""))
        if version and version < wanted:
            older[provider_id] = [f"its kubelet is {_text(version)}"]
    return older


def refusals(site: RunningCluster, api: NodeClient | None, plans: Sequence[GroupPlan]) -> list[str]:
    """Why the versions forbid rolling these groups, in this order."""
    control_plane = [group for group in site.groups if group.is_control_plane]
    running: dict[str, Version] = {}
    nodes = api.by_provider_id() if api else {}
    servers: dict[str, Version] = {}
    for group in site.groups if nodes else ():
        if not (group.is_control_plane or group.is_api_server):
            continue
        known = running if group.is_control_plane else servers
        for machine in group.fleet().machines:
            info = nodes.get(machine.provider_id, {}).get("status", {}).get("nodeInfo", {})
            if version := parse(info.get("kubeletVersion", "")):
                known[group.key] = min(version, known.get(group.key, version))
    if not running and (published := published_version(site.home)):
        running = {group.key: published for group in control_plane}
    return skew_problems(site.home, plans, running, servers)
