"""The access that a spec needs, from what its kinds declare. This is pure, like compiling.

A spec needs the reads of every kind that a run lists, even one that the spec lacks, since a run
looks for leftovers. It needs the writes of the kinds that it has and whose lifecycle writes. It
also needs the checks' look-ups, instances' consoles, the deletion of what Kubernetes leaves behind,
the cluster's objects, and the creation of the `configBase` bucket.

In AWS' policy, Route 53 writes reach the cluster's record names in any zone, and the reads of IAM
and Route 53 have no limit. A policy that is too long gets wildcards: first for `Describe` actions,
then for `Get` and `List`, and last for all writes on the cluster's own groups, queue and rules.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import networkx as nx

from boatyard.clouds import google_permissions as google
from boatyard.clouds.permissions import expand
from boatyard.cloudup.review.checks import reads_of_checks
from boatyard.model.aws.statements import through_s3, widened
from boatyard.platforms import PLATFORMS
from boatyard.platforms.preview_objects import ObjectGroup, preview_objects
from boatyard.spec.spec import BaseSpec
from boatyard.tasks.graph import TaskGraph
from boatyard.tasks.lifecycle import Lifecycle
from boatyard.tasks.task import LookUp, Task, fields_of
from boatyard.tasks.traits import MadeByCluster

S3_BUCKET_CREATION = expand(
    "s3:CreateBucket PutBucketVersioning PutBucketPublicAccessBlock PutEncryptionConfiguration"
    " TagResource GetBucketTagging GetBucketVersioning"
)
LONGEST_POLICY = 6144
# Only reads of settings, and never of S3's objects.
WIDENED_IN_TURN = (r"\w+:Describe", "(?:events|iam|route53|sqs):(?:Get|List)")
# Whoever may make one of these has every write on it, in a statement that names it.
OWN_CREATIONS = {"autoscaling:CreateAutoScalingGroup", "events:PutRule", "sqs:CreateQueue"}
# Tags and routes are left out, since they may be on what the cluster shares with another.
DELETION = re.compile(r"Delete(?!Tags$|Route$)|Terminate|Release")
SERVICE_LINKED = ["autoscaling.amazonaws.com", "elasticloadbalancing.amazonaws.com"]
RECORD_NAMES = "route53:ChangeResourceRecordSetsNormalizedRecordNames"


@dataclass(frozen=True)
class Needs:
    spec: BaseSpec
    graph: TaskGraph
    folders: tuple[str, ...]
    """The URLs of the folder that holds the lock and the ledger, and of the stored spec's."""
    read_only: bool

    @property
    def preview_objects(self) -> list[ObjectGroup]:
        if not self.folders:
            return []
        return preview_objects(self.spec, home_url=self.folders[0], store_url=self.folders[-1])

    @property
    def reads(self) -> set[str]:
        of_kinds = {call for kind in self._listed_kinds() for call in kind.declared("reads")}
        return of_kinds | reads_of_checks(PLATFORMS[self.spec.cloud], self.graph)

    @property
    def writes(self) -> set[str]:
        if self.read_only:
            return set()
        kinds = {type(node.task) for node in self.graph if node.lifecycle.writes}
        kinds.update(kind for kind in self._pruned_kinds() if issubclass(kind, MadeByCluster))
        return {one for kind in kinds for one in kind.declared("writes")}

    def folders_in(self, scheme: str) -> list[str]:
        """Return the folders that are on one cloud, as `BUCKET/PREFIX`."""
        start = f"{scheme}://"
        return sorted({url.removeprefix(start) for url in self.folders if url.startswith(start)})

    def names(self, kind: str) -> list[str]:
        tasks = (node.task for node in self.graph if node.task.kind() == kind)
        return sorted({task.key_fields["name"] for task in tasks})

    def own(self, kind: str) -> list[Task]:
        return [n.task for n in self.graph if n.task.kind() == kind and not n.task.shared]

    def _pruned_kinds(self) -> set[type[Task]]:
        return {
            kind
            for kind in PLATFORMS[self.spec.cloud].all_kinds
            if self.graph.lifecycle_of(kind).writes and not issubclass(kind, LookUp)
        }

    def _listed_kinds(self) -> set[type[Task]]:
        """Return the kinds that a run prunes, checks or needs an id from, and those they use."""
        graph = self.graph
        listed = self._pruned_kinds()
        for node in graph:
            if node.lifecycle is not Lifecycle.IGNORE and not isinstance(node.task, LookUp):
                listed.add(type(node.task))
                listed.update(self._kinds_of(node.refers_to))
        kinds = listed.union(PLATFORMS[self.spec.cloud].all_kinds)
        referred: dict[Any, Iterable[Any]] = {kind: _referred_to(kind) for kind in kinds}
        uses: nx.DiGraph[Any] = nx.DiGraph(referred)
        return listed.union(*(nx.descendants(uses, kind) for kind in listed))

    def _kinds_of(self, keys: Iterable[str]) -> Iterator[type[Task]]:
        for node in (self.graph[key] for key in keys):
            yield type(node.task)
            # A look-up may need another, as an image does the parameter that names it.
            if isinstance(node.task, LookUp):
                yield from self._kinds_of(node.refers_to)


