"""The steps of a key rotation and their guards, against the local clouds."""

import base64
import datetime
import hashlib
import json
import re

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization

from boatyard.clouds.kubernetes import Kube
from boatyard.clouds.storage import open_storage
from boatyard.node import layout
from boatyard.tasks.bucket import keys
from tests.integration.test_rolling_update import Cluster, aws_kubelets, workers
from tests.integration.test_secrets import traces
from tests.support.kube import eventually

pytestmark = pytest.mark.slow


def home_of(cluster):
    url = f"{cluster.spec['configBase']}/boatyard"
    return open_storage(url, region="us-east-1", project="example-project")


def listed(cluster, *words):
    return cluster("get", "keypairs", *words, "-o", "json").json()


def test_on_gce_each_step_rolls_the_groups_that_use_the_key(boatyard, google, tmp_path):
    cluster = Cluster(boatyard, "gce-public.yaml", tmp_path / "cluster.yaml")
    assert "boatyard update cluster" in cluster("create", "keypair", "all", code=1).err
    cluster.apply()
    home = home_of(cluster)
    first = home.read(layout.key_path("etcd-ca"))
    assert [one["keyset"] for one in listed(cluster)] == list(layout.KEY_NAMES)
    assert "dry run" in cluster("create", "keypair", "all", "--dry-run").out
    assert home.read(layout.KEYSETS) is None

    cluster("create", "keypair", "etcd-peers-ca-main")
    old, new = (one["id"] for one in listed(cluster, "etcd-ca"))
    assert "not been updated: control-plane-a." in cluster("promote", "keypair", "all", code=1).err
    plan = cluster("update", "cluster", "--yes").out
    assert "keyset etcd-ca" in plan
    assert f"step 1 (create {new})" in plan
    assert {group: why for group, why in cluster.reasons() if why} == {
        "control-plane-a": ["keyset etcd-ca"]
    }
    assert "not been replaced" in cluster("promote", "keypair", "all", code=1).err
    cluster.roll("--cloudonly", "--yes")
    assert cluster("promote", "keypair", "all").out == f"Promoted etcd-ca {new}\n"
    assert "while it is in use" in cluster("distrust", "keypair", "all", code=1).err
    assert "it is the primary" in cluster("distrust", "keypair", "etcd-ca", new, code=1).err
    # Going back needs no roll, since every instance still trusts the old key.
    cluster("promote", "keypair", "etcd-ca", old)
    cluster("distrust", "keypair", "etcd-ca", new, "--force")
    assert [one["id"] for one in listed(cluster, "etcd-ca")] == [old]
    assert listed(cluster, "etcd-ca", "--distrusted")[1]["distrusted"]
    assert "it is distrusted" in cluster("promote", "keypair", "etcd-ca", new, code=1).err
    cluster("trust", "keypair", "etcd-ca", new)
    assert "before every instance" in cluster("promote", "keypair", "etcd-ca", code=1).err
    assert home.read(layout.key_path("etcd-ca")) == first

    out = tmp_path / "terraform"
    cluster("update", "cluster", "--target", "terraform", "--out", out, "--yes")
    rendered = b"".join(file.read_bytes() for file in out.rglob("*") if file.is_file())
    assert f"5 (trust {new})".encode() in rendered
    key = keys.read_key(home, "etcd-ca", f"{layout.KEYS}etcd-ca/{new}.json")["key"]
    record = home.read(layout.KEYSETS).data
    for text in (plan, rendered.decode(errors="replace"), record.decode()):
        assert not any(trace in text for trace in traces(key))
    assert "Terraform manages" in cluster("rotate", "keypairs", "--yes", code=1).err

    # A lost key that is made anew must not be paired with the record's certificate.
    home.delete(layout.key_path("etcd-ca"))
    anew = ("--yes", "--allow-data-loss", "Keypair/etcd-ca")
    cluster("update", "cluster", "--target", "terraform", "--out", out, *anew)
    (only,) = listed(cluster, "etcd-ca")
    assert only["id"] not in (old, new)

    home.delete(layout.KEYSETS)
    for command in (("update", "cluster"), ("create", "keypair", "ca")):
        assert "keysets.json is missing" in cluster(*command, code=1).err
    home.write(layout.KEYSETS, b"{", replacing=None)
    assert "keysets.json is damaged" in cluster("update", "cluster", code=1).err
    cluster("delete", "cluster", "--yes", "--delete-volumes")
    assert home.list(layout.KEYS) == home.list(layout.NODES) == []


