"""From `update cluster` to a running cluster, by the real boot program.

The stub, kubeadm, etcd, the API server, the controller manager, the scheduler and kubectl are real
too. These parts are not:

- The test writes cloud-init's files and runs the units' commands. A volume is a folder. The stable
  address is a second one on the same interface, with no policy routing.
- The static pods' commands run as processes, so probes and mounts are not tried. No Node registers.
  `kubeadm join` skips preflight, and a stand-in answers the kubelet's health check.
- The add-ons are one ConfigMap, since the charts are on the internet.
- etcd is 3.4, without two newer flags, and the API server has no watch cache.
"""

import gzip
import json
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from boatyard import BoatyardError, Options
from boatyard import Cluster as PythonApi
from boatyard.node import layout
from tests.support import namespaces
from tests.support.kube import eventually
from tests.support.machines import PYTHON, SYSTEMCTL, Machine, Network
from tests.support.programs import program
from tests.support.releases import in_repository, releases
from tests.support.specs import edited

NAME, BUCKET = "prod.example.com", "example-clusters"
GROUPS = ("control-plane-a", "control-plane-b", "control-plane-c")
PKI = "/etc/kubernetes/pki"
QUOTA = "      manager: {env: [{name: ETCD_QUOTA_BACKEND_BYTES, value: 4294967296}]}\n"
SPEC = (
    ("loadBalancer: {class: Network, type: Public, crossZoneLoadBalancing: true}", "dns: {}"),
    ("type: Private", "type: Public"),
    ("type: Utility", "type: Public"),
    ("  etcdClusters:\n", "  kubeProxy: {image: proxy:1, cpuRequest: 70m}\n  etcdClusters:\n"),
    *((etcd, etcd + QUOTA) for etcd in ("    - name: main\n", "    - name: events\n")),
)
# Only Google Cloud starts it as a service.
ASK_FOR_HEALTH = """
import sys, threading, urllib.request
sys.path.insert(0, "/var/lib/boatyard/program.pyz")
from boatyard.node.control_plane_health import Handler, ThreadingHTTPServer
server = ThreadingHTTPServer(("127.0.0.1", 3990), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(urllib.request.urlopen("http://127.0.0.1:3990/healthz").status)
"""


@pytest.mark.slow
def test_a_cluster_boots_and_survives(request, tmp_path):
    for name in ("kubeadm", "kubelet", "kube-apiserver", "kubectl", "etcd"):
        program(name)
    if not namespaces.is_inside():
        namespaces.run_inside(request, tmp_path / "inside")
        return
    network = Network(tmp_path, "10.20.0.0/16")
    cluster = Cluster(request, network, *map(request.getfixturevalue, ("aws", "boatyard", "site")))
    for step in (
        three_control_planes_agree,
        the_exported_kubeconfig_reaches_the_api,
        kube_proxy_and_etcd_have_their_settings,
        the_health_endpoint_answers,
        a_worker_gets_its_certificate,
        a_replacement_keeps_its_data,
        a_member_that_lost_its_volume_rejoins,
        a_snapshot_is_restored,
        a_snapshot_is_taken_and_restored_by_command,
        an_old_certificate_is_renewed,
    ):
        print(time.strftime("%X"), step.__name__, flush=True)
        step(cluster)


def three_control_planes_agree(cluster):
    cluster.boot(*map(cluster.launch, GROUPS))
    cluster.kubectl("create", "configmap", "kept", "--from-literal=value=first")
    for machine in cluster.control_planes():
        assert cluster.kept(machine) == "first"
    for port in cluster.etcd_ports():
        views = [cluster.etcd_members(machine, port) for machine in cluster.control_planes()]
        assert views[0].keys() == {"a", "b", "c"}
        assert views[0] == views[1] == views[2]
    main, events = cluster.etcd_ports()
    list_events = ("get", "/registry/events/", "--prefix", "--keys-only")
    eventually(lambda: cluster.etcdctl(machine, events, *list_events).strip(), 600)
    assert not cluster.etcdctl(machine, main, *list_events).strip()
    shared = cluster.kubectl("get", "configmap", "kubeadm-config", "-nkube-system", "-oyaml")
    assert "name: name\n" not in shared
    assert "peerCertSANs" not in shared


