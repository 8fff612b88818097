"""Cloud Storage: buckets, their IAM policies, and objects with generations."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from email.parser import BytesHeaderParser

from boatyard.sandbox.google import discovery, errors
from boatyard.sandbox.google.core import Cloud, Json, Reply, Request, handles, now, page, service
from boatyard.sandbox.google.iam import Policy
from boatyard.sandbox.google.projects import project_id

LINK = "https://www.googleapis.com/storage/v1/b"
PRECONDITION_FAILED = "At least one of the pre-conditions you specified did not hold."


@dataclass
class Version:
    resource: Json
    data: bytes


@dataclass
class Bucket:
    resource: Json
    policy: Policy
    live: dict[str, Version] = field(default_factory=dict)
    noncurrent: list[Version] = field(default_factory=list)

    @property
    def is_uniform(self) -> bool:
        return bool(self.resource["iamConfiguration"]["uniformBucketLevelAccess"].get("enabled"))

    def retire(self, name: str) -> None:
        version = self.live.pop(name, None)
        if version and (self.resource.get("versioning") or {}).get("enabled"):
            version.resource["timeDeleted"] = now()
            self.noncurrent.append(version)


@service("storage")
class Buckets:
    def __init__(self, cloud: Cloud) -> None:
        self.by_name: dict[str, Bucket] = {}

    def snapshot(self) -> Json:
        return {
            name: {
                "bucket": bucket.resource,
                "bindings": bucket.policy.read().get("bindings", []),
                "objects": {path: one.resource for path, one in bucket.live.items()},
            }
            for name, bucket in self.by_name.items()
        }


def _bucket(request: Request) -> Bucket:
    if bucket := request.cloud.state(Buckets).by_name.get(request.params["bucket"]):
        return bucket
    raise errors.not_found("The specified bucket does not exist.")


def _merged(old: Json, patch: Json) -> Json:
    merged = old | {
        name: _merged(old.get(name, {}), value) if isinstance(value, dict) else value
        for name, value in patch.items()
    }
    return {name: value for name, value in merged.items() if value is not None}


@handles("storage.buckets.insert")
def insert_bucket(request: Request) -> Json:
    buckets, name = request.cloud.state(Buckets).by_name, request.body.get("name", "")
    project = project_id(request.cloud, request.params["project"])
    if not re.fullmatch(r"(?!goog)[a-z0-9][-_.a-z0-9]{1,220}[a-z0-9]", name) or any(
        len(part) > 63 for part in name.split(".")
    ):
        raise errors.invalid(f"Invalid bucket name: '{name}'")
    if name in buckets:
        raise errors.ApiError(409, "conflict", "The requested bucket name is not available.")
    defaults = {
        "storageClass": "STANDARD",
        "iamConfiguration": {
            "uniformBucketLevelAccess": {"enabled": False},
            "publicAccessPrevention": "inherited",
        },
    }
    resource = _merged(defaults, request.body) | {
        "kind": "storage#bucket",
        "id": name,
        "selfLink": f"{LINK}/{name}",
        "projectNumber": str(request.cloud.projects[project]),
        "location": (request.body.get("location") or "US").upper(),
        "metageneration": "1",
        "timeCreated": now(),
    }
    members = {
        "roles/storage.legacyBucketOwner": [f"projectEditor:{project}", f"projectOwner:{project}"],
        "roles/storage.legacyBucketReader": [f"projectViewer:{project}"],
    }
    buckets[name] = Bucket(resource, Policy(request.cloud, members))
    return resource


@handles("storage.buckets.get")
def get_bucket(request: Request) -> Json:
    return _bucket(request).resource


@handles("storage.buckets.list")
def list_buckets(request: Request) -> Json:
    number = str(request.cloud.projects[project_id(request.cloud, request.params["project"])])
    items = [
        bucket.resource
        for name, bucket in sorted(request.cloud.state(Buckets).by_name.items())
        if bucket.resource["projectNumber"] == number
        and name.startswith(request.params.get("prefix", ""))
    ]
    found, more = page(request, items)
    return {"kind": "storage#buckets"} | ({"items": found} if found else {}) | more


@handles("storage.buckets.patch")
def patch_bucket(request: Request) -> Json:
    bucket = _bucket(request)
    changed = Bucket(_merged(bucket.resource, request.body), bucket.policy)
    if bucket.policy.has_conditions and not changed.is_uniform:
        raise errors.invalid("Uniform bucket-level access must stay on while there are conditions.")
    metageneration = str(int(bucket.resource["metageneration"]) + 1)
    bucket.resource = changed.resource | {"metageneration": metageneration}
    return bucket.resource


@handles("storage.buckets.delete")
def delete_bucket(request: Request) -> None:
    bucket = _bucket(request)
    if bucket.live or bucket.noncurrent:
        raise errors.ApiError(409, "conflict", "The bucket you tried to delete is not empty.")
    del request.cloud.state(Buckets).by_name[request.params["bucket"]]


def _policy(request: Request, version: int) -> Json:
    place = f"projects/_/buckets/{request.params['bucket']}"
    return {"kind": "storage#policy", "resourceId": place, **_bucket(request).policy.read(version)}


@handles("storage.buckets.getIamPolicy")
def get_policy(request: Request) -> Json:
    version = request.params.get("optionsRequestedPolicyVersion", 1)
    if version < 3 and _bucket(request).policy.has_conditions:
        raise errors.invalid("The requested policy version is below the policy's own, 3.")
    return _policy(request, version)


@handles("storage.buckets.setIamPolicy")
def set_policy(request: Request) -> Json:
    bucket, bindings = _bucket(request), request.body.get("bindings") or []
    if bucket.policy.is_stale(request.body):
        raise errors.condition_not_met(PRECONDITION_FAILED)
    if not bucket.is_uniform and any(binding.get("condition") for binding in bindings):
        raise errors.ApiError(
            412,
            "failedPrecondition",
            "To set IAM conditions in this bucket, enable uniform bucket-level access.",
        )
    bucket.policy.write(request.body)
    return _policy(request, 3)


def _check_preconditions(request: Request, version: Version | None) -> None:
    for name in ("Generation", "Metageneration"):
        actual = version.resource[name.lower()] if version else "0"
        if request.params.get(f"if{name}Match", actual) != actual:
            raise errors.condition_not_met(PRECONDITION_FAILED)
        if f"if{name}NotMatch" in request.params:
            raise errors.unimplemented(f"if{name}NotMatch")


def _upload(request: Request) -> tuple[Json, bytes]:
    """The object's description and its bytes."""
    kind = request.params.get("uploadType")
    if kind == "media":
        return {"contentType": request.headers.get_content_type()}, request.data
    if kind != "multipart":
        raise errors.unimplemented(f"the upload type {kind}")
    # Split by hand, since the email parser changes the line ends in binary content.
    boundary = b"--" + (request.headers.get_boundary() or "").encode()
    line_end = b"\r\n" if boundary + b"\r\n" in request.data else b"\n"
    parts = (line_end + request.data).split(line_end + boundary)[1:-1]
    if len(parts) != 2:
        raise errors.invalid("A multipart upload must have two parts.")
    (_, _, text), (head, _, data) = (part.partition(line_end * 2) for part in parts)
    given = discovery.checked("storage", {"$ref": "Object"}, json.loads(text))
    content_type = BytesHeaderParser().parsebytes(head.lstrip()).get_content_type()
    return {"contentType": content_type} | given, data


