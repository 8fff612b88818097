"""kops' own test specs, which are kept outside this repository, as `NAME/cluster.yaml`.

They are read from $BOATYARD_CASES, by default ../shared/conformance/cases, and the tests are
skipped without them. `make cases` takes each through an apply, an empty plan and a deletion, and
`make test-slow` takes three. Terraform validates every output, and OpenTofu three.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.prerequisites import cluster_of, documents_of, prepare
from tests.support.programs import TOOLS, program
from tests.support.scenarios import SERVERS

DEFAULT = Path(__file__).parents[3] / "shared/conformance/cases"
FOLDER = Path(os.environ.get("BOATYARD_CASES") or DEFAULT)
CASES = {path.parent.name: path for path in sorted(FOLDER.glob("*/cluster.yaml"))}
SAMPLE = ("aws-complex", "aws-shared-vpc-ipv6", "gce-minimal-ilb")
REGISTRIES = {"terraform": "registry.terraform.io", "tofu": "registry.opentofu.org"}

if not CASES:
    pytest.skip(f"there is no NAME/cluster.yaml in {FOLDER}", allow_module_level=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=() if name in SAMPLE else pytest.mark.sweep) for name in CASES],
)
def test_a_case_applies_settles_and_deletes_cleanly(name, boatyard, request, monkeypatch, tmp_path):
    documents = documents_of(CASES[name].read_text())
    cluster = cluster_of(documents)
    server = request.getfixturevalue(SERVERS[cluster["cloudProvider"]])
    server.reset()
    for variable, value in server.environment.items():
        monkeypatch.setenv(variable, value)
    spec = tmp_path / "cluster.yaml"
    spec.write_text(prepare(server, documents))

    def snapshot():
        zones = [subnet["zone"] for subnet in cluster["subnets"] if "zone" in subnet]
        is_aws = cluster["cloudProvider"] == "aws"
        return server.snapshot(zones[0][:-1]) if is_aws else server.snapshot()

    def changes(verb, *flags):
        arguments = ("cluster", "-f", spec, "--allow-unsupported", "-o", "json", *flags)
        return boatyard(verb, *arguments).json()["changes"]

    before = snapshot()
    assert changes("update", "--yes")
    assert snapshot() != before
    assert changes("update") == []
    assert changes("delete", "--yes")
    after = snapshot()
    if kept := kept_volumes(documents):
        assert sorted(volume["Size"] for volume in after["Volumes"]) == kept
        after["Volumes"] = []
    assert after == before


def kept_volumes(documents):
    """The sizes of the disks that the spec asks to outlive their instances."""
    groups = [each["spec"] for each in documents if each["kind"] == "InstanceGroup"]
    return sorted(
        volume["size"]
        for group in groups
        for volume in group.get("volumes", ())
        if volume.get("deleteOnTermination") is False
        for _ in range(group["minSize"])
    )


def diagnostics(tool, names, boatyard, folder):
    """Loading the providers takes most of the time, so one root holds all as modules."""
    modules = []
    for number, name in enumerate(names):
        target = ("--target", "terraform", "--out", folder / name)
        boatyard("update", "cluster", "-f", CASES[name], "--allow-unsupported", *target)
        text = "\n".join(path.read_text() for path in (folder / name).glob("*.tf"))
        variables = re.findall(r'^variable "(\w+)"', text, re.MULTILINE)
        # Unknown until an apply, as an id of the user's own would be.
        inputs = "".join(f"  {variable} = uuid()\n" for variable in variables)
        modules.append(f'module "case{number}" {{\n  source = "./{name}"\n{inputs}}}\n')
    (folder / "main.tf").write_text("\n".join(modules))

    def run(*arguments):
        environment = {**os.environ, "CHECKPOINT_DISABLE": "1", "TF_CLI_CONFIG_FILE": os.devnull}
        command = [program(tool), *arguments]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    # Each tool looks for the same providers under the name of its own registry.
    for build in (TOOLS / "plugins").glob("*/*/*/*/*"):
        link = folder.joinpath("plugins", REGISTRIES[tool], *build.parts[-4:])
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(build)
    started = run("init", "-no-color", f"-plugin-dir={folder / 'plugins'}")
    assert started.returncode == 0, started.stdout + started.stderr
    return [
        f"{each.get('range', {}).get('filename')}: {each['summary']}: {each['detail']}"
        for each in json.loads(run("validate", "-json").stdout)["diagnostics"]
    ]


@pytest.mark.slow
def test_terraform_accepts_every_case(boatyard, tmp_path):
    assert diagnostics("terraform", CASES, boatyard, tmp_path) == []


@pytest.mark.slow
def test_opentofu_accepts_a_sample(boatyard, tmp_path):
    assert diagnostics("tofu", SAMPLE, boatyard, tmp_path) == []
