"""What only a few kinds need. Most kinds use nothing from this module.

A kind takes a trait by adding the class to its bases. It meets a protocol by having its member.
"""

from typing import TYPE_CHECKING, Any, ClassVar, Protocol, runtime_checkable

if TYPE_CHECKING:
    from boatyard.tasks.task import Found, Scope, Task


class MadeByCluster:
    """The running cluster makes the resource, so only `delete cluster` ever lists it."""


class CreatesFirst:
    """A replacement can stand beside the original, which is deleted once it is unused."""

    def stays_beside(self, successor: Any) -> bool:
        """Return whether this original is kept for as long as a task has its key."""
        return False


class RemadeWithItsNodes:
    """Replacing it deletes running nodes first, so that needs `--allow-data-loss`.

    The ledger keeps what it was made with. It is not replaced to ask for the same thing again.
    """

    status_fields: ClassVar[tuple[str, ...]] = ("usable",)
    """Immutable fields that say how the resource has fared, and that a new one may mend."""


class BucketFile:
    """A file in a bucket. Anything may still read it, so it is deleted when all else is done."""

    written_first: ClassVar[bool] = False
    """Whether a run writes nothing else until the file is written, as with the keys."""


def is_written_first(kind: type) -> bool:
    return issubclass(kind, BucketFile) and kind.written_first


class Prepares:
    """A kind whose `create` starts with slow work that needs no cloud, such as making a key."""

    def prepare(self) -> None:
        """Start that work in the background, while the run takes the lock. Write nothing."""


@runtime_checkable
class CanBeLost(Protocol):
    """A resource whose absence can mean that data was lost, and not that the cluster is new."""

    def loss_if_created(self, scope: "Scope") -> str | None:
        """Return why it must have existed before, and how to get it back in place of a new one."""


@runtime_checkable
class HasImportId(Protocol):
    """A resource that Terraform's `import` knows by something other than its id."""

    @classmethod
    def import_id(cls, found: "Found[Any]") -> str | None:
        """Return the id to import by, or `None` if Terraform cannot import the kind."""


def instance_group_of(task: "Task") -> str | None:
    """Return the spec's group whose machines the task runs, as the cloud spells its name.

    A kind that runs machines gives that in a property `instance_group`.
    """
    return getattr(task, "instance_group", None)


def unseen_by_machines(template: "Task") -> tuple[str, ...]:
    """Return the fields of a template of machines whose change leaves them up to date.

    A kind that has any lists them in `unseen_by_machines`.
    """
    return getattr(template, "unseen_by_machines", ())