def the_exported_kubeconfig_reaches_the_api(cluster):
    first = next(iter(cluster.control_planes()))
    for name in (first.id, "impostor"):
        node = {"name": name, "labels": {layout.GROUP_LABEL: first.group}}
        file = cluster.network.folder / "node.json"
        file.write_text(json.dumps({"apiVersion": "v1", "kind": "Node", "metadata": node}))
        cluster.kubectl("create", "-f", file)
    said = [machine.start("boatyard-upkeep").stderr for machine in cluster.control_planes()]
    assert ["Applying" in each for each in said] == [True, False, False]
    assert "first" in cluster.kubectl("get", "configmap", "add-on", "-ojsonpath={.data}")
    labelled = cluster.kubectl("get", "nodes", "-lnode-role.kubernetes.io/control-plane", "-oname")
    assert labelled.split() == [f"node/{first.id}"]

    route53 = cluster.aws.client("route53")
    (zone,) = route53.list_hosted_zones()["HostedZones"]
    records = route53.list_resource_record_sets(HostedZoneId=zone["Id"])["ResourceRecordSets"]
    (record,) = (each for each in records if each["Name"] == f"api.{NAME}.")
    addresses = sorted(each["Value"] for each in record["ResourceRecords"])
    members = cluster.read(layout.MEMBERS)
    assert addresses == sorted(members[group]["address"] for group in GROUPS)
    cluster.network.hosts.write_text(f"{addresses[0]} api.{NAME}\n")

    file = cluster.network.folder / "kubeconfig"
    cluster.boatyard("export", "kubeconfig", "-f", cluster.spec, "--admin", "--kubeconfig", file)
    command = [program("kubectl"), f"--kubeconfig={file}", "get", "configmap", "kept", "-oname"]
    assert subprocess.check_output(command, text=True) == "configmap/kept\n"


def kube_proxy_and_etcd_have_their_settings(cluster):
    daemons = json.loads(cluster.kubectl("get", "daemonset/kube-proxy", "-nkube-system", "-ojson"))
    (proxy,) = daemons["spec"]["template"]["spec"]["containers"]
    assert (proxy["image"], proxy["resources"]) == ("proxy:1", {"requests": {"cpu": "70m"}})
    assert proxy["command"]
    machine, *_ = cluster.control_planes()
    for pod in ("etcd", "etcd-events"):
        manifest = machine.path(f"/etc/kubernetes/manifests/{pod}.yaml").read_text()
        assert "--quota-backend-bytes=4294967296" in manifest


def the_health_endpoint_answers(cluster):
    assert cluster.machines[GROUPS[0]].run(PYTHON, "-c", ASK_FOR_HEALTH).stdout == "200\n"


def a_worker_gets_its_certificate(cluster):
    worker = cluster.launch("nodes")
    cluster.machines[GROUPS[0]].start_in_background("boatyard-approve")
    # No Node can register here, and the program must notice.
    said = worker.start("boatyard-boot", check=False).stderr
    assert f"seconds for the kubelet to register Node {worker.id}" in said, said
    (file,) = worker.path("/var/lib/kubelet/pki").glob("kubelet-client-2*.pem")
    certificate = x509.load_pem_x509_certificate(file.read_bytes())
    assert certificate.subject.rfc4514_string() == f"CN=system:node:{worker.id},O=system:nodes"
    authority = cluster.read(layout.key_path("ca"))["certificate"]
    certificate.verify_directly_issued_by(x509.load_pem_x509_certificate(authority.encode()))
    requests = json.loads(cluster.kubectl("get", "csr", "-ojson"))["items"]
    (first,) = (one for one in requests if one["spec"]["username"].startswith("system:bootstrap:"))
    assert [one["reason"] for one in first["status"]["conditions"]] == ["InstanceCheck"]
    # This is what makes Kubernetes approve whatever name a token's holder asks for.
    groups = [f"--as-group={group}" for group in first["spec"]["groups"]]
    review = ("auth", "can-i", "create", "csr", "--subresource=nodeclient", "--as=a", *groups)
    admin = ("kubectl", "--kubeconfig=/etc/kubernetes/admin.conf")
    assert cluster.machines[GROUPS[0]].run(*admin, *review, check=False).stdout == "no\n"
    worker.power_off()


def a_replacement_keeps_its_data(cluster):
    old = cluster.machines[GROUPS[2]]
    before = cluster.etcd_members(old)
    old.terminate()
    new = cluster.launch(old.group)
    cluster.boot(new)
    assert new.id != old.id
    assert not new.stand_ins.calls("mkfs")
    assert cluster.etcd_members(new) == before
    assert cluster.kept(new) == "first"


def a_member_that_lost_its_volume_rejoins(cluster):
    old = cluster.machines[GROUPS[1]]
    before = cluster.etcd_members(old)
    new = cluster.replace_with_blank_volumes(old)
    cluster.boot(new)
    after = cluster.etcd_members(new)
    assert {name for name in before if before[name] != after[name]} == {"b"}
    assert cluster.kept(new) == "first"


