"""Our manifests, before the real API server and scheduler."""

import pytest
from ruamel.yaml import YAML

from boatyard.clouds.kubernetes import Kube
from tests.support.kube import eventually
from tests.support.specs import EXAMPLES, edited

pytestmark = pytest.mark.xdist_group("kube")
STRICT = ("create", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-")
KOPS_EXAMPLES = sorted(path.stem for path in EXAMPLES.glob("*.yaml") if path.stem != "gke")


def addons(boatyard, text):
    result = boatyard("get", "addons", "-f", "-", "-o", "yaml", input=text)
    objects = YAML(typ="safe").load_all(result.out)
    return [one for one in objects if one and one["kind"] != "HelmRelease"], result.err


def with_nginx(settings):
    line = "  cloudProvider: aws\n"
    return edited("aws-public", (line, f"{line}  ingressNginx: {settings}\n"))


def as_list(objects):
    """A Deployment with no selector adds to a chart's, so it is laid over a least one."""
    labels = {"app": "chart"}
    for one in objects:
        if one["kind"] == "Deployment" and "selector" not in one["spec"]:
            one["spec"]["selector"] = {"matchLabels": labels}
            one["spec"]["template"]["metadata"] = {"labels": labels}
            one["spec"]["template"]["spec"]["containers"] = [{"name": "main", "image": "pause"}]
    return {"apiVersion": "v1", "kind": "List", "items": objects}


def controller(objects):
    [deployment] = [
        one
        for one in objects
        if (one["kind"], one["metadata"]["name"]) == ("Deployment", "ingress-nginx")
    ]
    return deployment["spec"]


def test_it_is_off_until_enabled_and_then_warns_once(boatyard):
    objects, warnings = addons(boatyard, with_nginx("{replicas: 3}"))
    assert "nginx" not in f"{objects}{warnings}"

    objects, warnings = addons(boatyard, with_nginx("{enabled: true, replicas: 3, image: 'a:1#'}"))
    assert warnings.count("no more security fixes") == 1
    pod = controller(objects)["template"]["spec"]
    assert controller(objects)["replicas"] == 3
    assert (pod["containers"][0]["image"], pod["hostNetwork"]) == ("a:1#", False)


@pytest.mark.parametrize("host_network", [False, True])
def test_the_manifest_is_valid_and_two_replicas_never_share_a_node(boatyard, kube, host_network):
    objects, _ = addons(boatyard, with_nginx(f"{{enabled: true, hostNetwork: {host_network}}}"))
    kube.kubectl(*STRICT, input=as_list(objects))

    api, template = Kube.from_kubeconfig(kube.kubeconfig), controller(objects)["template"]
    assert template["spec"]["hostNetwork"] is host_network
    room = {"cpu": "64", "memory": "64Gi", "pods": "100"}

    def add_node(name):
        metadata = {"name": name, "labels": {"kubernetes.io/os": "linux"}}
        api.create("v1/nodes", {"metadata": metadata, "status": {"allocatable": room}})

    def add_pod(name):
        metadata = template["metadata"] | {"name": name, "namespace": "kube-system"}
        api.create("v1/pods", template | {"metadata": metadata})

    def pod(name):
        return api.get("v1/pods", name, "kube-system")

    kube.start_scheduler()
    try:
        add_node("first")
        add_pod("first")
        assert eventually(lambda: pod("first")["spec"].get("nodeName")) == "first"
        add_pod("second")
        [verdict] = eventually(lambda: pod("second")["status"].get("conditions"))
        assert "didn't have free ports" in verdict.get("message", "it was scheduled")
        add_node("second")
        assert eventually(lambda: pod("second")["spec"].get("nodeName")) == "second"
    finally:
        kube.stop_scheduler()
        both = ("first", "second", "--ignore-not-found", "--namespace=kube-system")
        kube.kubectl("delete", "pods,nodes", *both, "--force", "--grace-period=0")


def test_strict_validation_can_fail(boatyard, kube):
    objects, _ = addons(boatyard, with_nginx("{enabled: true}"))
    controller(objects)["template"]["spec"]["hostNetwrok"] = True
    with pytest.raises(AssertionError, match=r"unknown field.*hostNetwrok"):
        kube.kubectl(*STRICT, input=as_list(objects))


def test_the_examples_addons_are_valid(boatyard, kube):
    objects = [one for name in KOPS_EXAMPLES for one in addons(boatyard, edited(name))[0]]
    assert "ingress-uid" in [one["metadata"]["name"] for one in objects]
    kube.kubectl(*STRICT, input=as_list(objects))
