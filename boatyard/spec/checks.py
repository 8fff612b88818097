"""Checks across fields and documents: what kops or the cloud would refuse later.

They run on a spec that may have other errors, so each skips the values that are not sound.
"""

from collections.abc import Sequence
from ipaddress import IPv4Network
from itertools import combinations

from boatyard.spec import gce_checks, range_checks
from boatyard.spec.addons import check_addons
from boatyard.spec.base import Faults, Model
from boatyard.spec.cluster import Cluster, DnsType, LoadBalancerType, Subnet
from boatyard.spec.egress_checks import check_egress, check_etcd_zones
from boatyard.spec.group import InstanceGroup, Role
from boatyard.spec.host import check_host
from boatyard.spec.identity import check_identity
from boatyard.spec.problems import did_you_mean
from boatyard.spec.scaling_checks import check_scaling
from boatyard.spec.source import Position

_MOST_TAGS = 50
# Name, KubernetesCluster, kubernetes.io/cluster/*, the group, its role and its termination tag.
_FEWEST_OWN_TAGS = 6
_LONGEST_TAG_KEY = 128
_CLUSTER_TAG = "kubernetes.io/cluster/"
_LABEL_TAG = "k8s.io/cluster-autoscaler/node-template/label/"
# By volume type: the least and most GiB, the most IOPS, and the most IOPS for each GiB.
_VOLUME_LIMITS = {
    "standard": (1, 1024, 0, 0),
    "st1": (125, 16384, 0, 0),
    "sc1": (125, 16384, 0, 0),
    "gp2": (1, 16384, 0, 0),
    "gp3": (1, 65536, 80000, 500),
    "io1": (4, 16384, 64000, 50),
    "io2": (4, 65536, 256000, 1000),
}


def check_name(name: str, position: Position, cloud: str, cluster: Cluster) -> Faults:
    if cloud == "gce":
        yield from gce_checks.check_name(name, position)
    elif len(_CLUSTER_TAG + name) > _LONGEST_TAG_KEY:
        most = _LONGEST_TAG_KEY - len(_CLUSTER_TAG)
        yield position, f"the name is part of a tag's key; shorten it to {most} characters"
    if "." not in name and _uses_dns(cluster) and not cluster.given("master_public_name"):
        yield (
            position,
            f"{name!r} is not a full DNS name; use one such as {name}.example.com, "
            "or set topology.dns.type to None",
        )


def check_cluster(cloud: str, cluster: Cluster) -> Faults:
    yield from _empty(cluster, "subnets", "spec.subnets")
    yield from _empty(cluster, "etcd_clusters", "spec.etcdClusters")
    yield from _repeats(cluster.subnets, "name", "subnet name")
    yield from _repeats(cluster.subnets, "id", "subnet id")
    yield from _repeats(cluster.etcd_clusters, "name", "etcd cluster")
    yield from _one_region(cluster)
    yield from _subnets(cluster)
    yield from range_checks.check_cluster(cloud, cluster)
    yield from _api(cluster)
    if cloud == "gce" and cluster.topology.dns.type is DnsType.PRIVATE:
        yield (
            cluster.at("topology", "dns", "type"),
            "spec.topology.dns.type: 'Private' is unsupported on gce; use Public or None",
        )
    yield from check_host(cluster)
    yield from check_addons(cluster)
    yield from check_identity(cluster)
    yield from gce_checks.check_cluster(cluster) if cloud == "gce" else _aws_cluster(cluster)
    for etcd in cluster.etcd_clusters:
        yield from _repeats(etcd.etcd_members, "name", "etcd member")
        yield from _repeats(etcd.etcd_members, "instance_group", "etcd member's group")
        if etcd.sound("etcd_members") and len(etcd.etcd_members) % 2 == 0:
            yield (
                etcd.at("etcd_members"),
                f"etcd cluster {etcd.name!r} has {len(etcd.etcd_members)} members; "
                "a quorum needs an odd number, such as 1, 3 or 5",
            )