def _referred_to(kind: type[Task]) -> set[type[Task]]:
    others = [other for own in fields_of(kind) for other in own.refers_to]
    # What Kubernetes left is known to be ours by its ties to these.
    others += [*kind.outlives, *kind.relies_on] if issubclass(kind, MadeByCluster) else []
    return {other for other in others if issubclass(other, Task) and not issubclass(other, LookUp)}


def google_permissions(needs: Needs) -> list[str]:
    calls = needs.reads | needs.writes
    if needs.folders_in("gs"):
        calls |= google.STORAGE_READS | (set() if needs.read_only else google.STORAGE_WRITES)
    if needs.spec.config_base.startswith("gs://") and not needs.read_only:
        calls |= google.BUCKET_CREATION
    permissions = google.permissions_for(calls) | google.polling_for(needs.writes)
    if needs.read_only:
        # A role cannot name objects, so this would reach the keys. Grants on the bucket give it.
        permissions.discard("storage.objects.get")
    return sorted(permissions)


def aws_policy(needs: Needs) -> dict[str, Any]:
    policy = _policy(needs)
    for reads in WIDENED_IN_TURN:
        if _is_too_long(policy):
            policy["Statement"] = [widened(statement, reads) for statement in policy["Statement"]]
    if _is_too_long(policy):
        policy["Statement"] = [
            widened(one, r"\w+:") if OWN_CREATIONS.intersection(one["Action"]) else one
            for one in policy["Statement"]
        ]
    return policy


def _is_too_long(policy: dict[str, Any]) -> bool:
    # IAM does not count white space.
    return len(json.dumps(policy, separators=(",", ":"))) > LONGEST_POLICY


def _policy(needs: Needs) -> dict[str, Any]:
    """Actions that are limited in the same way share a statement, which keeps the policy short."""
    reads = needs.reads
    # STS answers this one for anybody.
    calls = (reads | needs.writes) - {"sts:GetCallerIdentity"}
    # S3's actions are not named after its calls, and are limited by folder below.
    calls = {call for call in calls if not call.startswith("s3:")}
    calls = {call.replace("service-quotas:", "servicequotas:") for call in calls}
    limited = [
        (
            re.sub(r"^elb(v2)?:", "elasticloadbalancing:", call),
            _limit(call, needs, reads=call in reads),
        )
        for call in sorted(calls)
    ]
    statements: dict[str, dict[str, Any]] = {}
    for action, limit in [*limited, *_s3_actions(needs), *_discovery_actions(needs)]:
        if limit["Resource"]:
            empty = {"Effect": "Allow", "Action": [], **limit}
            statement = statements.setdefault(json.dumps(limit), empty)
            statement["Action"] = sorted({*statement["Action"], action})
    return {"Version": "2012-10-17", "Statement": list(statements.values())}


