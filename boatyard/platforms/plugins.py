"""Plug-ins: other packages that add kinds, builders, checks or a whole platform."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import entry_points

from boatyard.cloudup.platform import Platform
from boatyard.errors import BoatyardError
from boatyard.model.builder import Builder
from boatyard.model.check import OfflineCheck, PlanCheck
from boatyard.tasks.task import Task

ENTRY_POINTS = "boatyard.plugins"


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """What one entry point of the group `boatyard.plugins` names."""

    platform: str | Platform
    """The name of the platform to add to, such as `aws`, or a new platform."""
    kinds: Sequence[type[Task]] = ()
    builders: Sequence[Builder] = ()
    """Functions that add tasks to the graph."""
    offline_checks: Sequence[OfflineCheck] = ()
    """Functions of the spec and the graph, which also run before Terraform is written."""
    plan_checks: Sequence[type[PlanCheck]] = ()
    """Checks that read the cloud during discovery, and then judge the plan."""
    codes: Sequence[str] = ()
    """The codes of its checks' warnings, which `--fail-on` then takes."""

    def added_to(self, platform: Platform) -> Platform:
        return replace(
            platform,
            all_kinds=(*platform.all_kinds, *self.kinds),
            builders=(*platform.builders, *self.builders),
            offline_checks=(*platform.offline_checks, *self.offline_checks),
            plan_checks=(*platform.plan_checks, *self.plan_checks),
        )


@functools.cache
def installed_plugins() -> list[Plugin]:
    """Load every plug-in. One that fails stops the run, since a plan without it would be wrong."""
    plugins = []
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name):
        try:
            plugin = entry.load()
            if not isinstance(plugin, Plugin):
                raise TypeError("it is not a boatyard.Plugin")
        except Exception as error:
            raise BoatyardError(
                f"The plug-in {entry.name} ({entry.value}) cannot be loaded: {error}. "
                "Mend it, or uninstall it."
            ) from error
        plugins.append(plugin)
    return plugins


def new_platforms() -> dict[str, Platform]:
    platforms = (plugin.platform for plugin in installed_plugins())
    return {one.name: one for one in platforms if isinstance(one, Platform)}
