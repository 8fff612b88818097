"""Rolling updates against the local clouds and a real API server.

A thread stands in for the kubelets, and the test writes the disruption budget's status. The API
stays up while the control plane is replaced.
"""

import json
import os
import re
import signal
import threading
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from boatyard.clouds.kubernetes import Kube
from boatyard.node import layout
from tests.support.kube import eventually
from tests.support.kubelets import Kubelets

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"


class Cluster:
    """An example's spec, to edit and to run commands on."""

    def __init__(self, boatyard, example, file):
        self._boatyard, self._file = boatyard, file
        self._documents = list(YAML(typ="safe").load_all((EXAMPLES / example).read_text()))
        self.spec, self.control_plane, self.nodes = (each["spec"] for each in self._documents)

    def __call__(self, *arguments, code=0):
        YAML(typ="safe").dump_all(self._documents, self._file)
        return self._boatyard(*arguments, "-f", self._file, code=code)

    def add_group(self, name, spec):
        self._documents.append({**self._documents[-1], "metadata": {"name": name}, "spec": spec})

    def apply(self):
        self("update", "cluster", "--yes")

    def roll(self, *arguments, code=0):
        return self("rolling-update", "cluster", *arguments, code=code)

    def reasons(self):
        found = YAML(typ="safe").load(self("get", "instances", "-o", "yaml").out)
        return [(each["group"], each["reasons"]) for each in found]


def steps(result):
    return re.findall(r"^(Growing|Replacing|Removing) (?:\S+ of (\S+)\.$)?", result.err, re.M)


def aws_groups(aws):
    found = aws.client("autoscaling").describe_auto_scaling_groups()["AutoScalingGroups"]
    return {group["AutoScalingGroupName"].split(".")[0]: group for group in found}


def aws_sizes(aws):
    nodes = aws_groups(aws)["nodes"]
    return nodes["DesiredCapacity"], nodes["MaxSize"], len(nodes["Instances"])


def aws_kubelets(aws, kube):
    def instances():
        for name, group in aws_groups(aws).items():
            for each in group["Instances"]:
                id = each["InstanceId"]
                yield id, f"{name}-{id}", f"aws:///{each['AvailabilityZone']}/{id}"

    return Kubelets(Kube.from_kubeconfig(kube.kubeconfig), instances, "1.34.3")


def gce_kubelets(google, kube):
    def instances():
        request = google.client("compute").instances().aggregatedList(project="example-project")
        for scope, found in request.execute(http=google.http())["items"].items():
            for each in found.get("instances", ()):
                place = f"example-project/{scope.removeprefix('zones/')}"
                yield each["id"], each["name"], f"gce://{place}/{each['name']}"

    return Kubelets(Kube.from_kubeconfig(kube.kubeconfig), instances, "1.34.3")


def workers(api):
    return [node for node in api.list("v1/nodes") if node["metadata"]["name"].startswith("nodes")]


def set_budget(api, allowed):
    """What the disruption controller would write."""
    status = {"observedGeneration": 1, "expectedPods": 1, "currentHealthy": 1}
    status |= {"disruptionsAllowed": allowed, "desiredHealthy": 1 - allowed}
    resource = "policy/v1/poddisruptionbudgets"
    api.patch(resource, "web", {"status": status}, "default", subresource="status")


