"""What Google's kinds have in common: links, the owner's mark, and listing a collection."""

import dataclasses
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

from boatyard.clouds.errors import Stale
from boatyard.clouds.google import Google, Json
from boatyard.clouds.retry import retrying
from boatyard.tasks.owner import Owner
from boatyard.tasks.rules import IMMUTABLE, KEY, UNCOMPARED, each_text
from boatyard.tasks.task import Attributes, Found, Scope, Task
from boatyard.tasks.terraform import Resource, data_source

# This stands on users' resources, so it can never change.
MARK = re.compile(r"boatyard\.io/owner=([0-9a-f]{16})(?: boatyard\.io/name=(\S+))?")


def mark(owner: Owner, name: str | None = None) -> str:
    """A description, since most of Compute takes no labels. `name` is for a key that the
    resource's own name does not give."""
    return f"boatyard.io/owner={owner.id}" + (f" boatyard.io/name={name}" if name else "")


def owner_in(description: str | None) -> str | None:
    match = MARK.search(description or "")
    return match[1] if match else None


def relative(link: str) -> str:
    """`projects/P/global/networks/N`, which is a resource's id here and in Terraform."""
    return re.sub(r"^https?://.*?/(?=projects/)", "", link)


def last_part(link: str) -> str:
    return link.rpartition("/")[2]


def until_fresh(read_and_write: Callable[[], object]) -> None:
    """Repeat a read-modify-write for as long as someone else gets in between."""
    retrying(read_and_write, {Stale: 60})


LINK = each_text("LINK", relative)
"""A self-link and a relative name are the same."""


@dataclass(frozen=True, kw_only=True)
class ComputeTask(Task):
    """A Compute resource. A kind names its collection, reads one item, and gives its body."""

    collection: ClassVar[str]
    """As in the API's methods, such as `globalAddresses`."""
    path: ClassVar[str]
    """As in its links, such as `global/addresses` or `zones/{location}/disks`."""
    terraform_type: ClassVar[str]

    name: Annotated[str, KEY]
    project: Annotated[str, UNCOMPARED]
    location: Annotated[str, IMMUTABLE] = ""
    """Its region or zone, unless it is global."""
    description: Annotated[str | None, UNCOMPARED] = None

    @classmethod
    def read(cls, item: Json) -> dict[str, Any] | None:
        """The kind's own fields from a listed resource. `None` if it is not of this kind."""
        raise NotImplementedError

    def body(self) -> Json:
        """The kind's own part of what `insert` is sent."""
        raise NotImplementedError

    @classmethod
    def attributes(cls, item: Json) -> Attributes:
        return {}

    def with_mark(self, owner: Owner) -> Self:
        return dataclasses.replace(self, description=mark(owner))

    def known(self) -> Attributes:
        path = self.path.format(location=self.location)
        return {"id": f"projects/{self.project}/{path}/{self.name}", "name": self.name}

    @property
    def where(self) -> dict[str, str]:
        """The arguments that place a call."""
        scope = self.path.partition("/")[0].removesuffix("s")
        return {"project": self.project, **({scope: self.location} if self.location else {})}

    @classmethod
    def discover(cls, google: Google, scope: Scope) -> Iterator[Found[Self]]:
        wanted = scope.wanted(cls)
        names = {task.name for task in wanted if not task.shared}
        shared = {task.known()["id"] for task in wanted if task.shared}
        for item in cls.listed(google, scope):
            is_ours = owner_in(item.get("description")) == scope.owner.id
            is_shared = relative(item["selfLink"]) in shared
            if (is_ours or is_shared or item["name"] in names) and (
                found := cls.found(item, is_shared)
            ):
                yield found

    @classmethod
    def listed(cls, google: Google, scope: Scope) -> Iterator[Json]:
        """The collection in our project, and what is shared from other projects."""
        if cls.path.startswith("global/"):
            yield from google.compute.all(f"{cls.collection}.list")
        else:
            # One listing for all regions or zones. It also has the collection's global items.
            scopes, _, collection = cls.path.split("/")
            for item in google.compute.all(f"{collection}.aggregatedList"):
                if relative(item["selfLink"]).split("/")[2] == scopes:
                    yield item
        elsewhere = [task for task in scope.wanted(cls) if task.project != google.project]
        yield from scope.each(lambda task: task.call(google, "get"), elsewhere)

    @classmethod
    def found(cls, item: Json, shared: bool = False) -> Found[Self] | None:
        if (fields := cls.read(item)) is None:
            return None
        link = relative(item["selfLink"])
        _, project, scopes, location = link.split("/")[:4]
        common = {"name": item["name"], "project": project, "description": item.get("description")}
        task = cls(
            location="" if scopes == "global" else location, shared=shared, **common | fields
        )
        attributes = {"name": item["name"], **cls.attributes(item)}
        return Found(task, link, owner_in(item.get("description")), attributes)

    def call(self, google: Google, verb: str, **arguments: Any) -> Any:
        """Call a method on this very resource, such as `get` or `patch`."""
        named = {_singular(self.path): last_part(self.known()["id"])}
        return google.compute.call(f"{self.collection}.{verb}", **self.where, **named, **arguments)

    def create(self, google: Google) -> Attributes:
        name = last_part(self.known()["id"])
        body = {"name": name, "description": self.description, **self.body()}
        google.compute.call(f"{self.collection}.insert", **self.where, body=body)
        return self.known()

    @classmethod
    def delete(cls, google: Google, found: Found[Self]) -> None:
        named = {_singular(cls.path): last_part(found.id)}
        google.compute.call(f"{cls.collection}.delete", **found.task.where, **named)

    def resource(self, **body: Any) -> Resource:
        common = {"name": self.name, "description": self.description, **self.where}
        return Resource(self.terraform_type, self.name, common | body)

    def terraform_data(self) -> Resource | None:
        return data_source(self.terraform_type, self.name, {"name": self.name, **self.where})

    def hint_if_missing(self) -> str:
        return f"Check that {self.known()['id']} exists." if self.shared else ""


def _singular(path: str) -> str:
    """The argument that names one item of a collection."""
    return re.sub(r"(?<=ss)es$|s$", "", re.sub(r"ies$", "y", last_part(path)))
