"""How long the cloud clients of a run last, and which runs share them."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_to_close: ContextVar[ExitStack | None] = ContextVar("to_close", default=None)
_shared: ContextVar[dict[Hashable, Any] | None] = ContextVar("shared", default=None)


@contextmanager
def closing_clients() -> Iterator[None]:
    """Close every client that this thread makes in the block. One that is used later reconnects."""
    with ExitStack() as stack:
        token = _to_close.set(stack)
        try:
            yield
        finally:
            _to_close.reset(token)


def close_later(close: Callable[[], None]) -> None:
    if stack := _to_close.get():
        stack.callback(close)


@contextmanager
def sharing_clients() -> Iterator[None]:
    """Set up each SDK only once in the block, or in the block around it if there is one.

    They are not kept for longer, since the user's credentials may change between two runs.
    """
    outer = _shared.get()
    token = _shared.set({} if outer is None else outer)
    try:
        yield
    finally:
        _shared.reset(token)


def shared_client(key: Hashable, make: Callable[[], T]) -> T:
    """Return the block's client for `key`. `make` must be cheap: its result may go unused."""
    shared = _shared.get()
    client: T = make() if shared is None else shared.setdefault(key, make())
    return client
