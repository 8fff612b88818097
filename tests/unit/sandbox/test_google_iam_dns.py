"""The local Google Cloud's IAM, DNS and Storage, through the plain client."""

import pytest
from googleapiclient.errors import HttpError
from googleapiclient.http import MediaInMemoryUpload

PROJECT = "example-project"
CONDITION = {"title": "soon", "expression": 'request.time < timestamp("2030-01-01T00:00:00Z")'}


def refusal(request):
    with pytest.raises(HttpError) as raised:
        request.execute()
    return raised.value.status_code


def test_accounts_and_project_policies(google):
    accounts = google.client("iam").projects().serviceAccounts()
    projects = google.client("cloudresourcemanager").projects()

    def create(name):
        return accounts.create(name=f"projects/{PROJECT}", body={"accountId": name})

    def read(version=3):
        body = {"options": {"requestedPolicyVersion": version}}
        return projects.getIamPolicy(resource=PROJECT, body=body).execute()

    def write(policy):
        return projects.setIamPolicy(resource=PROJECT, body={"policy": policy})

    policy = read() | {"version": 3}
    assert [refusal(create(name)) for name in ("short", "a" * 31, "Upper-case")] == [400] * 3
    account = create("worker").execute()
    member = f"serviceAccount:{account['email']}"
    binding = {"role": "roles/browser", "members": ["user:z@example.com", member]}
    policy["bindings"].append(binding | {"condition": CONDITION})
    assert refusal(write(policy)) == 400, "the account is too new"
    assert refusal(write(policy | {"version": 1})) == 400
    assert write(policy).execute()["bindings"][0]["members"] == binding["members"][::-1]
    assert refusal(write(policy)) == refusal(create("worker")) == 409
    assert read(version=1)["bindings"][0]["role"].startswith("roles/browser_withcond_")

    accounts.delete(name=account["name"]).execute()
    assert read()["bindings"][0]["members"][0] == f"deleted:{member}?uid={account['uniqueId']}"
    assert read()["bindings"][0]["condition"] == CONDITION


def test_a_dns_change_is_whole_and_its_deletions_must_match(google):
    dns, zone = google.client("dns"), {"project": PROJECT, "managedZone": "example-com"}
    old = {"name": "a.example.com.", "type": "A", "ttl": 60, "rrdatas": ["192.0.2.1"]}
    new = old | {"rrdatas": ["192.0.2.2"]}

    def change(**body):
        return dns.changes().create(**zone, body=body)

    def addresses():
        listing = dns.resourceRecordSets().list(**zone, name=old["name"], type="A").execute()
        return [record["rrdatas"] for record in listing["rrsets"]]

    assert refusal(change(deletions=[old])) == 404
    made = change(additions=[old]).execute()
    assert made["status"] == "pending"
    assert dns.changes().get(**zone, changeId=made["id"]).execute()["status"] == "done"
    assert refusal(change(additions=[new])) == 409
    assert refusal(change(deletions=[new])) == refusal(change(deletions=[old | {"ttl": 1}])) == 412
    assert refusal(change(deletions=[old], additions=[new | {"name": "a.example.org."}])) == 400
    assert refusal(dns.managedZones().delete(**zone)) == 400
    assert addresses() == [["192.0.2.1"]]
    change(deletions=[old], additions=[new]).execute()
    assert addresses() == [["192.0.2.2"]]


def test_a_plain_bucket_keeps_no_generations_and_takes_no_conditions(google):
    buckets, objects = google.client("storage").buckets(), google.client("storage").objects()
    buckets.insert(project=PROJECT, body={"name": "bucket"}).execute()
    first, _ = (
        objects.insert(bucket="bucket", name="a/b", media_body=MediaInMemoryUpload(data)).execute()
        for data in (b"one", b"two")
    )
    assert objects.get_media(bucket="bucket", object="a/b").execute() == b"two"
    assert (
        refusal(objects.get(bucket="bucket", object="a/b", generation=first["generation"])) == 404
    )
    assert refusal(buckets.delete(bucket="bucket")) == 409
    binding = {"role": "roles/storage.admin", "members": ["allUsers"], "condition": CONDITION}
    policy = {"version": 3, "bindings": [binding]}
    assert refusal(buckets.setIamPolicy(bucket="bucket", body=policy)) == 412
