"""Other packages add kinds, builders, checks and platforms through entry points."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.manual import ROOT
from tests.support.specs import actions, edited

KEY = "GatewayEndpoint/s3.dev.example.com"
PRIVATE_SUBNET = "    - {name: private, zone: us-east-1a, type: Private, cidr: 10.10.16.0/20}\n"

FOLDER_PLATFORM = """
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from boatyard import Phase, Platform, Plugin
from boatyard.spec.spec import BaseSpec
from boatyard.tasks.rules import KEY
from boatyard.tasks.task import Found, Task
from boatyard.tasks.terraform import Resource


@dataclass(frozen=True, kw_only=True)
class Note(Task):
    phase = Phase.CLUSTER
    marked = False
    name: Annotated[str, KEY]

    @classmethod
    def discover(cls, folder, scope):
        return [Found(cls(name=file.name), file.name) for file in folder.glob("*.note")]

    def create(self, folder):
        (folder / self.name).touch()
        return {"id": self.name}

    @classmethod
    def delete(cls, folder, found):
        (folder / found.id).unlink()

    def terraform(self):
        return Resource("local_file", self.name, {"filename": self.name})


class Folder(Platform):
    def connect(self, spec, stop):
        return Path.cwd()

    def load(self, documents):
        for name in (each.name for each in documents if each.kind == "Folder"):
            return BaseSpec(name=name, cloud="folder", region="here", config_base="", warnings=[])


def notes(b):
    b.add(Note(name=f"{b.spec.name}.note"), "the spec")


PLUGIN = Plugin(
    platform=Folder(
        name="folder", all_kinds=[Note], builders=[notes], provider="local", provider_versions="2"
    )
)
"""


@pytest.fixture
def run(tmp_path):
    """Runs a verb in a new process, which also finds the packages in `tmp_path/site`."""

    def run(verb, spec, *flags, code=0):
        path = os.pathsep.join([str(tmp_path / "site"), str(ROOT)])
        done = subprocess.run(
            [sys.executable, "-m", "boatyard", verb, "cluster", "-f", "-", *flags],
            input=spec,
            cwd=tmp_path,
            env={**os.environ, "BOATYARD_STATE_STORE": str(tmp_path / "state"), "PYTHONPATH": path},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == code, done.stderr
        return json.loads(done.stdout) if "json" in flags else done.stderr

    return run


def install_module(tmp_path, code):
    record = tmp_path / "site/mine-1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[boatyard.plugins]\nmine = mine:PLUGIN\n")
    (tmp_path / "site/mine.py").write_text(code)


def with_endpoints(services):
    annotation = f"  annotations: {{example.com/gateway-endpoints: {services}}}\nspec:\n  cloudP"
    subnet = f"{PRIVATE_SUBNET}  etcdClusters:\n"
    return edited("aws-public", ("spec:\n  cloudP", annotation), ("  etcdClusters:\n", subnet))


@pytest.mark.slow
def test_the_example_previews_applies_renders_and_deletes(aws, run, tmp_path):
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--quiet"]
    target = ["--target", tmp_path / "site", ROOT / "examples/plugin"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, *target], check=True)
    spec, network = with_endpoints("s3"), ("--phase", "network", "-o", "json")

    def endpoints():
        listed = aws.client("ec2").describe_vpc_endpoints()["VpcEndpoints"]
        return [one["ServiceName"] for one in listed if one["State"].lower() != "deleted"]

    assert "has no com.amazonaws.us-east-1.s4" in run("update", with_endpoints("s4"), code=1)
    assert actions(run("update", spec, *network))[KEY] == "create"
    assert endpoints() == []
    run("update", spec, "--yes", *network)
    assert endpoints() == ["com.amazonaws.us-east-1.s3"]
    assert actions(run("update", spec, *network)) == {}

    run("update", spec, "--target", "terraform", "--out", "out")
    rendered = (tmp_path / "out/kubernetes.tf").read_text()
    assert 'resource "aws_vpc_endpoint" "s3-dev-example-com"' in rendered
    assert actions(run("delete", spec, "--yes", "-o", "json"))[KEY] == "delete"
    assert endpoints() == []


@pytest.mark.slow
def test_a_plugin_brings_a_whole_platform(run, tmp_path):
    install_module(tmp_path, FOLDER_PLATFORM)
    spec = "kind: Folder\nmetadata: {name: desk}\n"
    assert actions(run("update", spec, "--yes", "-o", "json")) == {"Note/desk.note": "create"}
    assert (tmp_path / "desk.note").exists()
    run("update", spec, "--detailed-exitcode")
    beside_a_cluster = f"{edited('gke')}---\n{spec}"
    assert "also describe desk" in run("update", beside_a_cluster, "--all", code=1)
    run("delete", spec, "--yes")
    assert not (tmp_path / "desk.note").exists()


def test_a_plugin_that_cannot_be_loaded_stops_the_run_and_is_named(run, tmp_path):
    install_module(tmp_path, "import a_module_that_is_missing")
    said = run("update", edited("aws-public"), code=1)
    assert "plug-in mine (mine:PLUGIN) cannot be loaded" in said and "Traceback" not in said
