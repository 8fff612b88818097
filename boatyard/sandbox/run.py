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
from boatyard.sandbox.process import SandboxError


@contextmanager
def local_clouds() -> Iterator[dict[str, str]]:
    """Start the clouds and yield the whole environment for a command that is to use them."""
    with tempfile.TemporaryDirectory(prefix="boatyard-sandbox-") as folder, local_aws() as aws:
        store = Path(folder, "state")
        store.mkdir()
        hidden = without_credentials(os.environ, Path(folder))
        yield hidden | aws | {"BOATYARD_STATE_STORE": str(store)}


def run_command(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Run `command` to its end and return its exit code, as a shell would report it."""
    try:
        child = subprocess.Popen(command, env=environment)
    except OSError as error:
        raise SandboxError(
            f"Cannot run {command[0]}: {error.strerror}. Check the command after `--`."
        ) from None
    # The clouds must stay up while the command winds down. The terminal sends it Ctrl-C itself.
    previous = {signal.SIGINT: signal.signal(signal.SIGINT, signal.SIG_IGN)}
    for passed_on in (signal.SIGTERM, signal.SIGHUP):
        previous[passed_on] = signal.signal(passed_on, lambda sent, _: child.send_signal(sent))
    try:
        code = child.wait()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    return code if code >= 0 else 128 - code
