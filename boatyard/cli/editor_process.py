"""Runs the user's editor, and never leaves it behind on the terminal."""

import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from boatyard.errors import BoatyardError

FALLBACKS = ("sensible-editor", "vim", "nano")
ENDINGS = (signal.SIGTERM, signal.SIGHUP)


def run_editor(file: Path) -> None:
    editor = (
        os.environ.get("VISUAL", "").strip()
        or os.environ.get("EDITOR", "").strip()
        or next(filter(shutil.which, FALLBACKS), "vi")
    )
    received: list[int] = []
    process = None

    def pass_on(number: int, _: object) -> None:
        received.append(number)
        if process:
            process.send_signal(number)

    # Ctrl-C reaches the editor too, and what it means there is the editor's to decide.
    with _handling([signal.SIGINT], lambda *_: None), _handling(ENDINGS, pass_on):
        try:
            process = subprocess.Popen([*shlex.split(editor), str(file)])
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise BoatyardError(
                f"cannot run the editor `{editor}`: {cause}. Name another in $VISUAL or $EDITOR."
            ) from error
        code = process.wait()
    if received:
        _end(received[0], None)
    if code == -signal.SIGINT:
        raise KeyboardInterrupt
    if code:
        how = f"exited with code {code}" if code > 0 else f"was ended by signal {-code}"
        raise BoatyardError(f"the editor `{editor}` {how}.")


def ending_as_error() -> AbstractContextManager[None]:
    """SIGTERM and SIGHUP raise an error, so that the caller can say where the user's text is."""
    return _handling(ENDINGS, _end)


def _end(number: int, _: object) -> None:
    raise BoatyardError(f"Ended by {signal.Signals(number).name}.")


@contextmanager
def _handling(numbers: Sequence[int], handler: Callable[[int, object], None]) -> Iterator[None]:
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