def a_snapshot_is_restored(cluster):
    machines = cluster.control_planes()
    cluster.kubectl("delete", "configmap", "kept")
    machines[2] = cluster.replace_with_blank_volumes(machines[2])
    refused = machines[0].stub("restore", "yesterday", check=False)
    assert refused.returncode == 1
    assert "no snapshot yesterday" in refused.stderr
    first = machines[0].stub("restore").stdout.split()[0]
    in_parallel(lambda machine: machine.stub("restore", first), machines[:2])
    # With no data and no member to copy from, it must not found an empty cluster.
    assert "has run before" in machines[2].start("boatyard-boot", check=False).stderr
    machines[2].stub("restore", first)
    cluster.boot(*machines)
    for machine in machines:
        assert cluster.kept(machine) == "first"

    # The published token is good again, whether or not the snapshot had it.
    cluster.publish_addon({"value": "second"})
    machines[0].start("boatyard-upkeep")
    assert "second" in cluster.kubectl("get", "configmap", "add-on", "-ojsonpath={.data}")
    join = cluster.read(layout.JOIN)
    assert join["kubernetesVersion"] == "1.34.3"
    cluster.kubectl("get", "secret", "-nkube-system", f"bootstrap-token-{join['token'][:6]}")


def a_snapshot_is_taken_and_restored_by_command(cluster):
    def command(*words, code=0):
        return cluster.boatyard(*words, "-f", cluster.spec, code=code)

    def set_kept(value):
        cluster.kubectl("patch", "configmap", "kept", "-p", json.dumps({"data": {"value": value}}))

    def was_told_to_boot(machine):
        return machine.stand_ins.calls("systemctl start --no-block boatyard-boot")

    def old_data(machine):
        return {each.name for each in machine.path("/mnt/etcd/main").glob("before-restore-*")}

    *early, late = machines = cluster.control_planes()
    before = list(map(old_data, machines))
    for machine in early:
        machine.start_in_background("boatyard-snapshots")
    name = command("create", "snapshot").out.strip()
    set_kept("after the snapshot")
    restore = ("restore", "snapshot", name, "--yes")

    # While one member does not answer, none is stopped.
    said = command(*restore, "--timeout=2s", code=1).err
    assert f"{late.group}: no answer" in said
    assert [cluster.kept(machine) for machine in machines] == ["after the snapshot"] * 3

    # It fails after it has agreed, and the command is stopped. No restored member may start.
    stop = threading.Event()
    late.stand_ins.add("systemctl", "exit 1")
    late.start_in_background("boatyard-snapshots")

    def stop_at_the_failure(event):
        if "systemctl exited with 1" in event.text:
            stop.set()

    with pytest.raises(BoatyardError, match="stopped"):
        snapshots = PythonApi.from_files(cluster.spec).snapshots
        snapshots.restore(name, Options(stop=stop), stop_at_the_failure)
    eventually(lambda: all(map(was_told_to_boot, early)), 600)
    held = early[0].run(
        "env", "BOATYARD_WAIT_SECONDS=1", PYTHON, "/etc/boatyard/stub.py", "boot", check=False
    )
    assert f"Not yet: {late.group}" in held.stderr
    assert not list(early[0].path("/etc/kubernetes/manifests").glob("etcd*"))

    late.stand_ins.add("systemctl", SYSTEMCTL)
    eventually(lambda: was_told_to_boot(late), 600)
    cluster.boot(*machines)
    assert [cluster.kept(machine) for machine in machines] == ["first"] * 3

    # The request still stands. Even a member whose answer is lost does not restore again.
    set_kept("after the restore")
    answer = f"{NAME}/boatyard/{layout.answer_path('restore', late.group)}"
    s3 = cluster.aws.client("s3")
    eventually(lambda: b"running" in s3.get_object(Bucket=BUCKET, Key=answer)["Body"].read(), 600)
    s3.delete_object(Bucket=BUCKET, Key=answer)
    assert "only waits" in command(*restore).out
    assert [cluster.kept(machine) for machine in machines] == ["after the restore"] * 3
    for machine, had in zip(machines, before, strict=True):
        (kept,) = old_data(machine) - had
        assert list(machine.path(f"/mnt/etcd/main/{kept}").glob("member/wal/*.wal"))
    newest = [each for each in snapshots.list() if each.requested][-1].name
    key = f"{NAME}/boatyard/{layout.SNAPSHOTS}main/{newest}.db.gz"
    assert b"after the snapshot" in gzip.decompress(
        s3.get_object(Bucket=BUCKET, Key=key)["Body"].read()
    )


