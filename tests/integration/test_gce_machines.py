"""What a GCE instance is given: its access, its SSH keys and its `kube-env`."""

import json
from contextlib import ExitStack
from urllib.error import HTTPError

import pytest
from ruamel.yaml import YAML

from boatyard.clouds.errors import AccessDenied
from boatyard.clouds.google import Google
from boatyard.node import layout
from boatyard.node.providers import connect
from boatyard.platforms import compile_spec
from boatyard.spec.load import load_spec
from boatyard.spec.yaml.source import Source
from tests.integration.test_upgrade_from_release import SSH_KEY
from tests.support.metadata import metadata_server
from tests.support.specs import edited
from tests.unit.test_addons_machines import boot

NAME, BUCKET = "gce-public.example.com", "example-clusters"
PROJECT, ZONE = "example-project", "us-central1-a"
TOKEN = "/computeMetadata/v1/instance/service-accounts/default/token"
SNAPSHOT = f"{layout.SNAPSHOTS}main/1.db.gz"


def with_nodes(*lines):
    return edited("gce-public", ("  role: Node\n", "\n  ".join(["  role: Node", *lines]) + "\n"))


def template(text, group="nodes"):
    graph = compile_spec(load_spec([Source("cluster.yaml", text)]))
    return graph[f"InstanceTemplate/{group}-gce-public-example-com"].task


@pytest.fixture
def become(boatyard, google, monkeypatch):
    """Become an instance of an applied cluster, with the account whose name has that start."""
    boatyard("update", "cluster", "-f", "-", "--yes", input=edited("gce-public"))
    with ExitStack() as stack:

        def instance(role, name="vm"):
            (email,) = (one for one in google.snapshot()["iam"] if one.startswith(role))
            token = {TOKEN: json.dumps({"access_token": f"sandbox-as:{email}"})}
            url = stack.enter_context(metadata_server(name, "us-central1-a", "", also=token))
            monkeypatch.setenv("BOATYARD_METADATA_URL", url)
            place = {"project": PROJECT, "bucket": BUCKET, "prefix": f"{NAME}/boatyard"}
            return connect({"cloud": "gce", **place})

        yield instance


def refused(call, *arguments):
    with pytest.raises(HTTPError) as refusal:
        call(*arguments)
    return refusal.value.code == 403


def revoke(google, *roles):
    buckets = google.client("storage").buckets()
    policy = buckets.getIamPolicy(bucket=BUCKET, optionsRequestedPolicyVersion=3).execute()
    policy["bindings"] = [one for one in policy["bindings"] if not one["role"].endswith(roles)]
    buckets.setIamPolicy(bucket=BUCKET, body=policy).execute()


def test_the_grants_suffice_for_a_first_boot_and_no_more(become):
    cloud = become("control-plane")
    assert cloud.read(layout.JOIN) is None
    for path in (layout.JOIN, layout.JOIN, SNAPSHOT):
        cloud.write(path, b"1")
    assert cloud.list(layout.SNAPSHOTS) == [SNAPSHOT]
    cloud.delete(SNAPSHOT)
    cloud.delete(SNAPSHOT)
    assert cloud.read(layout.key_path("ca"))
    assert refused(cloud.write, layout.ENDPOINT, b"1")
    assert refused(cloud.delete, layout.ENDPOINT)

    cloud = become("node")
    assert cloud.wait_for_json(layout.JOIN) == 1
    assert refused(cloud.read, layout.key_path("ca"))
    assert refused(cloud.write, layout.JOIN, b"2")
    assert refused(cloud.list, layout.NODES)


def instance_of(google, group, cluster=NAME):
    """The name of a group's instance in `ZONE`."""
    wanted = {"key": "cluster-name", "value": cluster}
    return next(
        one["name"]
        for path, one in google.snapshot()["compute"].items()
        if f"/{ZONE}/instances/{group}" in path and wanted in one["metadata"]["items"]
    )


def test_only_the_control_plane_finds_instances_and_attaches_disks(
    become, google, monkeypatch, tmp_path
):
    member, worker = instance_of(google, "control-plane"), instance_of(google, "nodes")
    disk = "a-etcd-main-gce-public-example-com"
    cloud = become("node", worker)
    assert refused(cloud.address_of, NAME, member, ZONE)
    assert refused(cloud.attach_volume, disk)

    cloud = become("control-plane", member)
    assert cloud.address_of(NAME, worker, ZONE)
    cloud.take_address({"address": cloud.address_of(NAME, member, ZONE)})
    # No device appears on the machine that runs the test.
    (tmp_path / "lsblk").write_text("#!/bin/sh\necho /dev/sdb\n")
    (tmp_path / "lsblk").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert cloud.attach_volume(disk) == "/dev/sdb"
    assert google.snapshot()["compute"][f"projects/{PROJECT}/zones/{ZONE}/disks/{disk}"]["users"]


