"""Buckets and their IAM policies."""

import re
from dataclasses import dataclass, field

from boatyard.sandbox.google import errors
from boatyard.sandbox.google.core import Cloud, Json, Request, handles, now, page, service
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


def bucket_of(request: Request) -> Bucket:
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
    return bucket_of(request).resource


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
    bucket = bucket_of(request)
    changed = Bucket(_merged(bucket.resource, request.body), bucket.policy)
    if bucket.policy.has_conditions and not changed.is_uniform:
        raise errors.invalid("Uniform bucket-level access must stay on while there are conditions.")
    metageneration = str(int(bucket.resource["metageneration"]) + 1)
    bucket.resource = changed.resource | {"metageneration": metageneration}
    return bucket.resource


@handles("storage.buckets.delete")
def delete_bucket(request: Request) -> None:
    bucket = bucket_of(request)
    if bucket.live or bucket.noncurrent:
        raise errors.ApiError(409, "conflict", "The bucket you tried to delete is not empty.")
    del request.cloud.state(Buckets).by_name[request.params["bucket"]]


def _policy(request: Request, version: int) -> Json:
    place = f"projects/_/buckets/{request.params['bucket']}"
    return {
        "kind": "storage#policy",
        "resourceId": place,
        **bucket_of(request).policy.read(version),
    }


@handles("storage.buckets.getIamPolicy")
def get_policy(request: Request) -> Json:
    version = request.params.get("optionsRequestedPolicyVersion", 1)
    if version < 3 and bucket_of(request).policy.has_conditions:
        raise errors.invalid("The requested policy version is below the policy's own, 3.")
    return _policy(request, version)


@handles("storage.buckets.setIamPolicy")
def set_policy(request: Request) -> Json:
    bucket, bindings = bucket_of(request), request.body.get("bindings") or []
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
