"""A cluster or a fleet in a local cloud of its own: first its recordings, then its timed runs."""

import os
import pickle
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks import critical_path
from benchmarks.clusters import spec
from benchmarks.running import (
    BOATYARD,
    HERE,
    BenchmarkError,
    Cost,
    Recording,
    plain_environment,
    run,
    typical,
)
from boatyard.sandbox.aws import local_aws
from boatyard.sandbox.google import local_google
from boatyard.sandbox.proxy import Proxy

LATENCY = 0.1
TOOLS = Path(os.environ.get("BOATYARD_TOOLS") or HERE.parent / ".tools").absolute()
TERRAFORM = TOOLS / "bin" / "terraform"
CLOUDS = {"aws": (local_aws, "AWS_ENDPOINT_URL"), "gce": (local_google, "STORAGE_EMULATOR_HOST")}


@dataclass(frozen=True)
class Apply:
    cost: Cost
    latency: float
    step_trips: int
    other_trips: int
    """Planning, the lock and the ledger."""
    floor: Cost | None
    """The bare SDK sending the steps' calls, and none of the others."""


@dataclass
class Figures:
    preview: Cost
    floor: Cost
    render: Cost
    terraform: Cost | None
    apply: Apply | None = None
    slow_apply: Apply | None = None
    fleet: Cost | None = None
    one_of_fleet: Cost | None = None


