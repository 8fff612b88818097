"""The local GKE, through the real client."""

import pytest
from googleapiclient.errors import HttpError

PARENT = "projects/example-project/locations/europe-west4"
CLUSTER = f"{PARENT}/clusters/orchard"
POOL = f"{CLUSTER}/nodePools/default-pool"
REGION = {"project": "example-project", "region": "europe-west4"}
NETWORKS = ["203.0.113.77/30", "198.51.100.0/24", "192.0.2.9/32"]


class Gke:
    def __init__(self, google):
        locations = google.client("container").projects().locations()
        self.operations = locations.operations()
        self.clusters = locations.clusters()
        self.pools = self.clusters.nodePools()

    def finish(self, request):
        operation = request.execute()
        assert operation["status"] == "RUNNING"
        while operation["status"] != "DONE":
            name = f"{PARENT}/operations/{operation['name']}"
            operation = self.operations.get(name=name).execute()
        return operation

    def creation(self, **fields):
        cluster = {"name": "orchard", "initialNodeCount": 1, **fields}
        return self.clusters.create(parent=PARENT, body={"cluster": cluster})

    def create(self, **fields):
        self.finish(self.creation(**fields))
        return self.get()

    def get(self):
        return self.clusters.get(name=CLUSTER).execute()

    def update(self, **update):
        return self.clusters.update(name=CLUSTER, body={"update": update})


@pytest.fixture
def gke(google):
    return Gke(google)


def refusal(request):
    with pytest.raises(HttpError) as raised:
        request.execute()
    return raised.value.content.decode()


def networks(cluster):
    return [block["cidrBlock"] for block in cluster["masterAuthorizedNetworksConfig"]["cidrBlocks"]]


def test_a_cluster_comes_back_in_gkes_own_spelling(gke, google):
    zones = ["europe-west4-a", "europe-west4-b"]
    cluster = gke.create(
        initialClusterVersion="1.34",
        locations=zones,
        network="projects/example-project/global/networks/default",
        masterAuthorizedNetworksConfig={
            "enabled": True,
            "cidrBlocks": [{"cidrBlock": cidr} for cidr in NETWORKS],
        },
        privateClusterConfig={"enablePrivateNodes": True, "masterIpv4CidrBlock": "172.16.0.5/28"},
        addonsConfig={"networkPolicyConfig": {"disabled": False}},
        nodeConfig={"imageType": "cos_containerd", "metadata": {"team": "a"}},
    )
    assert cluster["currentMasterVersion"] == "1.34.3-gke.20"
    assert cluster["locations"] == zones[::-1]
    assert cluster["network"] == cluster["subnetwork"] == "default"
    assert cluster["networkConfig"]["network"] == "projects/example-project/global/networks/default"
    assert networks(cluster) == ["198.51.100.0/24", "192.0.2.9/32", "203.0.113.76/30"]
    assert cluster["privateClusterConfig"]["masterIpv4CidrBlock"] == "172.16.0.0/28"
    assert cluster["addonsConfig"]["networkPolicyConfig"] == {}
    [pool] = cluster["nodePools"]
    assert (pool["name"], pool["config"]["imageType"]) == ("default-pool", "COS_CONTAINERD")
    assert pool["config"]["metadata"] == {"team": "a", "disable-legacy-endpoints": "true"}

    google.control("container/reorder-networks", {"name": "orchard"})
    assert networks(gke.get()) == networks(cluster)[::-1]


def test_one_change_a_call_and_one_operation_at_a_time(gke):
    gke.create()
    two = gke.update(desiredMasterVersion="1.35", desiredLocations=["europe-west4-a"])
    assert "Exactly one update" in refusal(two)
    gke.update(desiredMasterVersion="1.35").execute()
    assert "FAILED_PRECONDITION" in refusal(gke.update(desiredLocations=["europe-west4-a"]))
    assert gke.get()["currentMasterVersion"] == "1.35.2-gke.300"


