"""Several real processes, signals and the lock, against the sandbox."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support.specs import EXAMPLES

LOCK = {"Bucket": "example-clusters", "Key": "dev.example.com/boatyard/lock.json"}
UPDATE = ("update", "cluster", "-f", str(EXAMPLES / "aws-public.yaml"))
NETWORK = (*UPDATE, "--phase", "network")


def start(*arguments, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", "boatyard", *map(str, arguments)],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def lock_of(aws):
    return json.load(aws.client("s3").get_object(**LOCK)["Body"])


def lock_for_someone(aws):
    holder = {"user": "ci", "host": "runner-7", "pid": 41, "machine": ""}
    times = {"since": 0, "until": time.time() + 3600}
    state = {"format": 1, "holder": holder, "doing": "boatyard update", "made": [], **times}
    aws.client("s3").put_object(**LOCK, Body=json.dumps(state))


def test_a_lock_stops_an_apply_and_not_a_preview_until_it_is_unlocked(aws, boatyard):
    aws.client("s3").create_bucket(Bucket=LOCK["Bucket"])
    lock_for_someone(aws)
    aws.forget_calls()
    boatyard(*NETWORK)
    refused = boatyard(*NETWORK, "--yes", "--lock-timeout", "200ms", code=1)
    assert "locked by ci@runner-7 (pid 41)" in refused.err
    assert aws.writes() == []

    assert "held by ci@runner-7" in boatyard("unlock", *UPDATE[2:]).out
    assert "is not locked" in boatyard("unlock", *UPDATE[2:]).out
    assert "Took over the lock from ci@runner-7" in boatyard(*NETWORK, "--yes").err
    assert lock_of(aws)["holder"] is None


@pytest.mark.slow
def test_of_eight_processes_with_their_own_stores_one_writes(aws, boatyard, tmp_path):
    waits = [("--lock-timeout", "5m" if number % 2 else "0") for number in range(8)]
    runs = [
        start(*NETWORK, "--yes", "-o", "json", "--state", tmp_path / str(number), *wait)
        for number, wait in enumerate(waits)
    ]
    made = []
    for run, wait in zip(runs, waits, strict=True):
        out, err = run.communicate(timeout=300)
        if run.returncode:
            assert wait[1] == "0" and "locked by" in err, err
        else:
            made.append(len(json.loads(out)["result"]["done"]))
    assert sum(count > 0 for count in made) == 1
    assert aws.writes().count(("ec2", "CreateVpc")) == 1
    boatyard(*NETWORK, "--detailed-exitcode")


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_in_order_and_frees_the_lock(aws, boatyard, ending):
    run = start(*UPDATE, "--yes", "-o", "json")
    while "created" not in (line := run.stderr.readline()):
        assert line
    run.send_signal(ending)
    out, err = run.communicate(timeout=120)

    result = json.loads(out)["result"]
    assert (run.returncode, result["failed"]) == (1, [])
    assert "AutoscalingGroup/nodes.dev.example.com" in result["blocked"]
    assert "Left to do:" in err
    assert lock_of(aws)["holder"] is None
    rest = boatyard(*UPDATE, "--yes", "-o", "json").json()["result"]["done"]
    assert set(rest) <= set(result["blocked"])
    boatyard(*UPDATE, "--detailed-exitcode")


@pytest.mark.slow
def test_a_holder_that_loses_the_lock_stops_and_leaves_it_alone(aws, boatyard):
    # The deletion waits on a stranger's interface, which keeps the holder busy.
    boatyard(*NETWORK, "--yes")
    ec2 = aws.client("ec2")
    ours = [{"Name": "tag:KubernetesCluster", "Values": ["dev.example.com"]}]
    ec2.create_network_interface(
        SubnetId=ec2.describe_subnets(Filters=ours)["Subnets"][0]["SubnetId"]
    )
    run = start("delete", "cluster", "dev.example.com", "--yes", BOATYARD_LEASE_SECONDS="8")
    while "deleted" not in (line := run.stderr.readline()):
        assert line
    lock_for_someone(aws)

    assert "stopped, because the lock was lost" in run.communicate(timeout=120)[1]
    assert lock_of(aws)["holder"]["user"] == "ci"