@pytest.mark.parametrize("rotated", [False, True], ids=["first key", "later key"])
def test_no_control_plane_instance_is_replaced_while_its_signing_key_is_lost(
    boatyard, aws, tmp_path, rotated
):
    cluster = Cluster(boatyard, "aws-public.yaml", tmp_path / "cluster.yaml")
    cluster.add_group("api", cluster.control_plane | {"role": "APIServer"})
    cluster.apply()
    home, path = home_of(cluster), layout.key_path("ca")
    if rotated:
        cluster("create", "keypair", "ca", "--primary", "--force")
        cluster("distrust", "keypair", "ca", "--force")
        cluster.apply()
        (signer,) = listed(cluster, "ca")
        path = f"{layout.KEYS}ca/{signer['id']}.json"
    instances = {
        one["group"]: one["id"] for one in cluster("get", "instances", "-o", "json").json()
    }
    member = instances["control-plane"]
    home.delete(path)

    aws.forget_calls()
    render = ("--target", "terraform", "--out", tmp_path / "terraform")
    for command in (
        ("update", "cluster"),
        ("update", "cluster", *render),
        ("delete", "instance", member, "--cloudonly"),
        ("delete", "instance", instances["api"], "--cloudonly"),
        ("rolling-update", "cluster", "--cloudonly", "--force"),
    ):
        assert f"{path} is missing" in cluster(*command, "--yes", code=1).err
    assert {call.service for call in aws.writes()} <= {"s3"}, "only the lock is written"
    cluster.roll("--cloudonly", "--force", "--instance-group", "nodes", "--yes")

    if rotated:
        cluster("create", "keypair", "ca", "--primary", "--force")
        cluster.apply()
        record = home.read(layout.KEYSETS).data
        home.delete(layout.KEYSETS)
        refusal = cluster("delete", "instance", member, "--cloudonly", "--yes", code=1).err
        assert "keysets.json is missing" in refusal
        home.write(layout.KEYSETS, record, replacing=None)
        cluster.roll("--cloudonly", "--yes")
        assert member not in cluster("get", "instances").out


def test_a_rotation_pauses_for_kubeconfigs_and_goes_on(boatyard, aws, kube, tmp_path):
    cluster = Cluster(boatyard, "aws-public.yaml", tmp_path / "cluster.yaml")
    s3, api = aws.client("s3"), Kube.from_kubeconfig(kube.kubeconfig)
    s3.create_bucket(Bucket="example-discovery")
    cluster.spec["serviceAccountIssuerDiscovery"] = {"discoveryStore": "s3://example-discovery/dev"}
    cluster.apply()
    reach = ("--kubeconfig", kube.kubeconfig)

    def rotate(*flags, code=0):
        return cluster("rotate", "keypairs", "--yes", *reach, *flags, code=code)

    def published():
        body = s3.get_object(Bucket="example-discovery", Key="dev/openid/v1/jwks")["Body"]
        return [one["kid"] for one in json.load(body)["keys"]]

    (old_key,), before = published(), {one["id"] for one in listed(cluster)}
    aws.forget_calls()
    left = cluster("rotate", "keypairs", "-o", "json").json()["left"]
    assert left[::3] == ["create", "promote", "distrust"]
    assert aws.writes() == []
    cluster.nodes["maxSize"] += 1
    assert "apply them unseen" in rotate(code=1).err
    cluster.nodes["maxSize"] -= 1

    with aws_kubelets(aws, kube) as kubelets:
        kubelets.may_join = False
        assert "did not validate" in rotate("--validation-timeout", "0s", code=1).err
        kubelets.may_join = True
        # Even when no instance is left to replace, the stage has not ended with its advice.
        cluster.roll(*reach, "--yes")
        paused = rotate("-o", "json").json()
        assert (paused["done"], paused["left"][0]) == (["roll"], "promote")
        assert "certificate-authority-data" in paused["advice"]
        assert published()[0] == old_key != published()[1]

        assert "export kubeconfig --admin" in rotate().err
        secret = token_secret(old_key)
        api.create("v1/secrets", secret)
        assert "signed: default/ci." in rotate(code=1).err
        assert len(listed(cluster)) == 8
        api.delete("v1/secrets", "ci", "default")

        (worker,) = workers(api)
        eventually(lambda: registers_the_control_plane_after(api, worker))
        refused = cluster("distrust", "keypair", "ca", *reach, code=1).err
        assert "--instance-group nodes --force" in refused
        last = rotate()
        assert "Nodes of nodes joined before" in last.err
        assert "is finished" in last.out

    after = listed(cluster)
    assert [one["primary"] for one in after] == [True] * 4
    assert before.isdisjoint(one["id"] for one in after)
    assert len(published()) == 1
    assert published() != [old_key]
    assert cluster("rotate", "keypairs", "-o", "json").json()["left"] == left


