"""Checks of an AWS network's ranges, IPv4 and IPv6."""

from collections.abc import Sequence
from ipaddress import IPv4Network, IPv6Network
from itertools import combinations

from boatyard.spec.base import Faults
from boatyard.spec.kinds.cluster import Cluster, SubnetType
from boatyard.spec.kinds.group import InstanceGroup, Role

_AMAZON_PREFIX = 56


def check_cluster(cloud: str, cluster: Cluster) -> Faults:
    if cloud == "aws":
        yield from _ipv4(cluster)
        yield from _ipv6(cluster)
    elif cluster.is_ipv6:
        yield cluster.at("non_masquerade_cidr"), "IPv6 clusters are for AWS; give an IPv4 range"
    for subnet in cluster.subnets:
        dual_stack = subnet.type is SubnetType.DUAL_STACK
        if dual_stack and not cluster.is_ipv6 and cluster.sound("non_masquerade_cidr"):
            yield (
                subnet.at("type"),
                "DualStack is for IPv6 clusters; use Private, or on AWS set "
                "nonMasqueradeCIDR to ::/0",
            )


def check_groups(cluster: Cluster, groups: Sequence[InstanceGroup]) -> Faults:
    subnets = {subnet.name: subnet for subnet in cluster.subnets}
    for group in groups:
        for index, name in enumerate(group.subnets):
            subnet, at = subnets.get(name), group.at("subnets", index)
            if not subnet or subnet.id or not subnet.sound("cidr", "ipv6_cidr"):
                continue
            if cluster.is_ipv6 and not subnet.ipv6_cidr:
                yield at, f"nodes need IPv6 addresses; give subnet {name!r} an ipv6CIDR"
            elif subnet.is_ipv6_only and not (cluster.is_ipv6 and group.role is Role.NODE):
                yield at, f"group {group.name!r} needs IPv4 addresses; give subnet {name!r} a cidr"


def _ipv4(cluster: Cluster) -> Faults:
    if not cluster.sound("network_cidr", "additional_network_cidrs"):
        return
    if cluster.network_id and not cluster.given("network_cidr"):
        yield cluster.at("network_id"), "a shared VPC needs networkCIDR; set it to the VPC's range"
        return
    network = IPv4Network(cluster.network_cidr)
    ranges = [network]
    for index, more in enumerate(map(IPv4Network, cluster.additional_network_cidrs)):
        if other := next(filter(more.overlaps, ranges), None):
            yield (
                cluster.at("additional_network_cidrs", index),
                f"{more} overlaps the network's range {other}; move one",
            )
        ranges.append(more)
    for subnet in cluster.subnets:
        # A shared subnet may lie in a range of the VPC that the spec does not name.
        if (
            subnet.cidr
            and not subnet.id
            and not any(map(IPv4Network(subnet.cidr).subnet_of, ranges))
        ):
            others = " and additionalNetworkCIDRs" if ranges[1:] else ""
            yield (
                subnet.at("cidr"),
                f"{subnet.cidr} lies outside networkCIDR {network}{others}; move it",
            )
    if cluster.is_ipv6 or not cluster.sound("non_masquerade_cidr"):
        return
    pods = IPv4Network(cluster.non_masquerade_cidr)
    # The two are equal where pods take their addresses from the VPC.
    if pods.overlaps(network) and pods != network:
        yield (
            cluster.at(
                "non_masquerade_cidr" if cluster.given("non_masquerade_cidr") else "network_cidr"
            ),
            f"nonMasqueradeCIDR {pods} overlaps networkCIDR {network}; move one",
        )


def _ipv6(cluster: Cluster) -> Faults:
    placed = []
    for subnet in cluster.subnets:
        if not subnet.ipv6_cidr:
            continue
        if "#" not in subnet.ipv6_cidr:
            placed.append((subnet, IPv6Network(subnet.ipv6_cidr)))
            continue
        size, _, number = subnet.ipv6_cidr[1:].partition("#")
        prefix, index = int(size), int(number, 16)
        fits = prefix >= _AMAZON_PREFIX and index < 2 ** (prefix - _AMAZON_PREFIX)
        if not fits and not cluster.network_id:
            yield (
                subnet.at("ipv6_cidr"),
                f"the VPC's range is a /{_AMAZON_PREFIX}; choose from /64#0 to /64#ff",
            )
        # Parts overlap in the VPC's range exactly if they do in one that starts at zero.
        placed.append((subnet, IPv6Network((index << (128 - prefix), prefix))))
    for (first, first_range), (second, second_range) in combinations(placed, 2):
        if first_range.overlaps(second_range):
            yield (
                second.at("ipv6_cidr"),
                f"{second.ipv6_cidr} overlaps {first.ipv6_cidr} of subnet {first.name!r}; move one",
            )
    if cluster.is_ipv6 and not cluster.api.load_balancer and cluster.api.sound("load_balancer"):
        yield cluster.at("api"), "an IPv6 cluster needs a load balancer; add api.loadBalancer"
    networking = cluster.networking
    if cluster.is_ipv6 and (
        networking.runs_flannel or (networking.cilium and networking.cilium.ipam == "eni")
    ):
        yield (
            cluster.at("networking"),
            "an IPv6 cluster needs calico, cni, kindnet, or cilium without ipam: eni; choose one",
        )