class Cluster:
    def __init__(self, cloud, groups, with_terraform, cleanup):
        self.cloud, self.groups, self._with_terraform = cloud, groups, with_terraform
        self._folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        self._cleanup = cleanup
        path = self._folder / "cluster.yaml"
        path.write_text(spec(cloud, groups))
        self._update = ["update", "cluster", "-f", path]
        self._preview = [BOATYARD, *self._update, "--detailed-exitcode"]
        self._render = [BOATYARD, *self._update, "--target", "terraform", "--out"]
        self._terraform = [TERRAFORM, f"-chdir={self._folder / 'terraform'}"]
        self._plan = [*self._terraform, "plan", "-no-color", "-detailed-exitcode"]

    def __str__(self):
        return f"{self.cloud.upper()}, {self.groups:,} groups"

    def record(self):
        """Nothing is timed here, so several clusters can record at once."""
        url, environment = _start_cloud(self.cloud, self._folder, self._cleanup)
        self._applying, self._reading, self._planning = (
            Recording(self._cleanup.enter_context(Proxy(url)), environment) for _ in range(3)
        )
        self._applying.record([BOATYARD, *self._update, "--yes"])
        services = sorted(set(map(_client_of, self._reading.record(self._preview).calls)))
        self._floor = [sys.executable, HERE / f"floor_{self.cloud}.py", *services]
        self._reading.record(self._floor)
        if self._with_terraform:
            # The providers call some services at hosts of their own. Nothing leaves loopback.
            self._for_terraform = {"HTTPS_PROXY": url, "TF_CLI_CONFIG_FILE": os.devnull}
            self._move_to_terraform(environment | self._for_terraform)
            self._planning.record([*self._plan, "-parallelism=100"], **self._for_terraform)

    def _move_to_terraform(self, environment):
        render = [*self._render, self._folder / "terraform"]
        run([*render, "--import"], environment)
        run([*self._terraform, "init", f"-plugin-dir={TOOLS / 'plugins'}"], environment)
        apply = [*self._terraform, "apply", "-no-color", "-auto-approve", "-parallelism=100"]
        run(apply, environment)
        run(render, environment)

    def time_reads(self, runs):
        # In turns, so that a busy moment slows the baseline too.
        turns = [
            [
                self._reading.replay(command, LATENCY)
                for command in (self._preview, self._floor, [*self._render, self._new_folder()])
            ]
            for _ in range(runs)
        ]
        preview, floor, render = map(typical, zip(*turns, strict=True))
        if writes := [str(call) for call in preview.calls if call.is_write]:
            raise BenchmarkError(f"The preview of {self} wrote: {writes}")
        terraform = None
        if self._with_terraform:
            terraform = self._planning.replay(self._plan, LATENCY, **self._for_terraform)
        return Figures(preview, floor, render, terraform)

    def time_apply(self, latency, runs=1):
        """Return the run with the median time."""
        applies = sorted((self._apply(latency) for _ in range(runs)), key=lambda one: one.cost.wall)
        return applies[runs // 2]

    def _apply(self, latency):
        path = self._folder / "trace.pickle"
        command = [sys.executable, "-P", HERE / "traced.py", path, *self._update, "--yes"]
        cost = self._applying.replay(command, latency, BOATYARD_STATE_STORE=self._new_folder())
        trace, floor = pickle.loads(path.read_bytes()), None
        if self.cloud == "aws" and latency == LATENCY:
            script = [sys.executable, HERE / "floor_aws_apply.py", path]
            floor = self._applying.replay(script, latency)
        return Apply(
            cost,
            latency,
            critical_path.through_the_steps(trace["calls"], trace["edges"]),
            critical_path.in_series(trace["other_calls"], latency),
            floor,
        )

    def _new_folder(self):
        return tempfile.mkdtemp(dir=self._folder)


class Fleet:
    """Ten clusters of one size in one account, each with a file in one folder."""

    def __init__(self, cloud, groups, cleanup):
        self.cloud, self.groups, self._cleanup = cloud, groups, cleanup
        self._folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        specs = self._folder / "specs"
        specs.mkdir()
        self._files = [specs / f"bench-{number}.yaml" for number in range(10)]
        for file in self._files:
            file.write_text(spec(cloud, groups, name=f"{file.stem}.example.com"))
        preview = [BOATYARD, "update", "cluster", "--detailed-exitcode"]
        self._previews = [[*preview, "--all", "-f", specs], [*preview, "-f", self._files[0]]]

    def __str__(self):
        return f"{self.cloud.upper()}, ten clusters of {self.groups:,} groups"

    def record(self):
        url, environment = _start_cloud(self.cloud, self._folder, self._cleanup)
        for file in self._files:
            run([BOATYARD, "update", "cluster", "-f", file, "--yes"], environment)
        self._reading = Recording(self._cleanup.enter_context(Proxy(url)), environment)
        for command in self._previews:
            self._reading.record(command)

    def time_previews(self, runs):
        """Return the cost of previewing all ten, and that of previewing one of them."""
        turns = [
            [self._reading.replay(one, LATENCY) for one in self._previews] for _ in range(runs)
        ]
        return map(typical, zip(*turns, strict=True))


def _start_cloud(cloud, folder, cleanup):
    """Return a new local cloud's URL, and an environment with that cloud and a new state store."""
    start, endpoint = CLOUDS[cloud]
    variables = cleanup.enter_context(start())
    store = {"BOATYARD_STATE_STORE": tempfile.mkdtemp(dir=folder)}
    return variables[endpoint], plain_environment(folder) | variables | store


def _client_of(call):
    """Both kinds of load balancer sign with one name, so the API's version tells them apart."""
    return "elb" if call.service == "elbv2" and b"Version=2012-06-01" in call.body else call.service


def time_startup(runs):
    complete = {"_BOATYARD_COMPLETE": "bash_complete", "COMP_CWORD": "1"}
    commands = {
        '`python -c "import click"`': ([sys.executable, "-c", "import click"], {}),
        "`--help`": ([BOATYARD, "--help"], {}),
        "`update cluster --help`": ([BOATYARD, "update", "cluster", "--help"], {}),
        "Completing a verb": ([BOATYARD], complete | {"COMP_WORDS": "boatyard "}),
        "Completing a flag": (
            [BOATYARD],
            complete | {"COMP_WORDS": "boatyard update cluster --", "COMP_CWORD": "3"},
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        environment = plain_environment(Path(folder))
        turns = [
            {name: run(command, environment | more) for name, (command, more) in commands.items()}
            for _ in range(runs)
        ]
    return {name: typical([turn[name] for turn in turns]) for name in commands}
