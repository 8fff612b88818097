"""A NodePool and an EC2NodeClass for each group that Karpenter manages.

Karpenter chooses from `machineType` and `mixedInstancesPolicy.instances`, or with neither from all
amd64 types. `maxInstanceLifetime` becomes `expireAfter`, and without it nodes do not expire. A
`minSize` above 0 turns on the `StaticCapacity` gate.
"""

from typing import Any

from boatyard.model.aws import common, iam, instances, routing
from boatyard.model.builder import Build
from boatyard.model.kubernetes.addons.common import Object
from boatyard.model.kubernetes.kubeadm import nodes
from boatyard.node import layout
from boatyard.spec.defaults import architecture
from boatyard.spec.group_addons import is_karpenters
from boatyard.spec.kinds.group import InstanceGroup
from boatyard.spec.problems import SpecError
from boatyard.spec.spec import Spec
from boatyard.tasks.aws.karpenter import LAUNCHED_FOR
from boatyard.tasks.aws.launch_template import LaunchTemplate

# What Karpenter needs to know of a kubelet, to work out which pods fit on a machine.
_KUBELET = ("maxPods", "podsPerCore", "systemReserved", "kubeReserved", "evictionHard")


def pools(b: Build) -> tuple[list[Object], list[str]]:
    """Return Karpenter's objects, and the keys of the tasks that must be done before them."""
    objects: list[Object] = []
    needs: list[str] = []
    for group in filter(is_karpenters, b.spec.groups):
        # Karpenter makes launch templates of its own, so this one stays out of the graph.
        template = instances.template_of(b, group, "")
        if problems := instances.problems_of(group, template):
            raise SpecError(problems)
        node_class = _node_class(b.spec, group, template)
        node_class["spec"]["tags"][LAUNCHED_FOR] = b.graph.owner.id
        objects += [node_class, _node_pool(b.spec, group)]
        needs += [*template.after, *iam.ready_keys(b.spec, group.role)]
        needs += routing.ready_keys(b.spec, group)
    return objects, needs


def _node_class(spec: Spec, group: InstanceGroup, template: LaunchTemplate) -> Object:
    disk = {
        "volumeSize": f"{group.root_volume_size}Gi",
        "volumeType": group.root_volume_type,
        "iops": group.root_volume_iops,
        "throughput": group.root_volume_throughput,
        "encrypted": group.root_volume_encryption,
        "kmsKeyID": group.root_volume_encryption_key,
        "deleteOnTermination": True,
    }
    ebs = {key: value for key, value in disk.items() if value not in (None, "")}
    kubelet = nodes.kubelet(spec, group).file
    settings = {
        "amiFamily": "Custom",
        "amiSelectorTerms": [{"id": template.image_id}],
        "associatePublicIPAddress": group.associate_public_ip,
        "blockDeviceMappings": [
            {"deviceName": template.root_device, "rootVolume": True, "ebs": ebs}
        ],
        "detailedMonitoring": group.detailed_instance_monitoring,
        "instanceProfile": template.instance_profile,
        # The kubelet's own default. Karpenter's is the number of a machine's addresses.
        "kubelet": {"maxPods": 110} | {key: kubelet[key] for key in _KUBELET if key in kubelet},
        "metadataOptions": {
            "httpEndpoint": "enabled",
            "httpTokens": template.http_tokens,
            "httpPutResponseHopLimit": template.http_hop_limit,
        },
        "securityGroupSelectorTerms": [{"id": each} for each in sorted(template.security_groups)],
        "subnetSelectorTerms": [{"id": common.subnet(spec, s)} for s in sorted(group.subnets)],
        # Karpenter adds the cluster's own tag, and refuses to be given it.
        "tags": {
            key: value
            for key, value in template.instance_tags.items()
            if not key.startswith(("kubernetes.io/cluster/", instances.NODE_TEMPLATE))
        },
        "userData": template.user_data,
    }
    return _object("karpenter.k8s.aws/v1", "EC2NodeClass", group, settings)


def _node_pool(spec: Spec, group: InstanceGroup) -> Object:
    mixed, lifetime = group.mixed_instances_policy, group.max_instance_lifetime
    chosen = [group.machine_type] if group.given("machine_type") else []
    machines = (mixed and mixed.instances) or chosen
    takes_spot = mixed and mixed.given("on_demand_above_base") and mixed.on_demand_above_base != 100
    allowed = {
        "kubernetes.io/os": ["linux"],
        "kubernetes.io/arch": [architecture(machines[0] if machines else group.machine_type)],
        "karpenter.sh/capacity-type": ["on-demand", "spot"] if takes_spot else ["on-demand"],
        "node.kubernetes.io/instance-type": sorted(machines),
    }
    node = {
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": group.name},
        "requirements": [
            {"key": key, "operator": "In", "values": each} for key, each in allowed.items() if each
        ],
        "taints": nodes.taints_of(spec, group),
        "expireAfter": f"{lifetime}s" if lifetime else "Never",
    }
    labels = nodes.kubelet_labels(spec, group) | group.node_labels
    labels[layout.GROUP_LABEL] = group.name
    settings: dict[str, Any] = {"template": {"metadata": {"labels": labels}, "spec": node}}
    if group.min_size:
        settings["replicas"] = group.min_size
    if group.given("max_size"):
        settings["limits"] = {"nodes": str(group.max_size)}
    return _object("karpenter.sh/v1", "NodePool", group, settings)


def _object(version: str, kind: str, group: InstanceGroup, settings: dict[str, Any]) -> Object:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": group.name}, "spec": settings}
