"""Checks of the `ComputeNetwork`s and `ComputeSubnetwork`s beside a GKE cluster."""

import itertools
import re
from ipaddress import IPv4Network

from boatyard.spec import gke_references as references
from boatyard.spec.base import Faults
from boatyard.spec.gke import DELETION_POLICY, GkeSpec
from boatyard.spec.kinds import PROJECT
from boatyard.spec.kinds.gke_networks import (
    COMPUTE_NAME,
    ComputeNetwork,
    ComputeSubnetwork,
    SecondaryIpRange,
)


def network_faults(spec: GkeSpec) -> Faults:
    seen = set()
    for one in spec.compute_objects:
        at_name = one.at("resource_id" if one.resource_id else "name")
        if one.cloud_name and not re.fullmatch(COMPUTE_NAME, one.cloud_name):
            yield (
                at_name,
                f"Google refuses the name {one.cloud_name!r}; use up to 63 lower-case letters, "
                "digits and hyphens, starting with a letter",
            )
        if (type(one), one.cloud_name) in seen:
            yield at_name, f"another {type(one).__name__} is called {one.cloud_name}; rename one"
        seen.add((type(one), one.cloud_name))
        if not re.fullmatch(references.PROJECT_ID, one.annotations.get(PROJECT, "absent")):
            yield one.at("annotations", PROJECT), "expected a project's id"
        # Never a warning: to ignore this is to delete a network that was meant to stay.
        if one.annotations.get(DELETION_POLICY, "").lower() == "abandon":
            yield (
                one.at("annotations", DELETION_POLICY),
                "boatyard deletes what it made. Remove the annotation or, to keep one that exists, "
                "the whole document: a reference to it is then only looked up",
            )
        if isinstance(one, ComputeNetwork):
            if one.internal_ipv6_range and not one.enable_ula_internal_ipv6:
                yield one.at("internal_ipv6_range"), "this needs enableUlaInternalIpv6: true"
        else:
            yield from _subnetwork_faults(one, spec)
    yield from _overlaps(spec)
    yield from _cluster_faults(spec)


def _network_of(subnetwork: ComputeSubnetwork, spec: GkeSpec) -> str | None:
    if not subnetwork.network_ref:
        return None
    return references.resolve("network", subnetwork.network_ref, spec, spec.project_of(subnetwork))


def _subnetwork_faults(one: ComputeSubnetwork, spec: GkeSpec) -> Faults:
    project, link = spec.project_of(one), _network_of(one, spec)
    if one.network_ref and project:
        yield from references.faults("network", one.network_ref, spec, project)
    if link and (home := link.split("/")[1]) != project:
        yield one.at("network_ref"), f"this network is in {home}; set {PROJECT} to that here too"
    if one.stack_type == "IPV4_IPV6" and not one.given("ipv6_access_type"):
        yield one.at("stack_type"), "IPV4_IPV6 needs ipv6AccessType; add it"
    if one.ipv6_access_type and one.sound("stack_type") and one.stack_type == "IPV4_ONLY":
        yield one.at("ipv6_access_type"), "this needs stackType: IPV4_IPV6"
    network = spec.document_at(link)
    is_without_ula = isinstance(network, ComputeNetwork) and not network.enable_ula_internal_ipv6
    if one.ipv6_access_type == "INTERNAL" and is_without_ula:
        yield one.at("ipv6_access_type"), "INTERNAL needs enableUlaInternalIpv6 in the network"
    if (logs := one.log_config) and logs.metadata_fields and logs.metadata != "CUSTOM_METADATA":
        yield logs.at("metadata_fields"), "this needs metadata: CUSTOM_METADATA"
    names = [each.range_name for each in one.secondary_ip_range if each.range_name]
    if len(set(names)) < len(names):
        yield one.at("secondary_ip_range"), "two items have the same rangeName; rename one"


def _overlaps(spec: GkeSpec) -> Faults:
    ranges = []
    for one in spec.subnetworks:
        parts: list[ComputeSubnetwork | SecondaryIpRange] = [one, *one.secondary_ip_range]
        ranges += [
            (_network_of(one, spec), IPv4Network(each.ip_cidr_range), each.at("ip_cidr_range"))
            for each in parts
            if each.ip_cidr_range
        ]
    for (network, first, where), (other, second, at) in itertools.combinations(ranges, 2):
        if network == other and first.overlaps(second):
            yield at, f"{second} overlaps {first}, at {where}; choose another range"


def _cluster_faults(spec: GkeSpec) -> Faults:
    cluster = spec.cluster
    network = references.resolve("network", cluster.network_ref or references.DEFAULT_NETWORK, spec)
    if not cluster.subnetwork_ref:
        own = spec.document_at(network)
        if isinstance(own, ComputeNetwork) and not own.auto_create_subnetworks:
            yield cluster.at("network_ref"), "it makes no subnetworks itself; add subnetworkRef"
        return
    subnetwork = spec.document_at(references.resolve("subnetwork", cluster.subnetwork_ref, spec))
    if not isinstance(subnetwork, ComputeSubnetwork):
        return
    if network and (its := _network_of(subnetwork, spec)) and its != network:
        yield cluster.at("subnetwork_ref"), f"this is in {its}; name that in networkRef"
    policy = cluster.ip_allocation_policy
    cidrs = {each.range_name: each.ip_cidr_range for each in subnetwork.secondary_ip_range}
    for field, wanted in (
        ("cluster_secondary_range_name", cluster.pod_cidr),
        ("services_secondary_range_name", policy.services_ipv4_cidr_block),
    ):
        name = getattr(policy, field)
        if name and name not in cidrs:
            yield policy.at(field), f"add {name} to the secondaryIpRange of {subnetwork.name}"
        # The spec may give a size alone, such as /20.
        elif (cidr := cidrs.get(name)) and wanted not in (None, cidr, cidr[cidr.index("/") :]):
            yield policy.at(field), f"this range is {cidr}, not {wanted}; correct one of them"
