"""Runs a command against the local clouds."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from boatyard.sandbox.aws import local_aws
from boatyard.sandbox.environment import without_credentials
from boatyard.sandbox.google import local_google
from boatyard.sandbox.process import SandboxError


@contextmanager
def local_clouds() -> Iterator[dict[str, str]]:
    """Start the clouds and yield the whole environment for a command that is to use them."""
    with (
        tempfile.TemporaryDirectory(prefix="boatyard-sandbox-") as folder,
        local_aws() as aws,
        local_google() as google,
    ):
        store = Path(folder, "state")
        store.mkdir()
        hidden = without_credentials(os.environ, Path(folder))
        yield hidden | aws | google | {"BOATYARD_STATE_STORE": str(store)}


def run_command(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Run `command` to its end and return its exit code, as a shell would report it."""
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def pass_on(number: int, _frame: object) -> None:
        if child is None:
            early.append(number)
        elif number != signal.SIGINT:  # The terminal sends Ctrl-C to the command itself.
            child.send_signal(number)

    # The clouds must stay up while the command winds down, so signals end only the command.
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    previous = {number: signal.signal(number, pass_on) for number in endings}
    try:
        child = subprocess.Popen(command, env=environment)
        for number in early:
            child.send_signal(number)
        code = child.wait()
    except OSError as error:
        raise SandboxError(
            f"Cannot run {command[0]}: {error.strerror}. Check the command after `--`."
        ) from None
    finally:
        for ending, handler in previous.items():
            signal.signal(ending, handler)
    return code if code >= 0 else 128 - code