def test_a_roll_stops_for_validation_a_budget_and_a_signal_and_resumes(
    boatyard, aws, kube, tmp_path
):
    cluster = Cluster(boatyard, "aws-public.yaml", tmp_path / "cluster.yaml")
    cluster.nodes.update(minSize=2, maxSize=2)
    cluster.apply()
    reach = ("--kubeconfig", kube.kubeconfig)
    missing = cluster("validate", "cluster", *reach, "-o", "json", code=1).json()
    assert ["has not joined" in each["message"] for each in missing["failures"]] == [True] * 3

    with aws_kubelets(aws, kube) as kubelets:
        api = kubelets.api
        assert "is ready." in cluster("validate", "cluster", *reach).out
        first, second = (node["metadata"]["name"] for node in workers(api))
        owner = {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "agent", "uid": "1"}
        kubelets.run_pod("agent", first, ownerReferences=[owner])
        kubelets.run_pod("web", second, labels={"app": "web"})
        budget = {"minAvailable": 1, "selector": {"matchLabels": {"app": "web"}}}
        metadata = {"name": "web", "namespace": "default"}
        api.create("policy/v1/poddisruptionbudgets", {"metadata": metadata, "spec": budget})
        set_budget(api, 0)

        cluster.nodes.update(machineType="m5.large", kubelet={"maxPods": 50})
        preview = cluster.roll(*reach)
        assert "not applied yet" in preview.err
        assert preview.out == "No instance needs updating.\n"
        cluster.apply()
        why = ["instance_type: t3.large -> m5.large", "kubelet.maxPods"]
        aws.forget_calls()
        preview = cluster.roll(*reach, "-o", "json").json()
        assert [[one["reasons"] for one in g["replace"]] for g in preview["groups"]] == [
            [],
            [why, why],
        ]
        assert preview["warnings"] == aws.writes() == []

        kubelets.may_join = False
        failed = cluster.roll(*reach, "--yes", "--validation-timeout", "1s", code=1)
        assert "has not joined" in failed.err.partition("did not validate")[2]
        # Only the new instance's console is read, since the others' Nodes are ready.
        for text in failed.err.split("did not validate"):
            assert re.search(r"\n  i-\w+ of nodes:\n    No word from the boot program", text)
        assert steps(failed) == [("Growing", "")]
        assert aws_sizes(aws) == (3, 3, 3)
        assert not any(node["spec"].get("unschedulable") for node in workers(api))

        kubelets.may_join = True
        blocked = cluster.roll(*reach, "--yes", "--drain-timeout", "3s", code=1)
        assert "default/web: Cannot evict pod" in blocked.err.partition("not gone")[2]
        assert steps(blocked) == [("Replacing", "nodes")]
        assert kubelets.ended == []
        assert api.get("v1/nodes", second)["spec"]["unschedulable"]

        def interrupt_the_drain():
            eventually(lambda: api.get("v1/nodes", second)["spec"].get("unschedulable"))
            os.kill(os.getpid(), signal.SIGTERM)

        api.patch("v1/nodes", second, {"spec": {"unschedulable": None}})
        threading.Thread(target=interrupt_the_drain, daemon=True).start()
        assert "stopped. Run the command again" in cluster.roll(*reach, "--yes", code=1).err

        set_budget(api, 1)
        assert steps(cluster.roll(*reach, "--yes")) == [("Removing", "nodes")]
        assert kubelets.ended == ["web"]
        assert aws_sizes(aws) == (2, 2, 2)
        assert [sorted(node["spec"]) for node in workers(api)] == [["providerID"]] * 2
        assert cluster.roll(*reach).out == "No instance needs updating.\n"
        cluster("update", "cluster", "--detailed-exitcode")

        kubelets.run_pod("dns", None, "kube-system", {"priorityClassName": "system-node-critical"})
        api.patch(
            "v1/pods", "dns", {"status": {"conditions": []}}, "kube-system", subresource="status"
        )
        assert "kube-system/dns has no node" in cluster("validate", "cluster", *reach, code=1).out


def test_a_surge_is_undone_when_its_change_is_taken_back(boatyard, aws, kube, tmp_path):
    cluster = Cluster(boatyard, "aws-public.yaml", tmp_path / "cluster.yaml")
    cluster.apply()
    reach = ("--kubeconfig", kube.kubeconfig)
    with aws_kubelets(aws, kube) as kubelets:
        before = [node["spec"] for node in workers(kubelets.api)]
        kubelets.may_join = False
        cluster.nodes["machineType"] = "m5.large"
        cluster.apply()
        cluster.roll(*reach, "--yes", "--validation-timeout", "0s", code=1)
        cluster.nodes["machineType"] = "t3.large"
        cluster.apply()
        assert steps(cluster.roll(*reach, "--yes")) == [("Removing", "nodes")]
        assert aws_sizes(aws) == (1, 2, 1)
        assert [node["spec"] for node in workers(kubelets.api)] == before

        kubelets.may_join = True
        forced = cluster.roll(*reach, "--yes", "--force")
        assert steps(forced) == [
            ("Replacing", "control-plane"),
            ("Growing", ""),
            ("Removing", "nodes"),
        ]
        assert kubelets.ended == []

        # With the test's server in the place of the cluster's, no kubeconfig is needed.
        endpoint = {"public": kube.url.removeprefix("https://")}
        for path, value in ((layout.ENDPOINT, endpoint), (layout.key_path("ca"), kube.ca)):
            key = f"dev.example.com/boatyard/{path}"
            aws.client("s3").put_object(Bucket="example-clusters", Key=key, Body=json.dumps(value))
        assert "is ready." in cluster("validate", "cluster").out


