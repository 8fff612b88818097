"""Turning the first Ctrl-C or SIGTERM into an orderly stop."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator

ENDINGS = (signal.SIGINT, signal.SIGTERM)
NOTICE = b"\nStopping once the running calls have finished. Interrupt again to quit at once.\n"


@contextlib.contextmanager
def stopping_on_signal(stop: threading.Event) -> Iterator[None]:
    def on_signal(_number: int, _frame: object) -> None:
        for ending in ENDINGS:
            signal.signal(ending, signal.SIG_DFL)
        # The handler may have interrupted code that holds the event's lock, or the stream's.
        threading.Thread(target=stop.set).start()
        os.write(2, NOTICE)

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = {ending: signal.signal(ending, on_signal) for ending in ENDINGS}
    try:
        yield
    finally:
        for ending, handler in previous.items():
            signal.signal(ending, handler)
