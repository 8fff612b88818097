"""`update cluster --all`: every cluster of some files or of the state store."""

import signal
import socket
import subprocess
import sys

import pytest

from boatyard import Fleet
from boatyard.operate.fleet.members import find_members
from boatyard.spec.yaml import source
from tests.support.specs import edited

ALL = ("update", "cluster", "--all")
POOL = """\
apiVersion: container.cnrm.cloud.google.com/v1beta1
kind: ContainerNodePool
metadata: {name: extra}
spec: {location: europe-west4, clusterRef: {name: %s}, nodeCount: 1}
"""
GROUP = """\
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: extra}
spec: {role: Node, subnets: [us-east-1a]}
"""


def gke(name):
    return edited("gke", ("orchard", name))


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    return write


def statuses(document):
    return {one["name"]: one["status"] for one in document["clusters"]}


@pytest.mark.slow
def test_each_plan_is_that_of_the_single_preview(boatyard, aws, google, folder):
    top = folder(
        {
            "aws/cluster.yaml": edited("aws-public"),
            "aws/group.yaml": GROUP,
            "google/gce/cluster.yaml": edited("gce-ingress"),
            "google/two.yaml": f"{gke('b')}---\n{gke('a')}".replace("name: batch", "name: one", 1),
            ".github/ci.yaml": "on: push",
        }
    )
    document = boatyard(*ALL, "-f", top, "-o", "json", "--detailed-exitcode", code=2).json()
    assert aws.writes() == google.writes() == []
    paths = ["google/two.yaml", "google/two.yaml", "google/gce", "aws"]
    assert [one["cloud"] for one in document["clusters"]] == ["gke", "gke", "gce", "aws"]
    for one, path in zip(document["clusters"], paths, strict=True):
        single = boatyard("update", "cluster", one["name"], "-f", top / path, "-o", "json")
        assert one["plan"] == single.json()
    assert document["summary"] == {"changed": 4, "unchanged": 0, "refused": 0, "failed": 0}


@pytest.mark.slow
def test_the_clusters_of_an_aws_region_share_the_listings_of_their_account(boatyard, aws, folder):
    def listings():
        return [call.operation for call in aws.calls()].count("DescribeLaunchTemplateVersions")

    specs = {name: edited("aws-public", ("dev.", f"{name}.")) for name in "abc"}
    specs["c"] = specs["c"].replace("us-east-1", "eu-west-1").replace("example-clusters", "in-eu")
    top = folder({f"{name}.yaml": text for name, text in specs.items()})
    for name in specs:
        boatyard("update", "cluster", "-f", top / f"{name}.yaml", "--yes")
    folder({"b.yaml": specs["b"].replace("t3.large", "m6i.large")})

    aws.forget_calls()
    previews = Fleet.from_files(top).plan().clusters
    assert [[change.key for change in one.plan.changes] for one in previews] == [
        [],
        ["LaunchTemplate/nodes.b.example.com"],
        [],
    ]
    assert listings() == 2, "one for each region"
    previews[0].plan.basis.discovery.cloud.ec2.describe_launch_template_versions(
        Versions=["$Latest"]
    )
    assert listings() == 3, "a plan's client reads afresh once the fleet is planned"


@pytest.mark.slow
def test_the_store_and_the_exit_codes(boatyard, google, folder, monkeypatch):
    top = folder({"a.yaml": gke("a"), "b.yaml": gke("b")})
    assert "holds no cluster" in boatyard(*ALL, code=1).err
    boatyard("update", "cluster", "-f", top / "a.yaml", "--yes")
    assert boatyard(*ALL, "--detailed-exitcode").out.endswith("1 cluster: 1 unchanged.\n")
    boatyard("create", "-f", top / "b.yaml")
    monkeypatch.setenv("BOATYARD_CLUSTER_NAME", "a")
    assert boatyard(*ALL).out.splitlines() == [
        "NAME  CLOUD  CREATE  UPDATE  REPLACE  DELETE  ROLL  RISKS  WARNINGS  STATUS",
        "a     gke    0       0       0        0       0     0      0         unchanged",
        "b     gke    2       0       0        0       0     0      0         changed",
        "2 clusters: 1 changed, 1 unchanged.",
    ]
    assert "| `b` | gke | 2 | 0 |" in boatyard(*ALL, "-o", "markdown").out
    folder({"a.yaml": gke("a").split("---")[0]})
    refused = boatyard(*ALL, "-f", top, "-o", "json", "--fail-on", "delete", code=1)
    assert statuses(refused.json()) == {"a": "refused", "b": "changed"}
    assert "Error: a: --fail-on delete" in refused.err
    # The pool that the plan would delete may be in a file that cannot be read.
    folder({"pools.yaml": "{{{"})
    doubted = boatyard(*ALL, "-f", top, "-o", "json", code=1)
    assert statuses(doubted.json()) == {"a": "failed", "b": "changed"}


