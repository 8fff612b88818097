"""Running a command and learning its cost, against a local cloud or a recording of one."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from boatyard.sandbox.environment import without_credentials
from boatyard.sandbox.proxy import Faults

HERE = Path(__file__).parent
BOATYARD = Path(sys.executable).with_name("boatyard")


class BenchmarkError(Exception):
    """A run did not do what it is timed for, so its time would mean nothing."""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float
    calls: list = field(default_factory=list, repr=False)


def typical(costs):
    """The median times, with the most memory and the most calls."""
    return Cost(
        median(cost.wall for cost in costs),
        median(cost.cpu for cost in costs),
        max(cost.megabytes for cost in costs),
        max((cost.calls for cost in costs), key=len),
    )


def plain_environment(folder):
    """With no credentials, and none of the user's settings that would change a time."""
    return {
        name: value
        for name, value in without_credentials(os.environ, folder).items()
        if not name.startswith(("BOATYARD_", "TF_", "PYTHONDONTWRITEBYTECODE"))
    }


def _spelt(command):
    return f"`{shlex.join(map(str, command))}`"


def run(command, environment):
    with tempfile.NamedTemporaryFile("r") as report, tempfile.TemporaryFile("w+") as output:
        done = subprocess.run(
            [sys.executable, "-IS", HERE / "stopwatch.py", report.name, *command],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        if done.returncode:
            output.seek(0)
            raise BenchmarkError(
                f"{_spelt(command)} exited with {done.returncode}:\n{output.read()[-3000:]}"
            )
        return Cost(*map(float, report.read().split()))


class Recording:
    """Commands run once against a local cloud, and from then on against its answers."""

    def __init__(self, proxy, environment):
        self._proxy = proxy
        self._environment = proxy.rewritten(environment)
        proxy.record()

    def record(self, command, **variables):
        self._proxy.calls.clear()
        cost = run(command, self._environment | variables)
        return replace(cost, calls=list(self._proxy.calls))

    def replay(self, command, latency, **variables):
        self._proxy.faults = Faults(latency_seconds=latency)
        self._proxy.replay()
        try:
            return self.record(command, **variables)
        finally:
            if lacking := Counter(str(c) for c in self._proxy.calls if c.fate != "replayed"):
                raise BenchmarkError(f"{_spelt(command)} sent unrecorded requests: {dict(lacking)}")