def token_secret(key_id):
    header = base64.urlsafe_b64encode(json.dumps({"kid": key_id}).encode()).decode().rstrip("=")
    annotations = {"kubernetes.io/service-account.name": "ci"}
    return {
        "metadata": {"name": "ci", "namespace": "default", "annotations": annotations},
        "type": "kubernetes.io/service-account-token",
        "stringData": {"token": f"{header}.e30.e30"},
    }


def registers_the_control_plane_after(api, worker):
    (node,) = (one for one in api.list("v1/nodes") if "control" in one["metadata"]["name"])
    name = node["metadata"]["name"]
    api.delete("v1/nodes", name)
    made = api.create("v1/nodes", node | {"metadata": {"name": name}})
    return made["metadata"]["creationTimestamp"] > worker["metadata"]["creationTimestamp"]


def test_a_users_own_authority_and_its_end(boatyard, google, kube, monkeypatch, tmp_path):
    cluster = Cluster(boatyard, "gce-public.yaml", tmp_path / "cluster.yaml")
    with monkeypatch.context() as patch:
        patch.setattr(keys, "VALIDITY", datetime.timedelta(days=200))
        own, other = keys.generate("ca"), keys.generate("ca")
    files = {"crt": own["certificate"], "key": own["key"], "other": other["key"]}
    files |= {"two": own["certificate"] + other["certificate"], "lone": other["certificate"]}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    for words, said in {
        "create keypair ca --cert crt --key other": "not the key of the certificate",
        "create keypair ca --cert two": "exactly one",
        "create keypair ca --key crt": "not a PEM private key",
        "create keypair sa --cert crt": "has no certificate",
        "create keypair all --primary": "for one keyset",
        "create keypair kubelet": "Choose from: all, ca,",
        "distrust keypair all 1": "belongs to one keyset",
        "trust keypair ca": "Give the ids",
    }.items():
        assert said in cluster(*words.split(), code=1).err

    cluster("create", "keypair", "kubernetes-ca", "--cert", "crt", "--key", "key", "--primary")
    cluster("update", "cluster", "--yes", "--phase", "network")
    cluster("update", "cluster", "--yes", "--phase", "security")
    assert keys.read_key(home_of(cluster), "ca") == own
    public = x509.load_pem_x509_certificate(own["certificate"].encode()).public_key()
    der = public.public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    shown = cluster("get", "keypairs")
    assert re.search(rf"^ca +{hashlib.sha256(der).hexdigest()[:16]} +primary", shown.out, re.M)
    validated = cluster("validate", "cluster", "--kubeconfig", kube.kubeconfig, code=1)
    for said in (shown.err, validated.err):
        assert re.findall(r"certificate of (\S+) ends on", said) == ["ca"]

    assert "already" in cluster("create", "keypair", "ca", "--key", "key", code=1).err
    lone = cluster("create", "keypair", "ca", "--cert", "lone").out.split()[-1]
    assert "without its private key" in cluster("promote", "keypair", "ca", lone, code=1).err
    assert "has no keypair '1'" in cluster("promote", "keypair", "ca", "1", code=1).err


@pytest.mark.slow
def test_a_rotation_applies_no_edit_along_with_a_step_that_was_taken_by_hand(
    boatyard, google, tmp_path
):
    cluster = Cluster(boatyard, "gce-public.yaml", tmp_path / "cluster.yaml")
    cluster.apply()
    cluster("create", "keypair", "etcd-ca")
    cluster.nodes["machineType"] = "e2-standard-8"
    assert "apply them unseen" in cluster("rotate", "keypairs", "etcd-ca", code=1).err
