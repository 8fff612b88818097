"""What works offline loads no cloud SDK. Each command runs in a new interpreter."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

SPEC = Path(__file__).parents[2] / "examples/aws-private.yaml"
SDKS = {"boto3", "botocore", "googleapiclient"}


def modules_loaded_by(*arguments, folder):
    command = [sys.executable, "-X", "importtime", "-m", "boatyard", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    assert done.returncode == 0, done.stderr[-2000:]
    return set(re.findall(r"(?m)^import time:.*\| +([\w.]+)", done.stderr))


def test_help_loads_nothing_heavy(tmp_path):
    loaded = modules_loaded_by("--help", folder=tmp_path)
    assert "click" in loaded
    assert not loaded & {*SDKS, "networkx", "pydantic"}


@pytest.mark.parametrize(
    "arguments", [["graph"], ["update", "cluster", "--target", "terraform", "--out", "out"]]
)
def test_offline_commands_load_no_sdk_and_nothing_of_gke_or_of_rolls(tmp_path, arguments):
    loaded = modules_loaded_by(*arguments, "-f", SPEC, "--state", tmp_path, folder=tmp_path)
    assert "pydantic" in loaded
    assert not loaded & {*SDKS, "boatyard.spec.kinds.gke_models", "boatyard.operate.roll.run"}


def test_completing_a_verb_loads_no_verb():
    words = {"_BOATYARD_COMPLETE": "bash_complete", "COMP_WORDS": "boatyard up", "COMP_CWORD": "1"}
    command = [sys.executable, "-v", "-m", "boatyard"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | words)
    assert done.stdout == "plain,update\nplain,upgrade\n"
    loaded = set(re.findall(r"import 'boatyard\.cli\.(\w+)'", done.stderr))
    assert loaded == {"main", "nouns", "help_layout", "completer"}
    assert "import 'networkx'" not in done.stderr
