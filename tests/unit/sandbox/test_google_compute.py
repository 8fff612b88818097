import pytest
from googleapiclient.errors import HttpError

LINK = "https://www.googleapis.com/compute/v1/projects/example-project"
REGION = {"region": "us-central1"}
ZONE = {"zone": "us-central1-a"}
MANAGER = ZONE | {"instanceGroupManager": "m"}
IMAGE = "projects/ubuntu-os-cloud/global/images/family/ubuntu-2604-lts-amd64"


@pytest.fixture
def call(google):
    def call(method, body=None, wait=True, **params):
        collection, verb = method.split(".")
        params = {"project": "example-project"} | params | ({"body": body} if body else {})
        reply = getattr(getattr(google.client("compute"), collection)(), verb)(**params).execute()
        return google.finish(reply) if wait and reply.get("kind") == "compute#operation" else reply

    return call


def refused(words):
    return pytest.raises(HttpError, match=words)


def add_template(call, name):
    disks = [{"boot": True, "initializeParams": {"sourceImage": IMAGE}}]
    properties = {"machineType": "e2-small", "disks": disks, "networkInterfaces": [{}]}
    return call("instanceTemplates.insert", {"name": name, "properties": properties})["targetLink"]


@pytest.fixture
def manager(call):
    body = {"name": "m", "targetSize": 2, "instanceTemplate": add_template(call, "old")}
    call("instanceGroupManagers.insert", body | {"resourcePolicies": {}}, **ZONE)


def test_a_firewall_gets_defaults_and_links(call):
    body = {"name": "f", "allowed": [{"IPProtocol": "tcp"}], "targetTags": []}
    with refused("Must be a match of regex"):
        call("firewalls.insert", body | {"name": "f" * 64})
    with refused("networks/none' was not found"):
        call("firewalls.insert", body | {"network": "global/networks/none"})
    call("firewalls.insert", body)
    rule = call("firewalls.get", firewall="f")
    assert (rule["priority"], rule["sourceRanges"]) == (1000, ["0.0.0.0/0"])
    assert rule["network"] == f"{LINK}/global/networks/default"
    assert "targetTags" not in rule
    with pytest.raises(AssertionError, match="RESOURCE_IN_USE_BY_ANOTHER_RESOURCE"):
        call("networks.delete", network="default")


def test_a_resource_is_not_ready_until_its_operation_is_done(google, call):
    google.control("compute/hold", {"on": True})
    operation = call("networks.insert", {"name": "n", "autoCreateSubnetworks": False}, wait=False)
    body = {"name": "s", "network": "global/networks/n", "ipCidrRange": "10.0.0.0/24"}
    with refused("resourceNotReady"):
        call("subnetworks.insert", body, **REGION)
    google.control("compute/hold", {"on": False})
    google.finish(operation)
    call("subnetworks.insert", body, **REGION)
    with refused("conflicts with existing range"):
        call("subnetworks.insert", body | {"name": "t"}, **REGION)
    call("subnetworks.expandIpCidrRange", {"ipCidrRange": "10.0.0.0/20"}, subnetwork="s", **REGION)
    assert call("subnetworks.get", subnetwork="s", **REGION)["ipCidrRange"] == "10.0.0.0/20"


def test_listings_page_and_filter(google, call):
    for name in "abc":
        call("disks.insert", {"name": name, "labels": {"mine": str(name != "b").lower()}}, **ZONE)
    google.set_page_size(1)
    first = call("disks.aggregatedList", filter="labels.mine = true")
    last = call("disks.aggregatedList", filter="labels.mine=true", pageToken=first["nextPageToken"])
    assert [p["items"]["zones/us-central1-a"]["disks"][0]["name"] for p in (first, last)] == [*"ac"]
    assert "nextPageToken" not in last
    assert "items" not in call("disks.list", filter='name eq "z.*"', **ZONE)


