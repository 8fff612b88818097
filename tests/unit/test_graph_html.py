"""`graph -o html`, as far as it can be checked without a browser."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SPEC = Path(__file__).parents[2] / "examples/gke.yaml"
HTML = ("graph", "-f", SPEC, "-o", "html")


def test_every_run_gives_the_same_bytes(boatyard):
    command = [sys.executable, "-m", "boatyard", *HTML]
    other = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "1"})
    assert other.decode() == boatyard(*HTML).out


def test_a_saved_plan_colours_the_page_as_its_json_does(boatyard, google, tmp_path):
    saved, printed = tmp_path / "saved", tmp_path / "printed"
    plan = boatyard("update", "cluster", "-f", SPEC, "-o", "json", "--save-plan", saved).out
    printed.write_text(plan, "utf-16")
    page = boatyard(*HTML, "--plan", saved).out
    assert '"action": "create"' in page
    assert page == boatyard(*HTML, "--plan", printed).out

    printed.write_text(json.dumps(json.loads(plan) | {"owner": "0" * 16}))
    assert "another cluster called" in boatyard(*HTML, "--plan", printed, code=1).err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read"),
        ("Will create:", "is not a plan"),
        ("[]", "is not a plan"),
        ('{"format": 1, "tasks": []}', "is not a plan"),
        ('{"format": 2}', "Upgrade boatyard"),
        ('{"format": 1, "cluster": "other", "changes": []}', "is a plan for 'other'"),
    ],
)
def test_a_wrong_plan_is_refused(boatyard, tmp_path, content, message):
    if content:
        (tmp_path / "plan").write_text(content)
    result = boatyard(*HTML, "--plan", tmp_path / "plan", code=1)
    assert message in result.err
    assert result.out == ""


def test_a_plan_needs_the_page(boatyard):
    assert "Add -o html" in boatyard("graph", "-f", SPEC, "--plan", "plan", code=1).err
