"""Finding resources whose listing has neither tags nor a filter for them.

Each resource's tags cost a call, so names and descriptions say which are worth asking about.
"""

from collections.abc import Iterable

from boatyard.tasks.aws.base import OWNER_TAG, TaggedTask, cluster_filter
from boatyard.tasks.owner import Owner
from boatyard.tasks.task import Scope

HASH_LENGTH = 7
"""What a shortened name ends with: a dash and six characters."""


def owner_description(owner: Owner) -> str:
    """A listing shows this, even where shortening has cut the cluster out of the name."""
    return f"{OWNER_TAG}={owner.id}"


def wanted_names(scope: Scope, kind: type[TaggedTask]) -> set[str]:
    return {task.name for task in scope.wanted(kind)}


def tagged_for(owner: Owner, keys: Iterable[str]) -> bool:
    return not set(cluster_filter(owner)["Values"]).isdisjoint(keys)


def might_spell(name: str, whole: str, limit: int) -> bool:
    """Whether `name` is `whole`, or could be `whole` shortened to `limit` characters."""
    if len(whole) <= limit:
        return name == whole
    return len(name) == limit and whole.startswith(name[:-HASH_LENGTH])
