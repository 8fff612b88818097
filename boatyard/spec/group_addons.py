"""The defaults and checks that Karpenter and NVIDIA's runtime add to an instance group.

A group whose machine types all have NVIDIA's cards gets the driver, which is Ubuntu's package by
default, the container toolkit, the label `kops.k8s.io/gpu=1` and a taint.
"""

import re

from boatyard.spec.kinds.cluster import Cluster
from boatyard.spec.kinds.group import InstanceGroup, Role
from boatyard.spec.kinds.host import NvidiaGpu
from boatyard.spec.problems import Report

GPU_LABEL, GPU_TAINT = "kops.k8s.io/gpu", "nvidia.com/gpu"
# AWS's G and P families but the one with AMD's cards, and Google's A and G.
_NVIDIA = re.compile(r"(?!g4ad)(gr?|p)\d[-\w]*\.|[ag]\dx?-[^.]*$")
# What reaches a NodePool, an EC2NodeClass or the user data.
_KARPENTER_TAKES = """additional_security_groups additional_user_data associate_public_ip
    cloud_labels containerd detailed_instance_monitoring file_assets hooks image
    instance_metadata kubelet machine_type manager max_instance_lifetime max_size min_size
    mixed_instances_policy name node_labels packages role root_volume_encryption
    root_volume_encryption_key root_volume_iops root_volume_size root_volume_throughput
    root_volume_type security_group_override subnets sysctl_parameters taints"""
_KARPENTER_MIXES = ("instances", "on_demand_above_base")


def is_karpenters(group: InstanceGroup) -> bool:
    return group.manager == "Karpenter"


def nvidia(cluster: Cluster, group: InstanceGroup) -> NvidiaGpu | None:
    """Return the NVIDIA settings, if they are enabled and the group's machines have such GPUs."""
    settings = group.containerd.nvidia_gpu or cluster.containerd.nvidia_gpu
    mixed = group.mixed_instances_policy
    machines = (mixed and mixed.instances) or [group.machine_type]
    has_cards = group.guest_accelerators or all(_NVIDIA.match(machine) for machine in machines)
    return settings if settings and settings.enabled and has_cards else None


def fill(cluster: Cluster, group: InstanceGroup, report: Report) -> None:
    if group.role is Role.NODE and nvidia(cluster, group):
        group.node_labels = {GPU_LABEL: "1"} | group.node_labels
        if not any(re.match(f"{GPU_TAINT}[=:]", taint) for taint in group.taints):
            group.taints = [*group.taints, f"{GPU_TAINT}:NoSchedule"]
    if is_karpenters(group):
        _fill_for_karpenter(cluster, group, report)


def warn_of_kindnet(cluster: Cluster, groups: list[InstanceGroup], report: Report) -> None:
    subnets = {name for group in groups if group.role is not Role.BASTION for name in group.subnets}
    if cluster.networking.kindnet and len(subnets) > 1:
        report.warn(
            cluster.networking.at("kindnet"),
            "kindnet has no route to pods in another subnet; keep all nodes in one, or use cilium",
        )


def _fill_for_karpenter(cluster: Cluster, group: InstanceGroup, report: Report) -> None:
    if group.sound("role") and group.role is not Role.NODE:
        report.error(group.at("manager"), "Karpenter manages only the Node role; remove manager")
    elif not cluster.karpenter.enabled:
        report.error(
            group.at("manager"),
            "nothing would start this group's machines; set the cluster's karpenter.enabled",
        )
    if not group.given("min_size"):
        group.min_size = 0
    if not group.given("max_size"):
        group.max_size = group.min_size  # and the NodePool gets no limit
    for part, taken in (
        (group, _KARPENTER_TAKES.split()),
        (group.mixed_instances_policy, _KARPENTER_MIXES),
    ):
        for name, field in type(part).model_fields.items() if part else ():
            if part and part.given(name) and name not in taken:
                report.unsupported(
                    part.at(name), f"{field.alias} is unsupported in a group that Karpenter manages"
                )
