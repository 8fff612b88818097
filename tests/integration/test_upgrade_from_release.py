"""Clusters that the code of release 0.1 builds, taken over by today's code.

The release comes from git's history. What the next plan must hold comes from the manual.
"""

import re
import subprocess
from collections import Counter

import pytest

from boatyard.clouds.storage import open_storage
from tests.support.manual import ROOT
from tests.support.other_version import OtherVersion
from tests.support.specs import actions

pytestmark = pytest.mark.slow

COMMIT = "3743fa9"
PAGE = ROOT / "docs/guides/upgrade-from-0.1.md"
SSH_KEY = """---
apiVersion: kops.k8s.io/v1alpha2
kind: SSHCredential
metadata: {name: admin, labels: {kops.k8s.io/cluster: gce-public.example.com}}
spec:
  publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIahZqIKTgXaEwjGb3jncg25++q3EZmChae0oTeM5Bf4
"""


class Release(OtherVersion):
    def update(self, *arguments, input=None):
        return self.json("update", "cluster", *arguments, input=input)

    def example(self, name):
        return (self.folder / f"examples/{name}.yaml").read_text()


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    git = ("git", "-C", ROOT)
    try:
        subprocess.run([*git, "cat-file", "-e", f"{COMMIT}^{{commit}}"], check=True)
    except (FileNotFoundError, subprocess.CalledProcessError):
        pytest.skip(f"this copy of the repository has no commit {COMMIT}")
    release = Release(tmp_path_factory.mktemp("release"))
    archive = subprocess.check_output([*git, "archive", COMMIT, "boatyard", "examples"])
    subprocess.run(["tar", "-x", "-C", release.folder], input=archive, check=True)
    # Today's package is installed in the same Python.
    imported = release.python("-c", "import boatyard; print(boatyard.__file__)")
    assert imported.strip() == str(release.folder / "boatyard/__init__.py")
    return release


def listed_on_the_page(platform):
    """The platform's column of the table of the next plan, without the zeros."""
    table = re.search(r"^\| The plan shows .*\n(\|.*\n)+", PAGE.read_text(), re.M)[0]
    head, _, *rows = (
        [cell.strip() for cell in line.replace("`", "").strip("|").split("|")]
        for line in table.splitlines()
    )
    return +Counter({row[0]: int(row[head.index(platform)]) for row in rows})


def listed_in(plan):
    """The same for a plan. A roll's reason is followed by what it means, in brackets."""
    reasons = [reason for roll in plan.get("rolls", ()) for reason in roll["reasons"]]
    return Counter(
        [f"{change['action']} {change['kind']}" for change in plan["changes"]]
        + [f"roll for {re.fullmatch(r'(.+?) [(].+[)]', reason)[1]}" for reason in reasons]
        + [f"risk {risk['risk']}" for risk in plan.get("risks", ())]
        + [f"warning {code}" for code in plan.get("warning_codes", ())]
    )


def without_a_reason(plan):
    """The changes that no setting, risk or note of the plan accounts for."""
    keys = {*plan.get("explained", ()), *(risk["key"] for risk in plan.get("risks", ()))}
    has_new_templates = any("new instance template" in note for note in plan.get("notes", ()))
    return [
        change["key"]
        for change in plan["changes"]
        if change["key"] not in keys
        and not (has_new_templates and [one["path"] for one in change["fields"]] == ["template"])
    ]


def files_of(spec):
    """What is under the cluster's `configBase`. A GKE cluster has none."""
    if not (base := re.search(r"configBase: (\S+)", spec)):
        return {}
    home = open_storage(base[1], project="example-project").child("boatyard")
    return {one.path: home.read(one.path).data for one in home.list("")}


def keys_of(spec):
    return {path: data for path, data in files_of(spec).items() if b"PRIVATE KEY" in data}


def resources(cloud):
    """All but the buckets, which outlive a cluster."""
    return {name: found for name, found in cloud.snapshot().items() if name != "storage"}


@pytest.mark.parametrize(
    ("platform", "example", "server", "key_count"),
    [
        ("AWS", "aws-public", "aws", 4),
        ("GCE", "gce-public", "google", 4),
        ("GKE", "gke", "google", 0),
    ],
    ids=["aws", "gce", "gke"],
)
def test_the_next_plan_is_what_the_manual_says(
    release, boatyard, request, tmp_path, platform, example, server, key_count
):
    def run(*arguments):
        return boatyard(*arguments, "-o", "json").json()

    cloud, spec = request.getfixturevalue(server), release.example(example)
    empty, saved = resources(cloud), tmp_path / "saved.plan"
    name = release.update("-f", "-", "--yes", input=spec)["cluster"]
    assert release.update(name, "--save-plan", saved)["changes"] == []
    keys = keys_of(spec)
    assert (resources(cloud) != empty, len(keys)) == (True, key_count)

    cloud.forget_calls()
    refusal = boatyard("update", "cluster", "--plan", saved, "--yes", code=1).err
    assert "another version of boatyard" in refusal
    assert "Save a new plan with --save-plan" in refusal
    plan = run("update", "cluster", name)
    assert cloud.writes() == []
    assert set(actions(plan).values()) <= {"create", "update"}
    assert listed_in(plan) == listed_on_the_page(platform), f"Mend the table in {PAGE}."
    assert without_a_reason(plan) == []

    assert actions(run("update", "cluster", name, "--yes")) == actions(plan)
    assert run("update", "cluster", name)["changes"] == []
    assert keys_of(spec) == keys
    if "rolls" in plan:
        groups = run("rolling-update", "cluster", name, "--cloudonly")["groups"]
        due = {one["name"] for one in groups if one["replace"]}
        assert due == {one["group"] for one in plan["rolls"]}

        cloud.forget_calls()
        for verb in ("update", "delete"):
            refusal = release.python("-m", "boatyard", verb, "cluster", name, "--yes", code=1)
            assert "Upgrade boatyard" in refusal
        assert cloud.writes() == []

    boatyard("delete", "cluster", name, "--yes")
    assert (resources(cloud), files_of(spec)) == (empty, {})
    assert name not in boatyard("get", "clusters", code=None).out


def test_an_upgrade_on_gce_that_fails_half_way_keeps_the_old_templates(release, cluster, google):
    def templates():
        return {path for path in google.snapshot()["compute"] if "/instanceTemplates/" in path}

    spec = release.example("gce-public") + SSH_KEY
    release.update("-f", "-", "--yes", input=spec)
    old, old_files = templates(), files_of(spec)

    # The old templates still need the boot configurations that this setting supersedes.
    spec = spec.replace("  subnets:\n", "  sysctlParameters: [vm.swappiness=1]\n  subnets:\n")
    plan = cluster.plan(spec)
    assert set(actions(plan).values()) == {"create", "update"}
    assert ["metadata: ssh-keys" in one["reasons"] for one in plan["rolls"]] == [True, True]

    # The first try makes the templates, and fails before any manager uses them.
    google.fail("compute.instanceGroupManagers.patch", 400, "invalid", times=3)
    cluster.run("update", spec, "--yes", code=1)
    assert set(actions(cluster.apply(spec)).values()) == {"update"}
    assert cluster.plan(spec)["changes"] == []
    assert (len(old), len(templates()), old < templates()) == (2, 4, True)
    assert old_files.keys() < files_of(spec).keys()

    # Within one revision, a change of the spec replaces a template as before.
    larger = spec.replace("e2-standard-4", "e2-standard-8")
    assert set(actions(cluster.apply(larger)).values()) == {"replace", "update"}
    assert (len(templates()), old < templates()) == (4, True)

    cluster.delete(larger)
    assert templates() == set()