def test_a_master_never_goes_back_or_skips_a_minor_version(gke, google):
    gke.create(initialClusterVersion="1.33")
    assert "more than a minor" in refusal(gke.update(desiredMasterVersion="1.35"))
    google.control("container/upgrade-master", {"name": "orchard", "version": "1.34.3-gke.20"})
    assert "downgraded" in refusal(gke.update(desiredMasterVersion="1.34.3-gke.9"))
    assert "greater version" in refusal(gke.update(desiredNodeVersion="1.35"))


def test_labels_need_the_latest_fingerprint(gke):
    body = {"resourceLabels": {"a": "b"}, "labelFingerprint": gke.create()["labelFingerprint"]}
    gke.finish(gke.clusters.setResourceLabels(name=CLUSTER, body=body))
    assert gke.get()["resourceLabels"] == {"a": "b"}
    assert "fingerprint" in refusal(gke.clusters.setResourceLabels(name=CLUSTER, body=body))


def test_network_policy_needs_its_addon_first(gke):
    gke.create()
    enable = gke.clusters.setNetworkPolicy(name=CLUSTER, body={"networkPolicy": {"enabled": True}})
    assert "addon must be enabled" in refusal(enable)
    addons = {"addonsConfig": {"networkPolicyConfig": {"disabled": False}}}
    gke.finish(gke.clusters.setAddons(name=CLUSTER, body=addons))
    gke.finish(enable)
    assert gke.get()["networkPolicy"]["enabled"]


def aliases(**policy):
    return {"ipAllocationPolicy": {"useIpAliases": True, **policy}}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "Orchard"}, "lowercase"),
        ({"network": "absent"}, "does not exist"),
        ({"subnetwork": "absent"}, "does not exist"),
        ({"locations": ["us-east1-b"]}, "not a zone in region"),
        ({"initialClusterVersion": "1.3"}, "No valid versions"),
        ({"nodePools": [{"name": "a"}]}, "both"),
        (aliases(clusterSecondaryRangeName="absent"), "does not exist"),
        (aliases(clusterSecondaryRangeName="a", clusterIpv4CidrBlock="10.64.0.0/17"), "both"),
        (aliases(clusterIpv4CidrBlock="/17") | {"clusterIpv4Cidr": "10.64.0.0/17"}, "blank"),
        (aliases(clusterIpv4CidrBlock="10.128.0.0/9"), "conflicts"),
    ],
)
def test_a_cluster_that_gke_would_refuse_is_not_made(gke, fields, cause):
    assert cause in refusal(gke.creation(**fields))
    assert gke.clusters.list(parent=PARENT).execute() == {}


def test_sizes_and_ranges_are_in_compute_until_the_cluster_goes(gke, google):
    compute = google.client("compute")
    subnet = compute.subnetworks().get(subnetwork="default", **REGION)
    managers = compute.instanceGroupManagers().list(
        project="example-project", zone="europe-west4-a"
    )
    gke.create(**aliases(clusterIpv4CidrBlock="10.64.0.0/17"))
    gke.finish(gke.pools.setSize(name=POOL, body={"nodeCount": 4}))
    assert gke.pools.get(name=POOL).execute()["initialNodeCount"] == 1
    assert [manager["targetSize"] for manager in managers.execute()["items"]] == [4]
    assert subnet.execute()["secondaryIpRanges"][0]["ipCidrRange"] == "10.64.0.0/17"

    gke.finish(gke.clusters.delete(name=CLUSTER))
    assert "NOT_FOUND" in refusal(gke.clusters.get(name=CLUSTER))
    assert "items" not in managers.execute()
    assert "secondaryIpRanges" not in subnet.execute()


def test_a_failed_operation_changes_nothing(gke, google):
    before = gke.create()
    google.fail("container.projects.locations.clusters.update", in_operation=True)
    assert "error" in gke.finish(gke.update(desiredMasterVersion="1.35"))
    assert gke.get() == before