@handles("storage.objects.insert")
def insert_object(request: Request) -> Json:
    bucket, (given, data) = _bucket(request), _upload(request)
    name = request.params.get("name") or given.get("name")
    if not name or len(name.encode()) > 1024 or re.search(r"[\r\n]|^\.\.?$", name):
        raise errors.invalid("The specified object name is not valid.")
    _check_preconditions(request, bucket.live.get(name))
    generation = request.cloud.new_id()
    resource = given | {
        "kind": "storage#object",
        "id": f"{request.params['bucket']}/{name}/{generation}",
        "bucket": request.params["bucket"],
        "name": name,
        "generation": generation,
        "metageneration": "1",
        "size": str(len(data)),
        "md5Hash": base64.b64encode(hashlib.md5(data, usedforsecurity=False).digest()).decode(),
        "timeCreated": now(),
    }
    bucket.retire(name)
    bucket.live[name] = Version(resource, data)
    return resource


def _version(request: Request) -> Version:
    bucket, name = _bucket(request), request.params["object"]
    version = bucket.live.get(name)
    if generation := request.params.get("generation"):
        versions = filter(None, [version, *bucket.noncurrent])
        wanted = f"{request.params['bucket']}/{name}/{generation}"
        version = next((one for one in versions if one.resource["id"] == wanted), None)
    if version is None:
        raise errors.not_found(f"No such object: {request.params['bucket']}/{name}")
    _check_preconditions(request, version)
    return version


@handles("storage.objects.get")
def get_object(request: Request) -> Json | Reply:
    version = _version(request)
    if request.params.get("alt") != "media":
        return version.resource
    headers = {
        "Content-Type": version.resource["contentType"],
        "X-Goog-Generation": version.resource["generation"],
    }
    return Reply(version.data, 200, headers)


@handles("storage.objects.delete")
def delete_object(request: Request) -> None:
    bucket, version = _bucket(request), _version(request)
    if "generation" not in request.params:
        bucket.retire(request.params["object"])
    elif version in bucket.noncurrent:
        bucket.noncurrent.remove(version)
    else:
        del bucket.live[request.params["object"]]


def _after_token(
    request: Request, keys: list[tuple[str, str]]
) -> tuple[list[tuple[str, str]], Json]:
    """The token names the last object listed, so a deletion between pages hides no other."""
    if token := request.params.get("pageToken"):
        try:
            generation, name = bytes.fromhex(token).decode().split(" ", 1)
        except ValueError:
            raise errors.invalid(f"Invalid value for field 'pageToken': '{token}'.") from None
        keys = [key for key in keys if key > (name, generation)]
    limit = request.cloud.page_size
    size = min(request.params.get("maxResults") or limit, limit)
    if len(keys) <= size:
        return keys, {}
    name, generation = keys[size - 1]
    return keys[:size], {"nextPageToken": f"{generation} {name}".encode().hex()}


@handles("storage.objects.list")
def list_objects(request: Request) -> Json:
    bucket = _bucket(request)
    prefix, delimiter = request.params.get("prefix", ""), request.params.get("delimiter")
    versions = [
        *bucket.live.values(),
        *(bucket.noncurrent if request.params.get("versions") else ()),
    ]
    # Objects and prefixes share the pages.
    entries: dict[tuple[str, str], Json | str] = {}
    for version in versions:
        name = version.resource["name"]
        if not name.startswith(prefix):
            continue
        if delimiter and delimiter in (rest := name.removeprefix(prefix)):
            folder = prefix + rest.partition(delimiter)[0] + delimiter
            entries[folder, ""] = folder
        else:
            entries[name, version.resource["generation"]] = version.resource
    keys, more = _after_token(request, sorted(entries))
    found = [entries[key] for key in keys]
    listing = {
        "kind": "storage#objects",
        "items": [entry for entry in found if isinstance(entry, dict)],
        "prefixes": [entry for entry in found if isinstance(entry, str)],
    }
    return {name: value for name, value in listing.items() if value} | more