@pytest.mark.slow
def test_the_control_plane_writes_dns_only_if_the_spec_needs_it(become, boatyard, google):
    zone = {"name": "example", "dnsName": "example.com.", "description": ""}
    google.client("dns").managedZones().create(project=PROJECT, body=zone).execute()
    record = {"zone": "example", "name": f"api.{NAME}"}
    assert refused(become("control-plane").publish_dns, record, ["10.0.0.1"])
    spec = edited(
        "gce-public",
        ("  topology:", "  externalDns: {provider: external-dns}\n  topology:"),
        ("type: None", "type: Public"),
    )
    boatyard("update", "cluster", "-f", "-", "--yes", "--phase", "security", input=spec)
    for address in ("10.0.0.1", "10.0.0.2"):
        become("control-plane").publish_dns(record, [address])
    assert refused(become("node").publish_dns, record, ["10.0.0.3"])


@pytest.mark.slow
def test_what_one_cluster_can_do_to_another(become, boatyard, google, monkeypatch):
    (email,) = (one for one in google.snapshot()["iam"] if one.startswith("control-plane"))
    other = edited("gce-public", (NAME, "other.example.com"))
    boatyard("update", "cluster", "-f", "-", "--yes", input=other)
    for role in ("node-gce", "control-plane-gce"):
        cloud = become(role)
        cloud.settings["prefix"] = "other.example.com/boatyard"
        cloud = connect(cloud.settings)
        assert refused(cloud.read, layout.key_path("ca"))
        assert refused(cloud.read, layout.ENDPOINT)
        assert refused(cloud.write, layout.JOIN, b"1")

    monkeypatch.setenv("CLOUDSDK_AUTH_ACCESS_TOKEN", f"sandbox-as:{email}")
    compute = Google(PROJECT).compute

    def attach(disk, cluster):
        instance = instance_of(google, "nodes", cluster)
        body = {"source": f"zones/{ZONE}/disks/{disk}"}
        compute.call("instances.attachDisk", zone=ZONE, instance=instance, body=body)

    with pytest.raises(AccessDenied, match=r"iam\.serviceAccounts\.actAs"):
        attach("a-etcd-main-gce-public-example-com", "other.example.com")
    # The project-wide roles allow these, as docs/reference/gce.md says.
    attach("a-etcd-main-other-example-com", NAME)
    compute.call("firewalls.delete", firewall="node-to-node-other-example-com")


def test_a_denial_is_never_taken_for_a_new_cluster(become, google):
    cloud = become("control-plane")
    cloud.write(layout.JOIN, b"1")
    revoke(google, "objectViewer", "objectUser")
    assert refused(cloud.read, layout.JOIN)
    revoke(google, "legacyBucketReader")
    assert refused(cloud.read, layout.JOIN)


@pytest.mark.parametrize(
    ("lines", "users"), [((), ["ubuntu"]), (["image: example-project/mine"], ["admin", "ubuntu"])]
)
def test_who_gets_the_ssh_keys(lines, users):
    keys = template(with_nodes(*lines) + SSH_KEY).metadata["ssh-keys"]
    assert [line.partition(":ssh-")[0] for line in keys.splitlines()] == users


def test_kube_env_describes_a_workers_node():
    text = with_nodes(
        "nodeLabels: {team: a}", "taints: [gpu:NoSchedule]", "kubelet: {kubeReserved: {cpu: 100m}}"
    ).replace("e2-standard-4", "t2a-standard-4")
    items = template(text).body()["properties"]["metadata"]["items"]
    (written,) = (one["value"] for one in items if one["key"] == "kube-env")
    assert YAML(typ="safe").load(written)["AUTOSCALER_ENV_VARS"].split(";") == [
        "arch=arm64",
        "os=linux",
        "os_distribution=ubuntu",
        "node_labels=boatyard.io/instance-group=nodes,node-role.kubernetes.io/node=,team=a",
        "node_taints=gpu=:NoSchedule",
        "kube_reserved=cpu=100m",
    ]
    assert template(text, "control-plane-a").kube_env == ""


def test_an_attached_gpu_gets_a_driver_only_when_asked_for():
    gpu = "guestAccelerators: [{acceleratorType: nvidia-tesla-t4, acceleratorCount: 1}]"

    def packages(*lines):
        text = with_nodes(gpu, *lines).replace("e2-standard-4", "n1-standard-4")
        return " ".join(boot(text, "nodes")["host"]["packages"])

    assert "nvidia-headless" not in packages()
    assert "nvidia-headless" in packages("containerd: {nvidiaGPU: {enabled: true}}")


@pytest.mark.slow
def test_a_change_of_kube_env_alone_needs_no_roll(boatyard, google):
    def apply(*lines):
        spec = with_nodes(*lines)
        plan = boatyard("update", "cluster", "-f", "-", "--yes", "-o", "json", input=spec).json()
        instances = boatyard("get", "instances", NAME, "-o", "json").json()
        return plan, {one["group"] for one in instances if one["needs_update"]}

    apply()
    plan, due = apply("nodeLabels: {node-role.kubernetes.io/web: ''}")
    assert "kube_env" in [one["path"] for change in plan["changes"] for one in change["fields"]]
    assert ("rolls" in plan, due) == (False, set())
    # An instance does not show its disk, and its template is gone. That must not hide a change.
    assert apply("rootVolumeSize: 99")[1] == {"nodes"}
