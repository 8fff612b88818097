"""The benchmark's harness works, and refuses runs that prove nothing. No time is asserted."""

import subprocess
import sys

import pytest

from benchmarks import critical_path
from benchmarks.running import HERE, BenchmarkError, Recording, plain_environment
from boatyard.sandbox.proxy import Proxy


@pytest.mark.slow
def test_a_partial_run_prints_its_table_and_leaves_the_docs():
    page = HERE.parent / "docs/internals/performance.md"
    before = page.read_text()
    flags = ["--clouds=aws", "--sizes=3", "--runs=1", "--slow-latency=0.1", "--terraform"]
    flags.append("--fleets")

    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.bench", *flags],
        cwd=HERE.parent,
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    assert "| A render makes no call | met |" in done.stdout
    assert "as fast as `terraform plan` | not run |" in done.stdout
    assert "| Bare SDK's apply / critical path | " in done.stdout
    assert page.read_text() == before


@pytest.mark.slow
def test_a_request_that_was_not_recorded_fails_the_benchmark(aws, tmp_path):
    floor = [sys.executable, HERE / "floor_aws.py"]
    with Proxy(aws.url) as proxy:
        recording = Recording(proxy, plain_environment(tmp_path) | aws.environment)
        recording.record([*floor, "sts"])
        assert len(recording.replay([*floor, "sts"], 0).calls) == 1
        with pytest.raises(BenchmarkError, match=r"unrecorded.*sqs:ListQueues"):
            recording.replay([*floor, "sts", "sqs"], 0)


def test_the_critical_path_is_the_chain_with_the_most_calls():
    assert critical_path.through_the_steps([1, 1, 1, 4, 2], [(0, 1), (1, 2), (0, 3)]) == 5
    assert critical_path.in_series([0, 0.1, 0.9, 1.0, 1.5, 2.2], latency=1) == 3