def test_an_upgrade_on_gce_goes_in_order_and_surges(boatyard, google, kube, tmp_path):
    cluster = Cluster(boatyard, "gce-public.yaml", tmp_path / "cluster.yaml")
    cluster.spec["kubernetesVersion"] = "1.33.5"
    cluster.spec["rollingUpdate"] = {"maxSurge": "30%"}
    cluster.nodes["zones"] = ["us-central1-a"]
    cluster.apply()
    reach = ("--kubeconfig", kube.kubeconfig)
    kubelets = gce_kubelets(google, kube)
    kubelets.version = "1.33.5"
    with kubelets:
        cluster.spec["kubernetesVersion"] = kubelets.version = "1.34.3"
        cluster.nodes["machineType"] = "e2-standard-8"
        cluster.apply()
        group, why = cluster.reasons()[-1]
        assert group == "nodes"
        assert why == ["machine_type: e2-standard-4 -> e2-standard-8", "kubernetesVersion"]

        early = cluster.roll(*reach, "--yes", "--instance-group", "nodes", code=1)
        assert "newer than the control plane's 1.33.5" in early.err
        (name,) = {n["metadata"]["name"] for n in kubelets.api.list("v1/nodes")} - {
            n["metadata"]["name"] for n in workers(kubelets.api)
        }
        for version, refusal in (("v1.32.0", "one minor version"), ("v1.35.0", "cannot go back")):
            status = {"status": {"nodeInfo": {"kubeletVersion": version}}}
            kubelets.api.patch("v1/nodes", name, status, subresource="status")
            assert refusal in cluster.roll(*reach, "--yes", code=1).err
        status = {"status": {"nodeInfo": {"kubeletVersion": "v1.33.5"}}}
        kubelets.api.patch("v1/nodes", name, status, subresource="status")

        done = cluster.roll(*reach, "--yes", "-o", "json")
        assert steps(done) == [
            ("Replacing", "control-plane-a"),
            ("Growing", ""),
            ("Replacing", "nodes"),
            ("Removing", "nodes"),
        ]
        assert json.loads(done.out)["result"]["finished"]
        assert cluster.reasons() == [("control-plane-a", []), ("nodes", []), ("nodes", [])]
        cluster("validate", "cluster", *reach, "--wait", "1m")


def test_api_servers_on_gce_are_validated_and_rolled_before_the_workers(
    boatyard, google, kube, tmp_path
):
    cluster = Cluster(boatyard, "gce-public.yaml", tmp_path / "cluster.yaml")
    one = {"minSize": 1, "maxSize": 1, "zones": ["us-central1-a"]}
    cluster.nodes.update(one)
    cluster.add_group("servers", {**cluster.nodes, "role": "APIServer"})
    cluster.apply()
    reach = ("--kubeconfig", kube.kubeconfig)
    with gce_kubelets(google, kube) as kubelets:
        cluster("validate", "cluster", *reach)
        cluster.spec["kubelet"] = {"maxPods": 50}
        cluster.apply()
        done = cluster.roll(*reach, "--yes")
        assert [group for _, group in steps(done)] == ["control-plane-a", "servers", "nodes"]

        pods = (pod["metadata"]["name"] for pod in kubelets.api.list("v1/pods"))
        (name,) = (name for name in pods if name.startswith("kube-apiserver-servers"))
        kubelets.api.delete("v1/pods", name, "kube-system", grace_seconds=0)
        assert "has no kube-apiserver pod" in cluster("validate", "cluster", *reach, code=1).out


def test_a_forced_roll_with_no_api_goes_on_where_it_failed(boatyard, google, tmp_path):
    cluster = Cluster(boatyard, "gce-public.yaml", tmp_path / "cluster.yaml")
    cluster.apply()
    forced = ("--cloudonly", "--force", "--yes")

    cluster.nodes["rollingUpdate"] = {"maxUnavailable": 0}
    assert "both 0" in cluster.roll(*forced, code=1).err
    cluster.nodes["rollingUpdate"] = {"drainAndTerminate": False}
    assert steps(cluster.roll(*forced, "--instance-group", "nodes")) == []

    cluster.nodes["rollingUpdate"] = {"maxSurge": 1}
    google.fail("compute.instanceGroupManagers.deleteInstances", 403, "forbidden")
    assert steps(cluster.roll(*forced, code=1))[0] == ("Replacing", "control-plane-a")
    removal = ("Removing", "nodes")
    assert steps(cluster.roll(*forced)) == [removal, ("Growing", ""), removal]
    assert len(cluster.reasons()) == 3
    assert cluster.roll("--cloudonly").out == "No instance needs updating.\n"