def an_old_certificate_is_renewed(cluster):
    machine, now = cluster.machines[GROUPS[0]], datetime.now(UTC)
    file = machine.path(f"{PKI}/apiserver.crt")
    issued = x509.load_pem_x509_certificate(file.read_bytes())
    start, end = now - timedelta(days=300), now + timedelta(days=65)
    old = x509.CertificateBuilder(
        issued.issuer, issued.subject, issued.public_key(), 1, start, end, list(issued.extensions)
    )
    key = serialization.load_pem_private_key(machine.path(f"{PKI}/ca.key").read_bytes(), None)
    file.write_bytes(old.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM))
    # The API server restarts during this run, so the jobs after the renewal may fail.
    assert "certificates:" not in machine.start("boatyard-upkeep", check=False).stderr
    renewed = x509.load_pem_x509_certificate(file.read_bytes())
    assert renewed.not_valid_after_utc > now + timedelta(days=360)
    pod = machine.path("/etc/kubernetes/manifests/kube-scheduler.yaml").read_text()
    assert "boatyard.io/renewed" in pod
    ask = ("kubectl", "--kubeconfig=/etc/kubernetes/admin.conf", "get", "configmap", "kept")
    eventually(lambda: machine.run(*ask, check=False).returncode == 0, 600)


def in_parallel(function, machines):
    with ThreadPoolExecutor(len(machines)) as threads:
        list(threads.map(function, machines))


class Cluster:
    def __init__(self, request, network, aws, boatyard, site):
        self.request, self.network, self.aws, self.boatyard = request, network, aws, boatyard
        self.machines, self.site = {}, site
        # The machines install these, and run the real programs that come before them on PATH.
        site.files |= in_repository(site.url, releases())
        files = f"  assets: {{fileRepository: '{site.url}'}}\n  networking:\n"
        self.spec = network.folder / "cluster.yaml"
        self.spec.write_text(edited("aws-private", *SPEC, ("  networking:\n", files)))
        aws.client("s3").create_bucket(Bucket=BUCKET)
        boatyard("update", "cluster", "-f", self.spec, "--yes")
        self.publish_addon({"value": "first"})

    def launch(self, group):
        self.machines[group] = machine = Machine(self.network, self.aws, group, self.site)
        self.request.addfinalizer(machine.power_off)
        return machine

    def replace_with_blank_volumes(self, old):
        old.terminate()
        for volume in self.read(layout.MEMBERS)[old.group]["volumes"].values():
            (disk,) = old.stand_ins.disks.glob(f"*{volume.replace('-', '')}")
            shutil.rmtree(disk)
        return self.launch(old.group)

    def control_planes(self):
        return [self.machines[group] for group in GROUPS]

    def boot(self, *machines):
        def as_the_unit_does(machine):
            for last in (False, False, False, True):
                done = machine.start("boatyard-boot", check=last)
                if done.returncode == 0:
                    return
                print(machine.group, "tries again after:", done.stderr, flush=True)
                time.sleep(10)

        in_parallel(as_the_unit_does, machines)

    def publish_addon(self, data):
        """In place of the spec's add-ons, whose charts are on the internet."""
        metadata = {"name": "add-on", "namespace": "default"}
        addon = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
        key = f"{NAME}/boatyard/{layout.ADDONS}"
        self.aws.client("s3").put_object(Bucket=BUCKET, Key=key, Body=json.dumps([addon]))

    def read(self, path):
        reply = self.aws.client("s3").get_object(Bucket=BUCKET, Key=f"{NAME}/boatyard/{path}")
        return json.load(reply["Body"])

    def kubectl(self, *arguments, on=None):
        machine = on or self.machines[GROUPS[0]]
        return machine.run("kubectl", "--kubeconfig=/etc/kubernetes/admin.conf", *arguments).stdout

    def kept(self, machine):
        return self.kubectl("get", "configmap", "kept", "-ojsonpath={.data.value}", on=machine)

    def etcd_ports(self):
        config = self.machines[GROUPS[0]].path("/var/lib/boatyard/config.json").read_text()
        main, events = json.loads(config)["controlPlane"]["etcd"]
        return main["clientPort"], events["clientPort"]

    def etcd_members(self, machine, port=2379):
        listed = self.etcdctl(machine, port, "member", "list", "--write-out=json")
        return {each["name"]: each["ID"] for each in json.loads(listed)["members"]}

    def etcdctl(self, machine, port, *arguments):
        return machine.run(
            "etcdctl",
            f"--endpoints=https://127.0.0.1:{port}",
            f"--cacert={PKI}/etcd/ca.crt",
            f"--cert={PKI}/etcd/peer.crt",
            f"--key={PKI}/etcd/peer.key",
            "--command-timeout=60s",
            *arguments,
        ).stdout
