"""Runs a local cloud as a child process that cannot outlive its parent."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from boatyard.sandbox.environment import without_credentials


class SandboxError(Exception):
    """A local cloud could not start. The message says why."""


@contextmanager
def serving(module: str, settings: Mapping[str, str]) -> Iterator[str]:
    """Run `module`, which prints its URL and serves until its input closes. Yield the URL."""
    with tempfile.TemporaryDirectory(prefix="boatyard-cloud-") as folder:
        inherited = {
            name: value
            for name, value in without_credentials(os.environ, Path(folder)).items()
            if not name.startswith("MOTO_")
        }
        with subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            env=inherited | dict(settings),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            # Ctrl-C at the terminal is meant for the user's command.
            start_new_session=True,
        ) as server:
            try:
                assert server.stdout is not None
                url = server.stdout.readline().strip()
                if not url:
                    raise SandboxError(
                        f"{module} stopped before it was ready. Its own error is above."
                    )
                yield url
            finally:
                server.kill()
