"""One suite for every storage."""

import hashlib
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
import pytest

from boatyard.clouds.storage import Conflict, Listed, Stored, open_storage
from boatyard.errors import BoatyardError


def test_a_missing_storage_is_empty_and_reading_does_not_make_it(missing):
    assert missing.read("x") is None
    assert missing.list("") == []
    assert missing.folders() == ()
    missing.delete("x")
    assert not missing.exists()
    missing.create()
    assert missing.exists()


def test_a_write_needs_the_current_version(storage):
    with pytest.raises(Conflict):
        storage.write("x", b"zero", replacing='"0123"')
    first = storage.write("x", b"one", replacing=None)
    assert storage.read("x").version == first
    with pytest.raises(Conflict):
        storage.write("x", b"one", replacing=None)
    second = storage.write("x", b"two", replacing=first)
    with pytest.raises(Conflict):
        storage.write("x", b"three", replacing=first)
    assert (storage.read("x").data, storage.read("x").version) == (b"two", second)


def test_a_deletion_can_need_the_current_version(storage):
    first = storage.write("x", b"one", replacing=None)
    second = storage.write("x", b"two", replacing=first)
    with pytest.raises(Conflict):
        storage.delete("x", version=first)
    assert storage.read("x").data == b"two"
    storage.delete("x", version=second)
    storage.delete("x", version=second)
    assert storage.read("x") is None
    storage.write("x", b"again", replacing=None)


def test_a_race_has_one_winner(storage):
    version = storage.write("x", b"start", replacing=None)

    def attempt(data):
        try:
            storage.write("x", data, replacing=version)
        except Conflict:
            return None
        return data

    with ThreadPoolExecutor(8) as pool:
        winners = [data for data in pool.map(attempt, [b"%d" % n for n in range(8)]) if data]
    assert winners == [storage.read("x").data]


def test_any_bytes_and_names_come_back(storage):
    for number, data in enumerate([b"", b"\n", b"a\r\n\r\nFrom b\r", bytes(range(256))]):
        path = f"a b/é+%2F?#{number}"
        storage.write(path, data, replacing=None)
        assert storage.read(path).data == data


def test_listing_and_children(storage):
    for path in ("b/c/d", "b/a", "bb/e", "top"):
        storage.write(path, path.encode(), replacing=None)
    assert [each.path for each in storage.list("b")] == ["b/a", "b/c/d", "bb/e"]
    assert [each.path for each in storage.list("b/")] == ["b/a", "b/c/d"]
    assert storage.child("b").list("c/") == [Listed("c/d", hashlib.md5(b"b/c/d").hexdigest())]
    assert storage.child("b/c/").url == f"{storage.url}/b/c"
    assert storage.folders() == ("b", "bb")


@pytest.mark.parametrize("path", ["../x", "/x", "a/../../x", ""])
def test_a_path_cannot_lead_out(tmp_path, path):
    for url in (str(tmp_path / "store"), "s3://bucket/store", "gs://bucket/store"):
        with pytest.raises(BoatyardError, match="relative path"):
            open_storage(url).child(path)


@pytest.mark.parametrize("url", ["", "s3://", "gs://", "file://relative", "ftp://a/b"])
def test_an_unknown_url_is_refused(url):
    with pytest.raises(BoatyardError, match="s3://BUCKET"):
        open_storage(url)


def test_files_are_private_and_nothing_else_is_left(tmp_path):
    open_storage((tmp_path / "my store").as_uri()).write("a/x", b"", replacing=None, secret=True)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
    assert modes == {"my store": 0o700, "a": 0o700, "x": 0o600}


def test_a_failed_read_is_not_a_missing_file(tmp_path):
    (tmp_path / "x").mkdir()
    with pytest.raises(BoatyardError, match="Cannot read"):
        open_storage(str(tmp_path)).read("x")


def test_a_failed_read_is_not_a_missing_object(aws):
    s3 = boto3.client("s3", region_name="us-east-1")
    s3.create_bucket(Bucket="bucket")
    s3.put_object(Bucket="bucket", Key="x", Body=b"cold", StorageClass="GLACIER")
    with pytest.raises(BoatyardError, match="InvalidObjectState"):
        open_storage("s3://bucket").read("x")


@pytest.mark.parametrize("region", ["us-east-1", "eu-west-1"])
def test_a_new_bucket_is_private_versioned_and_encrypted(aws, region):
    open_storage("s3://bucket/a", region=region).create()
    s3 = boto3.client("s3", region_name=region)
    assert (s3.get_bucket_location(Bucket="bucket")["LocationConstraint"] or "us-east-1") == region
    assert s3.get_bucket_versioning(Bucket="bucket")["Status"] == "Enabled"
    blocks = s3.get_public_access_block(Bucket="bucket")["PublicAccessBlockConfiguration"]
    assert list(blocks.values()) == [True] * 4
    assert s3.get_bucket_encryption(Bucket="bucket")["ServerSideEncryptionConfiguration"]["Rules"]


def test_an_existing_bucket_is_left_as_it_is(aws):
    s3 = boto3.client("s3", region_name="us-east-1")
    s3.create_bucket(Bucket="bucket")
    open_storage("s3://bucket", region="us-east-1").create()
    assert "Status" not in s3.get_bucket_versioning(Bucket="bucket")


def test_a_new_google_bucket_is_private_and_versioned(google):
    storage = open_storage("gs://bucket", region="us-west1", project="example-project")
    storage.create()
    storage.write("x", b"two", replacing=storage.write("x", b"one", replacing=None))
    client = google.client("storage")
    bucket = client.buckets().get(bucket="bucket").execute()
    assert bucket["location"] == "US-WEST1"
    assert bucket["iamConfiguration"] == {
        "uniformBucketLevelAccess": {"enabled": True},
        "publicAccessPrevention": "enforced",
    }
    assert len(client.objects().list(bucket="bucket", versions=True).execute()["items"]) == 2


