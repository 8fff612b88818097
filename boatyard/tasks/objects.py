"""Objects under `CONFIGBASE/boatyard/`, on either cloud. They are ours by where they are."""

import base64
import dataclasses
import hashlib
import json
from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import Annotated, Any, Self

from boatyard.clouds.storage import open_storage
from boatyard.node import layout
from boatyard.tasks import values
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import KEY, UNCOMPARED, version_order
from boatyard.tasks.task import Attributes, Found, LookUp, Scope, Task
from boatyard.tasks.terraform import Block, Call, File, Resource

FOLDERS = (layout.NODES, layout.CONTROL_PLANE)
VERSION = f"{layout.CONTROL_PLANE}version.json"
NOT_PUBLISHED = (layout.JOIN, layout.SNAPSHOTS, layout.KEYS, VERSION)


@dataclass(frozen=True, kw_only=True)
class _Listed(LookUp):
    """One object of the listing that the kinds share."""

    reads = "s3:ListObjectsV2 storage.objects.list"

    path: Annotated[str, KEY]
    md5: str | None

    @classmethod
    def discover(cls, cloud: Any, scope: Scope) -> Iterator[Found[Self]]:
        for one in open_storage(scope.home, client=cloud).list():
            if one.path.startswith(FOLDERS):
                yield Found(cls(path=one.path, md5=one.md5), one.path)


def listing(scope: Scope) -> dict[str, str | None]:
    """Each object's MD5 by its path."""
    return {found.id: found.task.md5 for found in scope.found(_Listed)}


@dataclass(frozen=True, kw_only=True)
class Published(Task):
    """An object whose content follows from the spec."""

    phase = Phase.CLUSTER

    path: Annotated[str, KEY]
    home: Annotated[str, UNCOMPARED]

    def data(self) -> bytes:
        raise NotImplementedError

    def holding(self, data: bytes) -> Self:
        """The task that stands for this object when it has that content."""
        raise NotImplementedError

    def object_resource(self, bucket: str, name: str, body: dict[str, Any]) -> Resource:
        raise NotImplementedError

    def resource(self, **body: Any) -> Resource:
        bucket, _, name = f"{self.home}/{self.path}".partition("://")[2].partition("/")
        return self.object_resource(bucket, name, body)

    @classmethod
    def discover(cls, cloud: Any, scope: Scope) -> Iterator[Found[Self]]:
        listed = listing(scope)
        # Here and not in `each`, which would hide another kind's failure to be listed.
        present = [(one, scope.resolve(one)) for one in scope.wanted(cls) if one.path in listed]

        def look(pair: tuple[Self, Self | None]) -> Found[Self] | None:
            task, filled = pair
            if filled and _md5(filled.data()) == listed[task.path]:
                return Found(filled, task.path, scope.owner.id)
            stored = open_storage(scope.home, client=cloud).read(task.path)
            if stored is None:
                return None
            attributes = {"version": stored.version}
            return Found(task.holding(stored.data), task.path, scope.owner.id, attributes)

        yield from filter(None, scope.each(look, present))

    def create(self, cloud: Any) -> Attributes:
        open_storage(self.home, client=cloud).write(self.path, self.data(), replacing=None)
        return {"id": self.path}

    def update(self, cloud: Any, found: Found[Self], changed: Set[str]) -> None:
        home = open_storage(self.home, client=cloud)
        version = found.attributes.get("version")
        # It was as wanted, and so was not read, until the plan replaced something that it names.
        if version is None and (stored := home.read(self.path)):
            version = stored.version
        home.write(self.path, self.data(), replacing=version)


