"""`boatyard watch --kubeconfig` between a real API server and the local Google Cloud."""

import json
import subprocess
import sys
from contextlib import contextmanager

import pytest
import yaml

from boatyard.clouds.kubernetes import Kube
from tests.support.kube import eventually
from tests.support.specs import actions, edited

pytestmark = pytest.mark.slow

NAME, PROJECT = "blue.example.com", "example-project"
INGRESSES, SERVICES, MAPS = "networking.k8s.io/v1/ingresses", "v1/services", "v1/configmaps"
UID_MAP = ("ingress-uid", "kube-system")
STATIC_IP = "kubernetes.io/ingress.global-static-ip-name"


class Scene:
    def __init__(self, folder, server, google):
        self.api, self.google = Kube.from_kubeconfig(server.kubeconfig), google
        self.spec, self.kubeconfig, self.log = (folder / n for n in ("a.yaml", "kubeconfig", "log"))
        cluster, _, objects = edited("gce-ingress").partition("---\napiVersion: v1")
        head = f"  name: {NAME}\n"
        opted_in = head + "  annotations: {boatyard.io/ingress-source: cluster}\n"
        self.spec.write_text(cluster.replace(head, opted_in, 1))
        self.config = json.loads(server.kubeconfig.read_text())
        self.config["contexts"][0]["name"] = NAME
        self.kubeconfig.write_text(json.dumps(self.config))
        self.api.create("v1/namespaces", {"metadata": {"name": "shop"}})
        *services, self.web = yaml.safe_load_all("apiVersion: v1" + objects)
        for service in services:
            self.api.create(SERVICES, service)

    def add(self, name, annotations=None, **spec):
        metadata = {"name": name, "namespace": "shop", "annotations": annotations or {}}
        self.api.create(INGRESSES, {"metadata": metadata, "spec": self.web["spec"] | spec})

    def address(self, name):
        status = self.api.get(INGRESSES, name, "shop")["status"]["loadBalancer"]
        return status["ingress"][0]["ip"] if status else None

    def all(self, collection):
        listing = getattr(self.google.client("compute"), collection)().list(project=PROJECT)
        return {item["name"]: item for item in listing.execute().get("items", [])}

    def uids(self):
        kinds = ("globalForwardingRules", "urlMaps", "backendServices", "targetHttpProxies")
        return {name.split("--")[1] for kind in kinds for name in self.all(kind)}

    def listeners(self):
        return {
            n.split("-")[3]: r["IPAddress"] for n, r in self.all("globalForwardingRules").items()
        }

    def uid(self):
        found = self.api.list(MAPS, UID_MAP[1], fields=f"metadata.name={UID_MAP[0]}")
        return found[0].get("data", {}).get("uid") if found else None

    def set_uid(self, uid):
        self.api.patch(MAPS, UID_MAP[0], {"data": {"uid": uid}}, UID_MAP[1])

    def until(self, condition):
        try:
            return eventually(condition, 40)
        except AssertionError:
            pytest.fail(self.log.read_text()[-4000:])

    def logged(self, text):
        self.until(lambda: text in self.log.read_text())

    def passed_after(self, text):
        self.until(lambda: "event=pass" in self.log.read_text().partition(text)[2])

    @contextmanager
    def watching(self, *flags):
        arguments = ["watch", "-f", self.spec, "--kubeconfig", self.kubeconfig, *flags]
        with self.log.open("w") as log:
            process = subprocess.Popen([sys.executable, "-m", "boatyard", *arguments], stderr=log)
        try:
            yield
            process.terminate()
            process.wait(60)
        finally:
            process.kill()
            process.wait()


@pytest.fixture
def scene(tmp_path, kube, google, boatyard):
    kube.kubectl("delete", "configmap", UID_MAP[0], "-n", UID_MAP[1], "--ignore-not-found")
    yield Scene(tmp_path, kube, google)
    kube.kubectl("delete", "ingresses,services", "--all", "--namespace=shop")
    kube.kubectl("delete", "configmap", UID_MAP[0], "-n", UID_MAP[1], "--ignore-not-found")


def test_the_life_of_live_ingresses(scene, boatyard, google):
    scene.add("web")
    scene.add("theirs", ingressClassName="nginx")
    scene.add("secure", tls=[{"secretName": "a"}])
    scene.add("lost", {STATIC_IP: "no-such-address"})
    scene.add("www", {STATIC_IP: "k8s-ip-shop-web-blue-example-com-8be8ae11"})
    with scene.watching("--yes"):
        address = scene.until(lambda: scene.address("web"))
        assert scene.listeners() == {"web": address}
        first = scene.uid()
        assert scene.uids() == {first}
        assert [scene.address(name) for name in ("theirs", "secure", "lost", "www")] == [None] * 4
        scene.logged("The Ingress shop/secure is skipped: spec.tls is unsupported")
        scene.logged("The Ingress shop/lost is skipped: GlobalAddress/no-such-address")
        scene.logged("The Ingress shop/www is skipped")
        assert "shop/theirs" not in scene.log.read_text()

        scene.set_uid("second")
        scene.until(lambda: scene.uids() == {"second"})
        assert scene.listeners() == {"web": address}

        scene.set_uid("")
        scene.logged("is empty. The UID second stays in force, and was written back.")
        assert scene.uid() == "second"

        scene.api.delete(SERVICES, "checkout", "shop")
        scene.logged("shop/web keeps its last good form: there is no Service shop/checkout")
        scene.add("later", rules=[])
        later = scene.until(lambda: scene.address("later"))
        assert scene.listeners() == {"web": address, "later": later}

    # A new process that cannot list prunes nothing. Once it can, it knows the UID and the form.
    scene.api.delete(MAPS, *UID_MAP)
    scene.kubeconfig.write_text(
        json.dumps(scene.config | {"users": [{"name": "test", "user": {"token": "wrong"}}]})
    )
    google.forget_calls()
    with scene.watching("--yes", "--interval=1s"):
        scene.passed_after("have been listed")
        scene.kubeconfig.write_text(json.dumps(scene.config))
        scene.passed_after("is missing. The UID second stays in force, and was written back.")
        assert [call for call in google.writes() if call.startswith("compute.")] == []
        assert scene.api.get(MAPS, *UID_MAP)["data"] == {"uid": "second", "provider-uid": first}
        scene.api.delete(INGRESSES, "later", "shop")
        scene.until(lambda: len(scene.all("globalAddresses")) == 1)
    assert scene.listeners() == {"web": address}

    assert actions(boatyard("update", "cluster", "-f", scene.spec, "-o", "json").json()) == {}
    boatyard("delete", "cluster", "-f", scene.spec, "--yes")
    assert (scene.uids(), scene.all("globalAddresses")) == (set(), {})
    stored = google.client("storage").objects().list(bucket="example-clusters").execute()
    assert [one for one in stored.get("items", []) if "live-ingresses" in one["name"]] == []
