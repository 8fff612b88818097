"""What the parts of an HTTP load balancer have in common: a name that ends in `--UID`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from boatyard.clouds.google import Google, Json
from boatyard.tasks.gce.base import ComputeTask, owner_in, until_fresh
from boatyard.tasks.task import Found, Scope


def uid_in(name: str) -> str | None:
    _, separator, uid = name.rpartition("--")
    return uid if separator else None


@dataclass(frozen=True, kw_only=True)
class IngressTask(ComputeTask):
    @classmethod
    def discover(cls, google: Google, scope: Scope) -> Iterator[Found[Self]]:
        """What is ours under any UID, and what is anyone's under the UID that we want."""
        uids = {uid_in(task.name) for task in scope.wanted(cls)}
        for item in cls.listed(google, scope):
            is_ours = owner_in(item.get("description")) == scope.owner.id
            if (is_ours or uid_in(item["name"]) in uids) and (found := cls.found(item)):
                yield found

    def problem_if_foreign(self) -> str:
        return (
            f"So the ingress UID {uid_in(self.name)!r} is in use: "
            "set the annotation boatyard.io/ingress-uid to another."
        )

    def rewrite(self, google: Google, verb: str, body: Json) -> None:
        """`patch` or `update`, with the fingerprint that both need."""

        def read_and_write() -> None:
            fingerprint = self.call(google, "get").get("fingerprint")
            self.call(google, verb, body={**body, "fingerprint": fingerprint})

        until_fresh(read_and_write)
