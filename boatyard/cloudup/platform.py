"""A platform: all that the engine is handed about one kind of cluster."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from boatyard.cloudup.discover import Discovery
from boatyard.cloudup.plan import Plan
from boatyard.model.builder import Builder
from boatyard.model.check import OfflineCheck, PlanCheck
from boatyard.spec.spec import BaseSpec
from boatyard.state.documents import Document
from boatyard.tasks.graph import TaskGraph
from boatyard.tasks.lifecycle import Lifecycles
from boatyard.tasks.task import Task
from boatyard.tasks.traits import MadeByCluster

ReadFile = Callable[[str], bytes | None]
"""Returns the content of a file under `configBase`, by its path."""


@dataclass(frozen=True, kw_only=True)
class Platform:
    """One kind of cluster: its kinds, builders, checks and cloud client."""

    name: str
    """The `cloud` of its specs."""
    all_kinds: Sequence[type[Task]]
    builders: Sequence[Builder]
    offline_checks: Sequence[OfflineCheck] = ()
    plan_checks: Sequence[type[PlanCheck]] = ()
    provider: str
    """Terraform's provider, which is `hashicorp/PROVIDER`."""
    provider_versions: str
    own_files: Sequence[str] = ()
    """Paths beside the ledger that no task stands for, and that go when the cluster does."""

    @property
    def kinds(self) -> list[type[Task]]:
        """The kinds that an update lists. A deletion also lists what the cluster itself made."""
        return [kind for kind in self.all_kinds if not issubclass(kind, MadeByCluster)]

    def connect(self, spec: BaseSpec, stop: threading.Event | None) -> Any:
        """Make the `cloud` that its kinds are called with. It makes no call once `stop` is set."""
        raise NotImplementedError

    def account(self, cloud: Any) -> dict[str, str]:
        """Ask whose resources `cloud` works on, in the cloud's own word, such as `project`."""
        return {}

    def provider_settings(self, spec: BaseSpec) -> dict[str, Any]:
        return {}

    def load(self, documents: Sequence[Document]) -> BaseSpec | None:
        """Read a kind of spec that boatyard does not know, if the documents are of that kind."""
        return None

    def lifecycles(self, spec: BaseSpec, given: Lifecycles) -> Lifecycles:
        """Return the lifecycles of a run for which the user has asked for `given`."""
        return given

    def keep_existing(self, spec: BaseSpec, graph: TaskGraph, found: Discovery) -> BaseSpec | None:
        """Return the spec with the cloud's values in place of its defaults, if any differs."""
        return None

    def describe(self, plan: Plan, spec: BaseSpec, graph: TaskGraph, read_old: ReadFile) -> Plan:
        """Add to a plan what its changes mean for the running cluster, such as groups to roll."""
        return plan