@pytest.mark.parametrize(
    ("files", "failed", "said"),
    [
        ({"x.yaml": "{{{"}, "", "x.yaml:1:"),
        ({"x.yaml": ""}, "", "x.yaml is empty"),
        ({"x.yaml": gke("c") + "{{{"}, "", "x.yaml:"),
        ({"x.yaml": POOL % "a" + "{{{"}, "a", "a part of its spec may be in"),
        ({"a-pools.yaml": "{{{"}, "a", "a part of its spec may be in"),
        ({"x.yaml": POOL % "gone"}, "", "is for gone, but no such cluster"),
        ({"x.yaml": GROUP}, "", "InstanceGroup extra belongs to no cluster"),
        ({"a.yaml": f"{gke('a')}---\n{POOL % 'typo'}"}, "a", "is for typo"),
        ({"c/c.yaml": gke("c"), "c/x.yaml": "{{{"}, "c", "a part of its spec may be in"),
        ({"c/c.yaml": gke("c"), "c/x.yaml": ""}, "c", "a part of its spec may be in"),
        ({"c/c.yaml": gke("c"), "c/x.yaml": POOL % "a"}, "ac", "is for a, but no such cluster"),
        ({"c/c.yaml": "kind: Cluster\n{{{", "c/x.yaml": GROUP}, "", "belongs to no cluster"),
        ({"copy/a.yaml": gke("a")}, "a", "2 clusters have this name"),
        ({"a.yaml": gke("a").replace("diskType", "diskTpe")}, "a", "diskTpe"),
        ({"a.yaml": gke("a").replace("networks/default", "networks/absent")}, "a", "absent"),
    ],
)
def test_what_is_bad_is_reported_and_hides_no_other(boatyard, google, folder, files, failed, said):
    top = folder({"a.yaml": gke("a"), "b.yaml": gke("b"), **files})
    result = boatyard(*ALL, "-f", top, "-o", "json", "--detailed-exitcode", code=1)
    assert said in result.err
    expected = {"a": "changed", "b": "changed"} | dict.fromkeys(failed, "failed")
    assert statuses(result.json()) == expected


@pytest.mark.slow
def test_a_cluster_is_stored_without_the_pools_of_another_in_its_file(boatyard, google, folder):
    top = folder({"two.yaml": f"{gke('a')}---\n{gke('b')}".replace("name: batch", "name: one", 1)})
    boatyard("update", "cluster", "a", "-f", top, "--yes")
    assert statuses(boatyard(*ALL, "-o", "json").json()) == {"a": "unchanged"}
    both = boatyard(*ALL, "-f", top, "-o", "json").json()
    assert statuses(both) == {"a": "unchanged", "b": "changed"}


def test_a_file_that_is_linked_into_two_folders_is_part_of_both_clusters(folder):
    specs = {f"{n}/cluster.yaml": edited("aws-public", ("dev.", f"{n}.")) for n in "ab"}
    top = folder({**specs, ".common/extra.yaml": GROUP})
    for name in "ab":
        (top / name / "extra.yaml").symlink_to(top / ".common/extra.yaml")
    members, bad_files = find_members([str(top)])
    assert [one.documents[-1].name for one in members.values()] == ["extra", "extra"]
    assert bad_files == {}


def test_files_that_an_apply_of_the_folder_would_miss_are_named(boatyard, google, folder):
    top = folder({"a/a.yaml": gke("a"), "a/pools/extra.yaml": POOL % "a"})
    (cluster,) = boatyard(*ALL, "-f", top, "-o", "json").json()["clusters"]
    (warning,) = cluster["plan"]["warnings"]
    assert warning.endswith(f"-f: {top}/a/a.yaml, {top}/a/pools/extra.yaml.")


@pytest.mark.parametrize("link", ["x.yaml", "submodule"])
def test_a_file_that_cannot_be_read_has_a_line(boatyard, google, folder, link):
    top = folder({"a.yaml": gke("a"), "b.yaml": gke("b")})
    (top / link).symlink_to("absent")
    result = boatyard(*ALL, "-f", top, code=1)
    assert "bad file: cannot read" in result.out
    assert result.out.endswith("2 clusters: 2 changed. 1 bad file.\n")


@pytest.mark.parametrize("files", [{}, {"x.yaml": GROUP}])
def test_a_folder_with_no_cluster_is_an_error(boatyard, folder, files):
    assert "Found no Cluster" in boatyard(*ALL, "-f", folder(files), code=1).err


@pytest.mark.parametrize(
    "flags", ["--yes", "--save-plan p", "--plan p", "--target terraform", "a", "--name a"]
)
def test_flags_for_one_cluster_are_refused(boatyard, flags):
    assert "--all only previews" in boatyard(*ALL, *flags.split(), code=1).err


def test_a_single_preview_of_several_clusters_names_the_flag(boatyard, folder):
    top = folder({"a.yaml": gke("a"), "b.yaml": gke("b")})
    assert "--all" in boatyard("update", "cluster", "-f", top, code=1).err


def test_each_file_is_parsed_once(boatyard, google, folder):
    top = folder({"a.yaml": gke("once-a"), "b.yaml": f"{gke('once-b')}---\n{gke('once-c')}"})
    parsed = []

    def note(frame, event, _):
        if event == "call" and frame.f_code is source.read_yaml.__code__:
            parsed.append(frame.f_locals["file"])

    sys.setprofile(note)
    try:
        fleet = Fleet.from_files(top)
    finally:
        sys.setprofile(None)
    assert parsed == [str(top / "a.yaml"), str(top / "b.yaml")]
    assert fleet.plan().ok


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_a_cloud_that_never_answers(boatyard, google, folder, monkeypatch):
    top = folder({"a.yaml": gke("a"), "b.yaml": gke("b")})
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(120)
        address = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        monkeypatch.setenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_CONTAINER", address)
        command = [sys.executable, "-m", "boatyard", *ALL, "-f", top]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                with silent.accept()[0]:
                    process.send_signal(signal.SIGINT)
                    said = process.communicate(timeout=30)[1]
            finally:
                process.kill()
    assert (process.returncode, said.strip()) == (1, "Interrupted.")