@dataclass(frozen=True, kw_only=True)
class ManagedFile(Published):
    """A file that instances read. When the cluster is deleted, a whole folder of them."""

    deleted_last = True

    content: str | None = None
    """The text itself or, where there is `base64`, its size."""
    base64: Annotated[str | None, UNCOMPARED] = None

    @classmethod
    def of_bytes(cls, home: str, path: str, data: bytes) -> Self:
        encoded = base64.b64encode(data).decode()
        return cls(home=home, path=path, content=f"({len(data)} bytes)", base64=encoded)

    def data(self) -> bytes:
        return base64.b64decode(self.base64) if self.base64 else (self.content or "").encode()

    def holding(self, data: bytes) -> Self:
        if self.base64 is None:
            return dataclasses.replace(self, content=data.decode(errors="replace"))
        if data == self.data():
            return self
        return dataclasses.replace(self, content=f"({len(data)} other bytes)")

    @classmethod
    def discover(cls, cloud: Any, scope: Scope) -> Iterator[Found[Self]]:
        paths = listing(scope).keys()
        if scope.deletes_cluster:
            # By the folder, since instances go on writing until they are gone.
            files = [path for path in paths if path not in map(layout.key_path, layout.KEY_NAMES)]
            unwanted = {one for one in FOLDERS if any(path.startswith(one) for path in files)}
        else:
            yield from super().discover(cloud, scope)
            unwanted = {path for path in paths if not path.startswith(NOT_PUBLISHED)}
            # A console's "create folder" makes an object whose name ends so.
            unwanted = {path for path in unwanted if not path.endswith("/")}
            unwanted -= {task.path for task in scope.wanted(cls)}
        for path in unwanted:
            yield Found(cls(home=scope.home, path=path), path, scope.owner.id)

    @classmethod
    def delete(cls, cloud: Any, found: Found[Self]) -> None:
        home = open_storage(found.task.home, client=cloud)
        if found.id in FOLDERS:
            # The keys are another kind's, whose lifecycle may spare them.
            keys = {one.path for one in home.list(layout.KEYS)}
            keys &= set(map(layout.key_path, layout.KEY_NAMES))
            home.purge(found.id, keep=keys.__contains__)
        else:
            home.delete(found.id)

    def terraform(self) -> Resource:
        if values.references(self.content):
            # Not `jsonencode`, which would give other bytes than `create` does.
            return self.resource(content=Call("join", "\n", (self.content or "").split("\n")))
        file = File(self.path.replace("/", "_"), self.data())
        if self.base64 is None:
            return self.resource(content=Call("file", file))
        # This makes Terraform remove an old file after it has changed what names that file.
        return self.resource(source=file, lifecycle=Block(create_before_destroy=True))


@dataclass(frozen=True, kw_only=True)
class KubernetesVersion(Published):
    """The version that was last applied. It goes with the folder that holds it."""

    written_first = True

    path: Annotated[str, KEY] = VERSION
    version: str

    def data(self) -> bytes:
        return f"{json.dumps({'kubernetesVersion': self.version})}\n".encode()

    def holding(self, data: bytes) -> Self:
        try:
            version = str(json.loads(data)["kubernetesVersion"])
        except (ValueError, LookupError, TypeError):
            version = "(unreadable)"
        return dataclasses.replace(self, version=version)

    def problem_with_update(self, found: Self) -> str | None:
        old, new = (version_order(task.version)[:2] for task in (found, self))
        record = f"{self.home}/{self.path}"
        if len(old) < 2:
            return f"{record} is damaged. Restore an earlier version of it, or delete it."
        change = f"kubernetesVersion cannot go from {found.version} to {self.version}"
        if new < old:
            return (
                f"{change}: Kubernetes cannot go back a minor version. "
                f"If no control-plane instance ever ran {found.version}, delete {record}."
            )
        if new > (old[0], old[1] + 1):
            return (
                f"{change}: Kubernetes cannot skip a minor version. "
                f"Apply {old[0]}.{old[1] + 1} and finish its rolling update first."
            )
        return None

    def terraform(self) -> Resource:
        return self.resource(content=self.data().decode())


def _md5(data: bytes) -> str:
    return hashlib.md5(data, usedforsecurity=False).hexdigest()