def _limit(call: str, needs: Needs, *, reads: bool) -> dict[str, Any]:
    service, _, action = call.partition(":")
    region = needs.spec.region

    def on(resources: Iterable[str]) -> dict[str, Any]:
        place = "" if service == "iam" else region
        return {"Resource": [f"arn:*:{service}:{place}:*:{one}" for one in resources]}

    def where(test: str, key: str, value: object) -> dict[str, Any]:
        return {"Resource": "*", "Condition": {test: {key: value}}}

    in_region = {"StringEquals": {"aws:RequestedRegion": region}}
    # Something new, or untagged, has no such tag. What another cluster made has that cluster's.
    not_anothers = {"StringEqualsIfExists": {"aws:ResourceTag/KubernetesCluster": needs.spec.name}}

    match service:
        case "ssm":
            return on(f"parameter/{name.lstrip('/')}" for name in needs.names("ImageParameter"))
        # Discovery also reads what only might be the cluster's, to see whose it is.
        case "iam" | "route53" if reads:
            return {"Resource": "*"}
        case "iam" if action == "CreateServiceLinkedRole":
            return where("StringEquals", "iam:AWSServiceName", SERVICE_LINKED)
        case "iam" if action.endswith("OpenIDConnectProvider"):
            hosts = (
                task.content()["url"].partition("://")[2] for task in needs.own("IAMOIDCProvider")
            )
            return on(f"oidc-provider/{host}" for host in hosts)
        case "iam":
            roles = (f"role/{name}" for name in needs.names("IAMRole"))
            own = (task.key_fields["name"] for task in needs.own("IAMInstanceProfile"))
            profiles = (f"instance-profile/{name}" for name in own)
            return on([*roles, *profiles])
        case "route53":
            names = [name.lower().rstrip(".") for name in needs.names("DNSName")]
            return where("ForAllValues:StringEquals", RECORD_NAMES, names)
        case "autoscaling" if not reads:
            # The pattern alone would match the groups of b.CLUSTER too.
            groups = on([f"autoScalingGroup:*:autoScalingGroupName/*.{needs.spec.name}"])
            return groups | {"Condition": not_anothers}
        case "events" if not reads:
            return on(f"rule/{name}" for name in needs.names("EventBridgeRule"))
        case "sqs" if not reads:
            return on(needs.names("SQS"))
        case "ec2" | "elb" | "elbv2" if DELETION.match(action):
            return {"Resource": "*", "Condition": in_region | not_anothers}
    return {"Resource": "*", "Condition": in_region}


def _s3_actions(needs: Needs) -> Iterator[tuple[str, dict[str, Any]]]:
    folders = needs.folders_in("s3")
    names = [f"{folder}/" for folder in folders]
    if needs.read_only:
        names = sorted(name for group in needs.preview_objects for name in group.names_in("s3"))
    objects = {"Resource": [_object_arn(name) for name in names]}
    yield "s3:GetObject", objects
    # With a limit on the prefix, S3 would say "denied" of an object or a bucket that is missing.
    yield "s3:ListBucket", _buckets(folders)
    # In case a bucket is under a customer's key, which the spec does not name.
    by_s3 = through_s3("*", (f"{folder}/" for folder in folders))
    key = {"Resource": "*" if folders else [], "Condition": by_s3}
    yield "kms:Decrypt", key
    if not needs.read_only:
        yield "kms:GenerateDataKey", key
        yield "s3:PutObject", objects
        yield "s3:DeleteObject", objects
        yield "s3:DeleteObjectVersion", objects
        yield "s3:ListBucketVersions", _buckets(folders)
        yield "s3:GetEncryptionConfiguration", _buckets(folders)
        if (base := needs.spec.config_base).startswith("s3://"):
            for action in sorted(S3_BUCKET_CREATION):
                yield action, _buckets([base.removeprefix("s3://")])


def _object_arn(name: str) -> str:
    """A name that ends in a slash stands for all below it. No other character is a wildcard."""
    literal = re.sub(r"[*?$]", r"${\g<0>}", name)
    return f"arn:*:s3:::{literal}{'*' if name.endswith('/') else ''}"


def _discovery_actions(needs: Needs) -> Iterator[tuple[str, dict[str, Any]]]:
    paths = [t.key_fields["url"].removeprefix("s3://") for t in needs.own("DiscoveryDocument")]
    writes = "" if needs.read_only else "PutObject PutObjectAcl DeleteObject"
    for action in expand(f"s3:GetObject GetObjectAcl {writes}"):
        yield action, {"Resource": [f"arn:*:s3:::{path}" for path in paths]}
    for action in expand("s3:ListBucket GetBucketLocation GetBucketPolicyStatus"):
        yield action, _buckets(paths)


def _buckets(folders: Iterable[str]) -> dict[str, Any]:
    return {"Resource": sorted({f"arn:*:s3:::{folder.partition('/')[0]}" for folder in folders})}
