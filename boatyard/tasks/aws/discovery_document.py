"""The two public objects by which others check a service account's token.

Terraform has neither. One follows from a key and not from the spec, so both are written with
the keys.

Each gets the ACL `public-read`, unless the bucket has a public policy, which is then trusted to
cover both. A run stops if another cluster's objects are in the way.
"""

import base64
import dataclasses
import hashlib
import json
from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import Annotated, Self

from boatyard.clouds.aws import Aws
from boatyard.clouds.errors import CloudError
from boatyard.clouds.storage import Storage, open_storage
from boatyard.errors import BoatyardError
from boatyard.node import layout
from boatyard.tasks.bucket.keys import read_key
from boatyard.tasks.bucket.keysets import Keysets
from boatyard.tasks.bucket.objects import listing
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.owner import Owner
from boatyard.tasks.rules import KEY, UNCOMPARED
from boatyard.tasks.task import Attributes, Found, Scope, Task
from boatyard.tasks.traits import BucketFile

PUBLIC_KEYS = "(the public half of the service-account key)"
EVERYONE = "http://acs.amazonaws.com/groups/global/AllUsers"
OWNER, SEAL = "boatyard-owner", "boatyard-seal"
SIGNING_KEY = layout.key_path("sa")


@dataclass(frozen=True, kw_only=True)
class DiscoveryDocument(Task, BucketFile):
    phase = Phase.SECURITY
    # It bears the mark, but only the ledger knows where it is once the spec does not say.
    marked = False
    written_first = True
    reads = "s3:GetObject GetObjectAcl GetBucketLocation GetBucketPolicyStatus"
    writes = "s3:PutObject DeleteObject ListObjectsV2 s3:PutObjectAcl"

    url: Annotated[str, KEY]
    text: str
    public: bool = True
    home: Annotated[str, UNCOMPARED] = ""
    owner: Annotated[str, UNCOMPARED] = ""
    region: Annotated[str | None, UNCOMPARED] = None
    """Where the issuer's URL says that the bucket is."""

    def with_mark(self, owner: Owner) -> Self:
        return dataclasses.replace(self, owner=owner.id)

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        wanted = scope.wanted(cls)
        for bucket, region in {(place(task.url)["Bucket"], task.region) for task in wanted}:
            _check_bucket(aws, bucket, region)
        has_record = wanted and layout.KEYSETS in listing(scope)
        rotated = _rotated_key_set(open_storage(scope.home, client=aws)) if has_record else None
        for url in sorted({task.url for task in wanted} | cls.remembered_urls(scope)):
            try:
                reply = aws.s3.get_object(**place(url))
            except CloudError as error:
                if error.code in ("NoSuchKey", "NoSuchBucket"):
                    continue
                raise
            data, notes = reply["Body"].read(), reply["Metadata"]
            is_current = notes.get(SEAL) == _seal(data, listing(scope).get(SIGNING_KEY))
            if rotated:
                is_current = data == rotated
            text = PUBLIC_KEYS if is_current else data.decode(errors="replace")
            yield Found(cls(url=url, text=text, public=_is_public(aws, url)), url, notes.get(OWNER))

    @classmethod
    def remembered_urls(cls, scope: Scope) -> set[str]:
        return {fields["url"] for fields in scope.remembered(cls)}

    def create(self, aws: Aws) -> Attributes:
        data, notes = self.text.encode(), {OWNER: self.owner}
        if self.text == PUBLIC_KEYS:
            home = open_storage(self.home, client=aws)
            data = _rotated_key_set(home) or key_set(read_key(home, "sa")["publicKey"])
            notes[SEAL] = _seal(data, home.list(SIGNING_KEY)[0].md5)
        where = place(self.url)
        acl = None if _has_public_policy(aws, where["Bucket"]) else "public-read"
        try:
            aws.s3.put_object(
                **where, Body=data, ContentType="application/json", Metadata=notes, ACL=acl
            )
        except CloudError as error:
            if acl and error.code in ("AccessControlListNotSupported", "AccessDenied"):
                raise BoatyardError(
                    f"Cannot write {self.url} for anyone to read: {error} Allow public ACLs in "
                    "that bucket, or give it a policy that lets anyone get this object."
                ) from error
            raise
        return {"id": self.url}

    def update(self, aws: Aws, found: Found[Self], changed: Set[str]) -> None:
        self.create(aws)

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.s3.delete_object(**place(found.id))

    def terraform(self) -> None:
        return None


def place(url: str) -> dict[str, str]:
    bucket, _, key = url.removeprefix("s3://").partition("/")
    return {"Bucket": bucket, "Key": key}


def key_set(*public_keys: str) -> bytes:
    """A JWKS. A key's id is the one that the API server puts in tokens."""
    return json.dumps({"keys": list(map(_described, public_keys))}).encode()


def _rotated_key_set(home: Storage) -> bytes | None:
    keyset = Keysets.read(home).keysets.get("sa")
    return (
        key_set(*(one.public for one in keyset.keypairs if not one.distrusted)) if keyset else None
    )


def _described(public_key: str) -> dict[str, str]:
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey

    def text(data: bytes) -> str:
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    def number(value: int) -> str:
        return text(value.to_bytes((value.bit_length() + 7) // 8))

    key = forms.load_pem_public_key(public_key.encode())
    if not isinstance(key, RSAPublicKey):
        raise BoatyardError(f"{SIGNING_KEY} is not an RSA key. Restore an earlier version of it.")
    der = key.public_bytes(forms.Encoding.DER, forms.PublicFormat.SubjectPublicKeyInfo)
    return {
        "kty": "RSA",
        "use": "sig",
        "alg": "RS256",
        "kid": text(hashlib.sha256(der).digest()),
        "n": number(key.public_numbers().n),
        "e": number(key.public_numbers().e),
    }


def _seal(data: bytes, key_md5: str | None) -> str:
    """Ties a JWKS to the stored key, so that a preview need not read a private key."""
    return hashlib.sha256(data + (key_md5 or "").encode()).hexdigest()


def _check_bucket(aws: Aws, bucket: str, region: str | None) -> None:
    try:
        location = aws.s3.get_bucket_location(Bucket=bucket).get("LocationConstraint")
    except CloudError as error:
        if error.code != "NoSuchBucket":
            raise
        raise BoatyardError(
            f"discoveryStore's bucket {bucket} does not exist. boatyard makes no public bucket: "
            "create it, and let it hold public objects."
        ) from error
    actual = {"": "us-east-1", "EU": "eu-west-1"}.get(location or "", location)
    if region not in (None, actual):
        raise BoatyardError(
            f"discoveryStore's bucket {bucket} is in {actual}, and the issuer's URL names "
            f"{region}. Set kubeAPIServer.serviceAccountIssuer to the store's own https:// URL."
        )


def _is_public(aws: Aws, url: str) -> bool:
    grants = aws.s3.get_object_acl(**place(url))["Grants"]
    by_acl = any(g["Grantee"].get("URI") == EVERYONE and g["Permission"] == "READ" for g in grants)
    return by_acl or _has_public_policy(aws, place(url)["Bucket"])


def _has_public_policy(aws: Aws, bucket: str) -> bool:
    try:
        reply = aws.s3.get_bucket_policy_status(Bucket=bucket)
    except CloudError as error:
        if error.code == "NoSuchBucketPolicy":
            return False
        raise
    return bool(reply.get("PolicyStatus", {}).get("IsPublic"))
