"""The steps of examples/ci/cluster.yml that call boatyard, each job in a checkout of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.specs import EXAMPLES, edited

WORKFLOW = yaml.safe_load((EXAMPLES / "ci/cluster.yml").read_text())
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]


@pytest.fixture
def job(tmp_path):
    origin, temp = tmp_path / "origin", tmp_path / "temp"
    temp.mkdir()
    subprocess.run([*GIT, "init", "-q", origin], check=True)
    subprocess.run([*GIT, "commit", "-q", "--allow-empty", "-m", "Start"], cwd=origin, check=True)

    def run(name, spec=None, code=0):
        if spec:
            (origin / WORKFLOW["env"]["SPEC"]).write_text(spec)
            subprocess.run([*GIT, "add", "."], cwd=origin, check=True)
            subprocess.run([*GIT, "commit", "-qm", "Edit"], cwd=origin, check=True)
        checkout, summary = tmp_path / f"checkout-{name}", temp / "summary.md"
        subprocess.run([*GIT, "clone", "-q", origin, checkout], check=True)
        summary.write_text("")
        environment = os.environ | WORKFLOW["env"]
        environment |= {"RUNNER_TEMP": str(temp), "GITHUB_STEP_SUMMARY": str(summary)}
        environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        scripts = (step.get("run", "") for step in WORKFLOW["jobs"][name]["steps"])
        (script,) = (script for script in scripts if "boatyard " in script)
        command = ["bash", "-eo", "pipefail", "-c", script]
        done = subprocess.run(
            command, cwd=checkout, env=environment, capture_output=True, text=True
        )
        assert done.returncode == code, done.stderr
        shutil.rmtree(checkout)
        return (temp / "comment.md" if name == "plan" else summary).read_text() + done.stderr

    return run


@pytest.mark.slow
def test_a_change_is_planned_applied_and_watched(aws, job):
    assert "the cluster is new" in job("diff", edited("aws-public"))
    assert " to create" in job("plan")
    assert "**Made " in job("apply")
    assert "### No changes" in job("drift")

    assert "+ max_size: 5" in job("diff", edited("aws-public", ("maxSize: 2", "maxSize: 5")))
    assert "+ max_size: 5" in job("plan")
    scaling = aws.client("autoscaling")
    scaling.update_auto_scaling_group(AutoScalingGroupName="nodes.dev.example.com", MaxSize=9)
    assert "no longer holds" in job("apply", code=1)
    assert "- max_size: 9" in job("drift", code=2)


def test_no_job_that_a_fork_can_start_may_ask_for_credentials():
    own = "github.event.pull_request.head.repo.full_name == github.repository"
    trusted = {
        "github.event_name == 'push'",
        "github.event_name == 'schedule'",
        f"github.event_name == 'pull_request' && {own}",
    }
    assert set(WORKFLOW[True]) == {"pull_request", "push", "schedule"}  # YAML 1.1 reads `on` so.
    assert WORKFLOW["permissions"] == {}
    others = [job for job in WORKFLOW["jobs"].values() if job["if"] not in trusted]
    assert [job["permissions"] for job in others] == [{"contents": "read"}]
