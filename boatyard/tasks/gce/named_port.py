from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import Annotated, Self

from boatyard.clouds.google import Google, Json
from boatyard.tasks import values
from boatyard.tasks.gce.base import LINK, last_part, until_fresh
from boatyard.tasks.gce.instance_group_manager import InstanceGroupManager, group_of, manager_of
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import KEY, PARENT, UNCOMPARED, RefTo
from boatyard.tasks.task import Attributes, Found, Scope, Task
from boatyard.tasks.terraform import Resource


@dataclass(frozen=True, kw_only=True)
class NamedPort(Task):
    """One named port of a manager's instance group. The group's other ports stay as they are."""

    phase = Phase.CLUSTER
    marked = False
    reads = "compute.instanceGroups.aggregatedList"
    writes = "compute.instanceGroups.get setNamedPorts"

    manager: Annotated[str, KEY, LINK, RefTo(InstanceGroupManager), PARENT]
    name: Annotated[str, KEY]
    port: int
    zone: Annotated[str, UNCOMPARED]

    @classmethod
    def discover(cls, google: Google, scope: Scope) -> Iterator[Found[Self]]:
        if not (scope.wanted(cls) or scope.remembered(cls)):
            return
        groups = list(google.compute.all("instanceGroups.aggregatedList"))
        managers = {found.id for found in scope.found(InstanceGroupManager)}
        for group in groups:
            manager = manager_of(group["selfLink"])
            for entry in group.get("namedPorts", ()) if manager in managers else ():
                zone = last_part(group["zone"])
                task = cls(manager=manager, name=entry["name"], port=entry["port"], zone=zone)
                yield Found(task, task._id)

    def create(self, google: Google) -> Attributes:
        self._exchange(google, remove=[], add=[self._entry])
        return {"id": self._id}

    def update(self, google: Google, found: Found[Self], changed: Set[str]) -> None:
        self._exchange(google, remove=[found.task._entry], add=[self._entry])

    @classmethod
    def delete(cls, google: Google, found: Found[Self]) -> None:
        found.task._exchange(google, remove=[found.task._entry], add=[])

    def terraform(self) -> Resource:
        (manager,) = values.references(self.manager)
        return Resource(
            "google_compute_instance_group_named_port",
            f"{last_part(manager.key)}-{self.name}",
            {"group": group_of(self.manager), "zone": self.zone, **self._entry},
        )

    @property
    def _id(self) -> str:
        return f"{group_of(self.manager)}/{self.port}/{self.name}"

    @property
    def _entry(self) -> Json:
        return {"name": self.name, "port": self.port}

    def _exchange(self, google: Google, remove: list[Json], add: list[Json]) -> None:
        where = {"zone": self.zone, "instanceGroup": last_part(self.manager)}
        read = google.compute.call if add else google.compute.get

        def read_and_write() -> None:
            group = read("instanceGroups.get", **where) or {}
            before = group.get("namedPorts", [])
            after = [entry for entry in before if entry not in remove]
            after += [entry for entry in add if entry not in after]
            if after != before:
                body = {"namedPorts": after, "fingerprint": group["fingerprint"]}
                google.compute.call("instanceGroups.setNamedPorts", **where, body=body)

        until_fresh(read_and_write)