def check_groups(cloud: str, cluster: Cluster, groups: Sequence[InstanceGroup]) -> Faults:
    subnets = {subnet.name: subnet for subnet in reversed(cluster.subnets)}
    if cloud == "aws":
        yield from range_checks.check_groups(cluster, groups)
    if cloud == "aws":
        yield from check_etcd_zones(cluster, groups)
    for group in groups:
        yield from check_host(group)
        if group.sound("min_size", "max_size") and group.min_size > group.max_size:
            left_out = not (group.given("min_size") and group.given("max_size"))
            yield (
                group.at("min_size" if group.given("min_size") else "max_size"),
                f"minSize {group.min_size} is above maxSize {group.max_size}; "
                + ("one is a default, so set both" if left_out else "change one of them"),
            )
        yield from _repeats(group.additional_user_data, "name", "user data name")
        if cloud == "gce":
            yield from gce_checks.check_group(cluster, group)
        else:
            yield from _volume(group, "root_volume_")
            for volume in group.volumes:
                yield from _volume(volume, "")
            yield from _repeats(group.volumes, "device", "device")
            yield from _repeats(group.volume_mounts, "device", "device")
            yield from _repeats(group.volume_mounts, "path", "path")
            yield from check_scaling(cluster, group)
            yield from _tags(cluster, group)
        if cluster.sound("subnets") and None not in subnets:
            yield from _group_subnets(group, subnets)


def check_etcd_placement(cluster: Cluster, groups: Sequence[InstanceGroup]) -> Faults:
    """Needs every group of the cluster."""
    by_name = {group.name: group for group in reversed(groups)}
    zone_of = {subnet.name: subnet.zone for subnet in cluster.subnets if subnet.zone}
    for etcd in cluster.etcd_clusters:
        hosts = [member.instance_group for member in etcd.etcd_members]
        for member in etcd.etcd_members:
            name, position = member.instance_group, member.at("instance_group")
            if not member.sound("instance_group"):
                continue
            if name not in by_name:
                advice = did_you_mean(name, by_name) or "; add it to the spec"
                yield position, f"there is no InstanceGroup {name!r}{advice}"
            elif (role := by_name[name].role) and role is not Role.CONTROL_PLANE:
                yield position, f"etcd runs on the control plane, and {name!r} has the role {role}"
            elif len(_zones(by_name[name], zone_of)) > 1:
                yield (
                    position,
                    f"{name!r} spans several zones, and an etcd volume lies in one; "
                    "make a control-plane group for each zone",
                )
        if etcd.name and hosts and all(host in by_name for host in hosts):
            for group in groups:
                if group.role is Role.CONTROL_PLANE and group.name not in hosts:
                    yield (
                        group.at("name"),
                        f"control-plane group {group.name!r} has no member in etcd cluster "
                        f"{etcd.name!r}; add one to its etcdMembers",
                    )


def _zones(group: InstanceGroup, zone_of: dict[str, str]) -> set[str]:
    return {*group.zones, *(zone_of[name] for name in group.subnets if name in zone_of)}


def _uses_dns(cluster: Cluster) -> bool:
    return cluster.topology.dns.sound("type") and cluster.topology.dns.type is not DnsType.NONE


def _empty(owner: Model, field: str, path: str) -> Faults:
    if owner.sound(field) and not getattr(owner, field):
        yield owner.at(field), f"{path} is empty; add at least one"


def _repeats(items: Sequence[Model], field: str, what: str) -> Faults:
    first: dict[str, Model] = {}
    for item in items:
        value = getattr(item, field)
        if value and first.setdefault(value, item) is not item:
            yield item.at(field), f"duplicate {what} {value!r}, first at {first[value].at(field)}"


def _one_region(cluster: Cluster) -> Faults:
    placed = [subnet for subnet in cluster.subnets if subnet.region]
    for subnet in placed[1:]:
        if subnet.region != (region := placed[0].region):
            yield (
                subnet.at("zone" if subnet.zone else "region"),
                f"{subnet.zone or subnet.region} is not in {region}, as the first subnet is; "
                "use one region",
            )


def _ranges(cluster: Cluster) -> list[tuple[Subnet, IPv4Network]]:
    return [(subnet, IPv4Network(subnet.cidr)) for subnet in cluster.subnets if subnet.cidr]


def _subnets(cluster: Cluster) -> Faults:
    for subnet in cluster.subnets:
        if subnet.id and not cluster.given("network_id"):
            yield subnet.at("id"), "a shared subnet needs networkID; set it to the subnet's VPC"
    for (first, first_range), (second, second_range) in combinations(_ranges(cluster), 2):
        if first_range.overlaps(second_range):
            yield (
                second.at("cidr"),
                f"{second_range} overlaps {first_range} of subnet {first.name!r}; move one",
            )


