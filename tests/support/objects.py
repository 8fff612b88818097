"""What the objects in a local cloud hold, in a form that two runs can agree on."""

import hashlib
import json

from cryptography import x509
from cryptography.hazmat.primitives import serialization

from boatyard.node import layout
from tests.support.snapshot import READERS


def contents(server, snapshot, wanted=lambda path: True):
    """Each object's path, its entry in the snapshot, and its bytes."""
    for item in snapshot.get("Objects", ()):
        if wanted(item["Key"]):
            stored = server.client("s3").get_object(Bucket=item["Bucket"], Key=item["Key"])
            yield item["Key"], item, stored["Body"].read()
    for name, bucket in snapshot.get("storage", {}).items():
        objects = server.client("storage").objects()
        for path, item in bucket["objects"].items():
            if wanted(path):
                yield path, item, objects.get_media(bucket=name, object=path).execute()


def stored_keys(server):
    if "AWS_ENDPOINT_URL" in server.environment:
        snapshot = dict(READERS["s3"](server.client("s3")))
    else:
        snapshot = server.snapshot()
    return {path: data for path, _, data in contents(server, snapshot, _is_key)}


def described(path, data):
    """Text stays text, so that `without_ids` can put names for the ids and addresses in it."""
    if _is_key(path):
        return _key_without_material(json.loads(data))
    if path.endswith("/ledger.json"):
        ledger = json.loads(data)
        return [*ledger["made"], *ledger["entries"]]
    try:
        # Numbered, since lists are sorted before they are compared.
        return [f"{n:04} {line}" for n, line in enumerate(data.decode().split("\n"))]
    except UnicodeDecodeError:
        return hashlib.sha256(data).hexdigest()


def _is_key(path):
    return f"/{layout.KEYS}" in path


def _key_without_material(parts):
    private = serialization.load_pem_private_key(
        parts["key"].encode(), None, unsafe_skip_rsa_key_validation=True
    )
    facts = {"parts": sorted(parts), "bits": private.key_size}
    if "certificate" in parts:
        certificate = x509.load_pem_x509_certificate(parts["certificate"].encode())
        certificate.verify_directly_issued_by(certificate)
        public = certificate.public_key()
        facts["subject"] = certificate.subject.rfc4514_string()
        facts["lasts"] = str(certificate.not_valid_after_utc - certificate.not_valid_before_utc)
    else:
        public = serialization.load_pem_public_key(parts["publicKey"].encode())
    assert public == private.public_key(), "the halves of a key do not match"
    return facts
