"""The state store's commands, on Google Cloud's documents."""

from tests.support.specs import EXAMPLES, edited


def test_a_gce_cluster_can_be_stored_before_its_groups(boatyard):
    cluster = edited("gce-public").split("\n---\n")[0]
    assert "until you create these" in boatyard("create", "-f", "-", input=cluster).err


def test_services_of_one_name_in_two_namespaces_are_two_documents(boatyard):
    boatyard("create", "-f", EXAMPLES / "gce-ingress.yaml")
    other = "{apiVersion: v1, kind: Service, metadata: {name: checkout, namespace: test}, spec: {}}"
    boatyard("create", "-f", "-", "--name", "blue.example.com", input=other)
    stored = boatyard("get", "all", "--name", "blue.example.com", "-o", "yaml").out
    assert "checkout, namespace: test" in stored
    assert "checkout, namespace: shop" in stored


def test_a_gke_cluster_takes_no_instance_group(boatyard):
    boatyard("create", "-f", EXAMPLES / "gke.yaml")
    assert "ContainerNodePool" in boatyard("create", "ig", "x", "--name", "orchard", code=1).err