def _aws_cluster(cluster: Cluster) -> Faults:
    yield from check_egress(cluster)
    yield from _open_subnets(cluster)
    for etcd in cluster.etcd_clusters:
        for member in etcd.etcd_members:
            yield from _volume(member, "volume_")
            if member.kms_key_id and not member.encrypted_volume:
                yield member.at("kms_key_id"), "kmsKeyId needs encryptedVolume: true"


def _open_subnets(cluster: Cluster) -> Faults:
    balancer = cluster.api.load_balancer
    if (
        balancer
        and balancer.type is LoadBalancerType.PUBLIC
        and balancer.sound("type")
        and {subnet.is_private for subnet in cluster.subnets} == {True}
    ):
        yield (
            balancer.at("type"),
            "a Public load balancer needs a Public or Utility subnet; add one, or use Internal",
        )


def _api(cluster: Cluster) -> Faults:
    no_balancer = not cluster.api.load_balancer and cluster.api.sound("load_balancer")
    if no_balancer and cluster.topology.dns.type is DnsType.NONE:
        yield (
            cluster.at("topology", "dns", "type"),
            "a cluster without DNS (type None, or a name in .k8s.local) is reached through "
            "a load balancer; add api.loadBalancer",
        )
    zone, host = cluster.dns_zone or "", cluster.master_public_name
    is_public = _uses_dns(cluster) and cluster.topology.dns.type is DnsType.PUBLIC
    checkable = "." in zone and is_public and cluster.sound("master_public_name")
    if checkable and not f".{host}".endswith(f".{zone}"):
        yield cluster.at("dns_zone"), f"the API's name {host} is not in {zone}; change one of them"


def _group_subnets(group: InstanceGroup, subnets: dict[str, Subnet]) -> Faults:
    if group.role and group.sound("subnets") and not group.subnets:
        yield group.at("subnets"), f"group {group.name!r} needs subnets; name at least one"
    for index, name in enumerate(group.subnets):
        if name not in subnets:
            advice = did_you_mean(name, subnets) or "; add it to the Cluster's subnets"
            yield group.at("subnets", index), f"there is no subnet {name!r}{advice}"
    named = [subnets[name] for name in group.subnets if name in subnets]
    if len({subnet.is_private for subnet in named if subnet.type}) > 1:
        yield (
            group.at("subnets"),
            f"group {group.name!r} would span private and public subnets; name only one sort",
        )


def _tags(cluster: Cluster, group: InstanceGroup) -> Faults:
    labels = cluster.cloud_labels.keys() | group.cloud_labels.keys()
    count = len(labels) + len(group.node_labels) + len(set(group.taints))
    if count > _MOST_TAGS - _FEWEST_OWN_TAGS:
        yield (
            group.at("cloud_labels"),
            f"group {group.name!r} gets {count} tags from cloudLabels, nodeLabels and taints, "
            f"and AWS allows {_MOST_TAGS} with boatyard's own; remove some",
        )
    for key in group.node_labels:
        if len(_LABEL_TAG + key) > _LONGEST_TAG_KEY:
            most = _LONGEST_TAG_KEY - len(_LABEL_TAG)
            yield (
                group.at("node_labels", key),
                f"this label's key is part of a tag's key; shorten it to {most} characters",
            )


def _volume(owner: Model, prefix: str) -> Faults:
    fields = [f"{prefix}{part}" for part in ("type", "size", "iops", "throughput")]
    if not owner.sound(*fields):
        return
    kind, size, iops, throughput = (getattr(owner, field) for field in fields)
    least, most, most_iops, iops_per_gib = _VOLUME_LIMITS[kind]
    most_iops = min(most_iops, max(size * iops_per_gib, 3000 if kind == "gp3" else 0))
    if not least <= size <= most:
        yield owner.at(fields[1]), f"a {kind} volume holds {least} to {most} GiB, not {size}"
    elif iops and iops > most_iops:
        yield owner.at(fields[2]), f"a {kind} volume of {size} GiB has at most {most_iops} IOPS"
    elif throughput and throughput > (fastest := min(2000, iops // 4)):
        yield owner.at(fields[3]), f"a gp3 volume with {iops} IOPS moves at most {fastest} MiB/s"
