"""Helpers that make a read once for several callers, or two reads at the same time."""

import contextvars
import functools
import pickle
import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Concatenate, ParamSpec, TypeVar

Holder = TypeVar("Holder")
First = TypeVar("First")
Second = TypeVar("Second")
Arguments = ParamSpec("Arguments")


@dataclass
class _Reply:
    lock: threading.Lock = field(default_factory=threading.Lock)
    is_there: bool = False
    value: Any = None


def shared(
    read: Callable[Concatenate[Holder, Arguments], First],
) -> Callable[Concatenate[Holder, Arguments], First]:
    """Keep a read's reply for as long as its first argument lives. A failure is not kept.

    With a `Scope` in that place, the reply serves one plan, and the next look reads afresh.
    Whichever kind asks first makes the call, so each that asks has to declare it.
    """
    lock = threading.Lock()

    @functools.wraps(read)
    def once(holder: Holder, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Any:
        with lock:
            # They are kept on the holder, so that a reply which refers to it cannot keep it alive.
            replies = vars(holder).setdefault("_shared_replies", {})
            reply = replies.setdefault((read, arguments, tuple(named.items())), _Reply())
        with reply.lock:
            if not reply.is_there:
                reply.value, reply.is_there = read(holder, *arguments, **named), True
        return reply.value

    return once


class FleetReads:
    """The replies that the clusters of a fleet share, such as listings of their whole account."""

    def __init__(self) -> None:
        self.replies: dict[Hashable, Future[bytes]] = {}
        self.is_open = True

    def once(self, request: Hashable, read: Callable[[], First]) -> First:
        """Return a copy of the first reply to this request, or raise its error."""
        if not self.is_open:
            return read()
        mine: Future[bytes] = Future()
        if (reply := self.replies.setdefault(request, mine)) is mine:
            try:
                mine.set_result(pickle.dumps(read()))
            except BaseException as error:
                mine.set_exception(error)
        # Far quicker than `copy.deepcopy`.
        copy: First = pickle.loads(reply.result())
        return copy


FLEET_READS: contextvars.ContextVar[FleetReads | None] = contextvars.ContextVar(
    "fleet_reads", default=None
)


@contextmanager
def sharing_reads() -> Iterator[None]:
    """Let the AWS clients that are made in the block send each read once. It must write nothing."""
    token = FLEET_READS.set(reads := FleetReads())
    try:
        yield
    finally:
        FLEET_READS.reset(token)
        # A plan keeps its clients.
        reads.is_open = False
        reads.replies.clear()


def both(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """Run two reads at the same time and return both results. It waits for both if one fails."""
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(contextvars.copy_context().run, second)
        return first(), other.result()
