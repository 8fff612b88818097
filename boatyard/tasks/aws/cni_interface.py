"""The network interfaces that amazon-vpc-cni and Cilium make for pods.

One that is detached when its node ends is never deleted, and holds its subnet and security groups.

An attached interface is ours if its instance is. A detached one is ours if it was made for one of
our instances, is in one of our security groups, or has our cluster's tag and is in our VPC. It
always stays if it is tagged only for another cluster, or was made for someone else's instance that
still exists.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Self

from boatyard.clouds.aws import Aws, Json
from boatyard.tasks.aws.autoscaling_group import AutoscalingGroup
from boatyard.tasks.aws.base import OWNER_TAG, Tags, tag_map
from boatyard.tasks.aws.karpenter import KarpenterInstance
from boatyard.tasks.aws.kubernetes import our_instances
from boatyard.tasks.aws.network_interface import NetworkInterface
from boatyard.tasks.aws.security_group import SecurityGroup
from boatyard.tasks.aws.subnet import Subnet
from boatyard.tasks.aws.vpc import VPC
from boatyard.tasks.left_behind import found_with_evidence, our_ids
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import KEY
from boatyard.tasks.task import Found, Scope, Task
from boatyard.tasks.traits import MadeByCluster

# Each plugin describes an interface by the instance that it was made for.
DESCRIPTIONS = ["aws-K8S-i-*", "Cilium-CNI (i-*"]
CLUSTER_NAME_TAGS = ("cluster.k8s.amazonaws.com/name", "KubernetesCluster")
CLUSTER_TAG_PREFIX = "kubernetes.io/cluster/"
PAGE_SIZE = 1000
MOST_FILTER_VALUES = 200


@dataclass(frozen=True, kw_only=True)
class KubernetesNetworkInterface(Task, MadeByCluster):
    """An interface for pods. Attached ones count too: a plugin may detach one as its node ends."""

    phase = Phase.CLUSTER
    outlives = (AutoscalingGroup, KarpenterInstance)
    relies_on = (Subnet, SecurityGroup, VPC)
    reads = "ec2:DescribeNetworkInterfaces DescribeInstances"
    writes = "ec2:DeleteNetworkInterface"

    name: Annotated[str, KEY]

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        by_description = [{"Name": "description", "Values": DESCRIPTIONS}]
        items = list(
            aws.ec2.all(*NetworkInterface.listing, Filters=by_description, MaxResults=PAGE_SIZE)
        )
        instances = our_instances(aws, scope) if items else set()
        groups, networks = our_ids(scope, SecurityGroup), our_ids(scope, VPC)
        running = _running(aws, [item for item in items if not item.get("Attachment")])
        for item in items:
            tags = tag_map(item.get("TagSet"))
            clusters = _clusters_in(tags)
            has_our_tag = scope.owner.cluster in clusters
            if OWNER_TAG in tags or (clusters and not has_our_tag):
                continue
            made_for = _instances_in(item)
            if attachment := item.get("Attachment"):
                is_tied = attachment.get("InstanceId") in instances
            elif made_for & running:
                is_tied = not made_for.isdisjoint(instances)
            else:
                is_tied = (
                    any(group["GroupId"] in groups for group in item.get("Groups", ()))
                    or not made_for.isdisjoint(instances)
                    or (has_our_tag and item["VpcId"] in networks)
                )
            identity = item["NetworkInterfaceId"]
            found = found_with_evidence(scope, cls(name=identity), identity, is_tied)
            if found.owner or has_our_tag:
                yield found

    @classmethod
    def delete(cls, aws: Aws, found: Found[Self]) -> None:
        aws.ec2.delete_network_interface(NetworkInterfaceId=found.id)

    @classmethod
    def blockers(cls, aws: Aws, found: Found[Self]) -> Iterator[str]:
        return NetworkInterface.blockers(aws, found)


def _instances_in(item: Json) -> set[str]:
    return set(re.findall(r"i-[0-9a-f]+", item["Description"]))


def _running(aws: Aws, items: list[Json]) -> set[str]:
    """Return the instances that the interfaces were made for and that have not ended."""
    named, result = sorted({one for item in items for one in _instances_in(item)}), set()
    for start in range(0, len(named), MOST_FILTER_VALUES):
        by_id = [{"Name": "instance-id", "Values": named[start : start + MOST_FILTER_VALUES]}]
        for reservation in aws.ec2.all("describe_instances", "Reservations", Filters=by_id):
            for one in reservation["Instances"]:
                if one["State"]["Name"] not in ("shutting-down", "terminated"):
                    result.add(one["InstanceId"])
    return result


def _clusters_in(tags: Tags) -> set[str]:
    keys = (key for key in tags if key.startswith(CLUSTER_TAG_PREFIX))
    named = {tags[key] for key in CLUSTER_NAME_TAGS if key in tags}
    return named | {key.removeprefix(CLUSTER_TAG_PREFIX) for key in keys}
