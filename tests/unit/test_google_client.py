"""The Google client, against the sandbox."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from boatyard.clouds import errors
from boatyard.clouds.google import Google

PROJECT = "example-project"
INSERT = "compute.networks.insert"


@pytest.fixture
def client(google):
    return Google(PROJECT)


def insert(client, name="one"):
    body = {"name": name, "autoCreateSubnetworks": False}
    return client.compute.call("networks.insert", body=body)


def networks(google):
    items = google.client("compute").networks().list(project=PROJECT).execute()["items"]
    return {item["name"] for item in items} - {"default"}


def test_each_of_many_threads_gets_its_own_reply(client):
    names = [f"bucket-{number}" for number in range(16)]
    for name in names:
        client.storage.call("buckets.insert", body={"name": name})
    with ThreadPoolExecutor(16) as pool:
        replies = pool.map(lambda name: client.storage.call("buckets.get", bucket=name), names * 20)
        assert [reply["name"] for reply in replies] == names * 20


def test_a_write_returns_when_its_operation_is_done(google, client):
    assert insert(client)["status"] == "DONE"
    assert networks(google) == {"one"}


def test_an_operation_can_fail_after_a_wait_that_returned_early(google, client):
    google.fail(INSERT, 403, "QUOTA_EXCEEDED", in_operation=True, message="No more networks.")
    with pytest.raises(errors.CloudError, match="No more networks") as raised:
        insert(client)
    assert not isinstance(raised.value, errors.AccessDenied)
    assert google.calls().count("compute.globalOperations.wait") > 1
    assert google.writes() == [INSERT]
    assert networks(google) == set()


def test_an_insert_whose_reply_is_lost_is_not_done_twice(google, client):
    google.fail(INSERT, after=True)
    insert(client)
    assert google.writes() == [INSERT, INSERT]
    assert networks(google) == {"one"}
    with pytest.raises(errors.AlreadyExists):
        insert(client)


def test_a_create_that_takes_no_request_id_is_not_sent_again(google, client):
    google.fail("storage.buckets.insert", after=True)
    with pytest.raises(errors.Unavailable):
        client.storage.call("buckets.insert", body={"name": "bucket"})
    assert google.writes() == ["storage.buckets.insert"]


def test_listings_follow_every_page(google, client):
    insert(client, "one")
    insert(client, "two")
    subnets = {item["selfLink"] for item in client.compute.all("subnetworks.aggregatedList")}
    google.set_page_size(1)
    google.forget_calls()
    listed = [item["name"] for item in client.compute.all("networks.list")]
    assert (sorted(listed), len(google.calls())) == (["default", "one", "two"], 3)
    assert len(subnets) > 1
    assert {i["selfLink"] for i in client.compute.all("subnetworks.aggregatedList")} == subnets


@pytest.mark.parametrize(
    ("status", "reason", "in_operation"),
    [
        (403, "rateLimitExceeded", False),
        (403, "userRateLimitExceeded", False),
        (429, "tooManyRequests", False),
        (400, "resourceNotReady", False),
        (400, "RESOURCE_NOT_READY", True),
        (403, "RESOURCE_OPERATION_RATE_EXCEEDED", True),
    ],
)
def test_what_passes_is_tried_again(google, client, status, reason, in_operation):
    google.fail(INSERT, status, reason, in_operation=in_operation)
    insert(client)
    assert google.writes() == [INSERT, INSERT]
    assert networks(google) == {"one"}


@pytest.mark.parametrize(
    ("status", "reason", "error"),
    [(403, "forbidden", errors.AccessDenied), (412, "conditionNotMet", errors.Stale)],
)
def test_what_does_not_pass_fails_at_once(google, client, status, reason, error):
    google.fail(INSERT, status, reason)
    with pytest.raises(error):
        insert(client)
    assert google.calls() == [INSERT]


def test_a_disabled_api_is_named_with_its_fix(google, client):
    google.disable_api(PROJECT, "dns")
    with pytest.raises(errors.SetupError, match=r"gcloud services enable dns\.googleapis\.com"):
        client.dns.call("managedZones.list")
    assert google.calls() == ["dns.managedZones.list"]


def test_without_credentials_nothing_is_sent(google, client, monkeypatch):
    monkeypatch.delenv("CLOUDSDK_AUTH_ACCESS_TOKEN")
    with pytest.raises(errors.SetupError, match="gcloud auth application-default login"):
        client.compute.call("networks.list")
    assert google.calls() == []
