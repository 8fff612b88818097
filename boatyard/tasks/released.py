"""Keeps a kind working that uses the flags and hooks that `Task` had in release 0.1.

No kind in boatyard uses them. What cannot be kept working fails when the class is defined.

That is `written_first` on what is not a file, and a flag set to `False` against its base. A kind
also cannot call a removed hook through `super()`.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from boatyard.tasks.review import BECOMES_PUBLIC, Concern, Grant, OpenPort, PublicAddress, Refusal
from boatyard.tasks.traits import BucketFile, CreatesFirst, MadeByCluster

TRAITS = {"creates_first": CreatesFirst, "deletion_only": MadeByCluster, "in_bucket": BucketFile}

# Each hook that `review` replaces: what it finds, and how it is called with a task and `before`.
REVIEWS: dict[str, tuple[type[Concern], Callable[[Any, Any], Iterable[Any]]]] = {
    "open_ports": (OpenPort, lambda task, _: task.open_ports()),
    "becomes_public": (PublicAddress, lambda t, old: [t.becomes_public(old) and BECOMES_PUBLIC]),
    "new_grants": (Grant, lambda task, old: task.new_grants(old)),
    "problem_with_update": (Refusal, lambda task, old: [old and task.problem_with_update(old)]),
}


def adapt(kind: Any) -> None:
    """Give a kind the traits and hooks that stand for the old ones that it has."""
    for flag, trait in TRAITS.items():
        if getattr(kind, flag, None) is True and not issubclass(kind, trait):
            kind.__bases__ += (trait,)
        elif getattr(kind, flag, None) is False and issubclass(kind, trait):
            raise TypeError(
                f"{kind.__name__} sets `{flag} = False`, which is no longer read. "
                f"Derive it from classes that are not a {trait.__name__} instead."
            )
    if getattr(kind, "written_first", None) is True and not issubclass(kind, BucketFile):
        raise TypeError(
            f"{kind.__name__} sets `written_first`, which only a file can. Add "
            "boatyard.tasks.traits.BucketFile to its bases, or name it in other tasks' `after`."
        )
    if reviews := dict(REVIEWS[name] for name in REVIEWS if _has_hook(kind, name)):
        kind.review = _with_old_reviews(kind.review, reviews)
    if _has_hook(kind, "problem_if_foreign") or _has_hook(kind, "warning_if_foreign"):
        kind.if_foreign = _with_old_foreign_hooks(kind.if_foreign)


def _has_hook(kind: type, name: str) -> bool:
    return callable(getattr(kind, name, None))


def _with_old_reviews(inherited: Any, reviews: dict[type[Concern], Any]) -> Any:
    def review(task: Any, before: Any) -> Iterator[Concern]:
        yield from (one for one in inherited(task, before) if type(one) not in reviews)
        for concern, call in reviews.items():
            yield from map(concern, filter(None, call(task, before)))

    return review


def _with_old_foreign_hooks(inherited: Any) -> Any:
    def if_foreign(task: Any) -> Any:
        said = inherited(task)
        problem, warning = (said, None) if isinstance(said, Refusal) else (None, said)
        problem = getattr(task, "problem_if_foreign", lambda: problem)()
        warning = getattr(task, "warning_if_foreign", lambda: warning)()
        return Refusal(problem) if problem else warning

    return if_foreign
