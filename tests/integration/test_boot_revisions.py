"""A newer boatyard rolls instances only where a boot revision says so.

The newer boatyard is a copy of the package in which `node/` is edited.
"""

import hashlib
import re
import shutil
from pathlib import Path

import pytest

import boatyard as package
from boatyard.clouds.storage import open_storage
from boatyard.model.kubernetes.program import RECORDED, program
from boatyard.model.kubernetes.revisions import REVISIONS
from tests.support.other_version import OtherVersion
from tests.support.specs import actions, edited

ADVICE = """
The code under boatyard/node/ has changed. Run `python -m boatyard.model.kubernetes.program`, and
add a row with the digest that it prints to boatyard/model/kubernetes/revisions.py. In that row,
name the roles whose running instances need the change, if any do.
"""


def test_the_programs_code_is_that_of_the_latest_revision():
    assert hashlib.sha256(program()).hexdigest()[:16] == REVISIONS[-1].digest, ADVICE
    assert RECORDED.read_bytes() == program(), ADVICE
    assert [one.number for one in REVISIONS] == list(range(1, len(REVISIONS) + 1))
    assert REVISIONS[0].digest == "7f90bb9d6d458913"


class Copy(OtherVersion):
    def __init__(self, folder):
        super().__init__(folder)
        self.revision = REVISIONS[-1].number
        shutil.copytree(Path(package.__file__).parent, folder / "boatyard")

    def append(self, path, text):
        with (self.folder / "boatyard" / path).open("a") as file:
            file.write(f"{text}\n")

    def record(self, roles, change):
        digest = self.python("-m", "boatyard.model.kubernetes.program").strip()
        self.revision += 1
        row = f"Revision({self.revision}, {digest!r}, {roles}, {change!r})"
        self.append("model/kubernetes/revisions.py", f"REVISIONS.append({row})")
        return digest


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "cloud"),
    [pytest.param("aws-public", "aws", marks=pytest.mark.slow), ("gce-public", "google")],
)
def test_a_newer_boatyard(boatyard, request, tmp_path, example, cloud):
    request.getfixturevalue(cloud)
    spec = edited(example)
    name = boatyard("update", "cluster", "-f", "-", "--yes", "-o", "json", input=spec).json()[
        "cluster"
    ]
    newer = Copy(tmp_path)

    def due():
        listed = newer.json("get", "instances", name)
        assert {one["role"] for one in listed} == {"ControlPlane", "Node"}
        assert all(one["needs_update"] == bool(one["reasons"]) for one in listed)
        return {one["role"]: one["reasons"] for one in listed if one["reasons"]}

    newer.append("node/stub.py", "# A comment.")
    newer.append("node/worker.py", '"""A docstring."""')
    assert newer.json("update", "cluster", name)["changes"] == []

    # Code that nobody has recorded may matter to any instance.
    newer.append("node/stub.py", "UNUSED = 1")
    rolls = newer.json("update", "cluster", name)["rolls"]
    assert [one["reasons"] for one in rolls] == 2 * [["boatyard's program for nodes"]]

    digest = newer.record("()", "Logs are clearer.")
    plan = newer.json("update", "cluster", name, "--yes")
    assert "rolls" not in plan
    assert set(actions(plan).values()) == {"create", "update"}
    assert [one["after"] for one in plan["settings"]] == [
        f"revision {newer.revision} (Logs are clearer.)"
    ]
    user_data = [
        f["after"] for c in plan["changes"] for f in c["fields"] if f["path"] == "user_data"
    ]
    assert [f'"sha256": "{digest}' in one for one in user_data] == [True, True]
    base = re.search(r"configBase: (\S+)", spec)[1]
    files = open_storage(base, project="example-project").child("boatyard").list("nodes/boot/")
    assert sum(one.path.endswith(".pyz") for one in files) == 2
    assert due() == {}

    newer.append("node/worker.py", "UNUSED = 2")
    newer.record("(Role.NODE,)", "Workers rotate their logs.")
    reasons = [f"boot revision {newer.revision} (Workers rotate their logs.)"]
    plan = newer.json("update", "cluster", name, "--yes")
    assert plan["rolls"] == [{"group": "nodes", "reasons": reasons}]
    assert due() == {"Node": reasons}
    groups = newer.json("rolling-update", "cluster", name, "--cloudonly")["groups"]
    assert {one["name"] for one in groups if one["replace"]} == {"nodes"}

    # A later change is still found, by comparing with the template of the older revision.
    larger = re.sub("role: (ControlPlane|Master)", r"\g<0>\n  rootVolumeSize: 99", spec)
    newer.json("update", "cluster", "-f", "-", "--yes", input=larger)
    (reason,) = due()["ControlPlane"]
    assert reason.startswith("root_volume_size" if cloud == "aws" else "boot_disk_size")

    boatyard("delete", "cluster", name, "--yes")
    assert list(open_storage(base, project="example-project").list("boatyard/nodes/")) == []