def test_a_disk_only_grows_and_its_labels_need_the_fingerprint(call):
    call("disks.insert", {"name": "d", "sizeGb": 20}, **ZONE)
    with refused("larger than existing size '20'"):
        call("disks.resize", {"sizeGb": "10"}, disk="d", **ZONE)
    disk = call("disks.get", disk="d", **ZONE)
    body = {"labels": {"a": "b"}, "labelFingerprint": disk["labelFingerprint"]}
    call("disks.setLabels", body, resource="d", **ZONE)
    with refused("412"):
        call("disks.setLabels", body, resource="d", **ZONE)


def test_instances_keep_their_template_until_they_are_recreated(call, manager):
    def instances():
        return call("instanceGroupManagers.listManagedInstances", **MANAGER)["managedInstances"]

    with refused("resourceInUseByAnotherResource"):
        call("instanceTemplates.delete", instanceTemplate="old")
    new = add_template(call, "new")
    call("instanceGroupManagers.setInstanceTemplate", {"instanceTemplate": new}, **MANAGER)
    one = {"instances": [instances()[0]["instance"]]}
    call("instanceGroupManagers.recreateInstances", one, **MANAGER)
    assert sorted(i["version"]["instanceTemplate"][-3:] for i in instances()) == ["new", "old"]
    call("instanceGroupManagers.deleteInstances", one, **MANAGER)
    assert call("instanceGroupManagers.get", **MANAGER)["targetSize"] == 1
    call("instanceGroupManagers.resize", size=3, **MANAGER)
    assert len(instances()) == 3
    call("instanceGroupManagers.delete", **MANAGER)
    assert "items" not in call("instances.list", **ZONE) | call("instanceGroups.list", **ZONE)


def test_an_http_load_balancer_holds_its_group_address_and_port(call, manager):
    def make(collection, **body):
        return call(f"{collection}.insert", {"name": "x"} | body)["targetLink"]

    ports = {"namedPorts": [{"name": "http", "port": 30080}]}
    call("instanceGroups.setNamedPorts", ports, instanceGroup="m", **ZONE)
    found = call("instanceGroupManagers.get", **MANAGER)
    assert found["namedPorts"] == ports["namedPorts"]
    assert "resourcePolicies" not in found
    check = make("healthChecks", type="HTTP", httpHealthCheck={})
    backends = [{"group": found["instanceGroup"]}]
    service = make("backendServices", healthChecks=[check], backends=backends)
    proxy = make("targetHttpProxies", urlMap=make("urlMaps", defaultService=service))
    rule = {"target": proxy, "IPAddress": make("globalAddresses"), "portRange": "80"}
    make("globalForwardingRules", **rule)
    address = call("globalAddresses.get", address="x")
    stored = call("globalForwardingRules.get", forwardingRule="x")
    assert (stored["IPAddress"], stored["portRange"]) == (address["address"], "80-80")
    assert address["status"] == "IN_USE"
    with refused("would result in a conflict"):
        make("globalForwardingRules", name="y", **rule)
    with refused("resourceInUseByAnotherResource"):
        call("globalAddresses.delete", address="x")
    with refused("resourceInUseByAnotherResource"):
        call("instanceGroupManagers.delete", **MANAGER)
    other = make("targetHttpProxies", name="y", urlMap="global/urlMaps/x")
    call("globalForwardingRules.setTarget", {"target": other}, forwardingRule="x")
    call("targetHttpProxies.delete", targetHttpProxy="x")
    read = call("backendServices.get", backendService="x")
    call("backendServices.update", read | {"timeoutSec": 9}, backendService="x")
    with refused("412"):
        call("backendServices.update", read, backendService="x")


def test_a_service_project_knows_its_host(call):
    assert call("projects.getXpnHost") == {}
    body = {"xpnResource": {"id": "example-project", "type": "PROJECT"}}
    call("projects.enableXpnResource", body, project="host-project")
    assert call("projects.getXpnHost")["name"] == "host-project"