def test_only_a_missing_google_bucket_needs_a_project(google):
    with pytest.raises(BoatyardError, match=r"no project is known.*gcloud storage buckets create"):
        open_storage("gs://bucket").create()
    with pytest.raises(BoatyardError, match="there is no bucket"):
        open_storage("gs://bucket").write("x", b"", replacing=None)
    buckets = google.client("storage").buckets()
    made = buckets.insert(project="example-project", body={"name": "bucket"}).execute()
    open_storage("gs://bucket").create()
    assert buckets.get(bucket="bucket").execute() == made


def test_a_google_write_whose_reply_is_lost_is_no_conflict(google):
    storage = open_storage("gs://bucket", project="example-project")
    storage.create()
    google.fail("storage.objects.insert", after=True)
    assert storage.write("x", b"one", replacing=None) == storage.read("x").version
    google.fail("storage.objects.insert", after=True)
    version = storage.write("x", b"two", replacing=storage.read("x").version)
    assert storage.read("x") == Stored(b"two", version)
    google.fail("storage.objects.insert", after=True)
    with pytest.raises(Conflict):
        storage.write("x", b"two", replacing=None)
    google.fail("storage.objects.get", 403, "forbidden")
    with pytest.raises(BoatyardError, match="forbidden"):
        storage.read("x")


@pytest.fixture
def s3_front(aws, monkeypatch):
    """S3 as it answers for a bucket in eu-west-1. It drops the replies to `to_lose` writes."""

    class Front(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        to_lose = 0

        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if "/eu-west-1/s3/" in self.headers["Authorization"]:
                upstream = HTTPConnection(aws.url.removeprefix("http://"))
                upstream.request(self.command, self.path, body, dict(self.headers))
                reply = upstream.getresponse()
                status, headers, data = reply.status, dict(reply.getheaders()), reply.read()
                upstream.close()
            else:
                status, data = 301, b"<Error><Code>PermanentRedirect</Code></Error>"
                headers = {"x-amz-bucket-region": "eu-west-1", "Content-Length": len(data)}
            self.close_connection = True
            if self.command == "PUT" and Front.to_lose:
                Front.to_lose -= 1
                return
            self.send_response_only(status)
            for name, value in (headers | {"Connection": "close"}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else data)

        do_GET = do_PUT = do_HEAD = do_DELETE = relay

    open_storage("s3://bucket", region="eu-west-1").create()
    with ThreadingHTTPServer(("127.0.0.1", 0), Front) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        yield Front
        server.shutdown()


def test_an_s3_write_whose_reply_is_lost_is_no_conflict(s3_front):
    storage, version = open_storage("s3://bucket", region="eu-west-1"), None
    for data in (b"one", b"two"):
        s3_front.to_lose = 1
        version = storage.write("x", data, replacing=version)
        assert (s3_front.to_lose, storage.read("x")) == (0, Stored(data, version))
    s3_front.to_lose = 1
    with pytest.raises(Conflict):
        storage.write("x", b"two", replacing=None)


def test_a_bucket_may_be_in_another_region(s3_front):
    def elsewhere():
        return open_storage("s3://bucket", region="us-west-2")

    assert elsewhere().exists()
    version = elsewhere().write("a/x", b"one", replacing=None)
    assert elsewhere().read("a/x") == Stored(b"one", version)
    assert elsewhere().folders() == ("a",)
    elsewhere().delete("a/x", version=version)
    assert elsewhere().list() == []


@pytest.mark.parametrize("default", [None, {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": "ours"}])
def test_a_secret_is_encrypted_and_a_default_key_is_kept(aws, default):
    s3 = aws.client("s3")
    s3.create_bucket(Bucket="bucket")
    if default:
        rules = {"Rules": [{"ApplyServerSideEncryptionByDefault": default}]}
        s3.put_bucket_encryption(Bucket="bucket", ServerSideEncryptionConfiguration=rules)
    open_storage("s3://bucket").write("key", b"secret", replacing=None, secret=True)
    head = s3.head_object(Bucket="bucket", Key="key")
    expected = ("aws:kms", "ours") if default else ("AES256", None)
    assert (head["ServerSideEncryption"], head.get("SSEKMSKeyId")) == expected


def test_purge_leaves_no_version_below_the_prefix_and_all_beside_it(missing, request):
    missing.purge("keys")
    missing.create()
    for path in ("keys/a", "keys/deep/b", "keys-old/c"):
        missing.write(path, b"2", replacing=missing.write(path, b"1", replacing=None, secret=True))
    missing.delete("keys/a")
    missing.purge("keys/")
    assert [each.path for each in missing.list()] == ["keys-old/c"]
    if missing.url.startswith("s3:"):
        page = request.getfixturevalue("aws").client("s3").list_object_versions(Bucket="bucket")
        left = [each["Key"] for each in page["Versions"] + page.get("DeleteMarkers", [])]
        assert left == ["a/store/keys-old/c"] * 2
    elif missing.url.startswith("gs:"):
        objects = request.getfixturevalue("google").client("storage").objects()
        page = objects.list(bucket="bucket", versions=True).execute()
        assert [each["name"] for each in page["items"]] == ["a/store/keys-old/c"] * 2
        assert "nextPageToken" not in page
    with pytest.raises(BoatyardError, match="relative path"):
        missing.purge("")
