"""What Kubernetes' cloud provider and CSI driver leave behind.

Little of it even names the cluster. It is ours if it is tied to our instances, by their links or
their network tags, or is a part of a load balancer that is.

A route whose instance is gone is ours if it is in our own network and starts with the cluster's
name. A disk must have been made for a claim, and be attached to our instances.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

from boatyard.clouds.google import Google, Json
from boatyard.tasks.gce.base import ComputeTask, last_part, owner_in, relative
from boatyard.tasks.gce.firewall_rule import FirewallRule
from boatyard.tasks.gce.instance_group_manager import InstanceGroupManager
from boatyard.tasks.gce.instance_template import InstanceTemplate
from boatyard.tasks.gce.network import Network
from boatyard.tasks.gce.subnet import Subnet
from boatyard.tasks.left_behind import found_with_evidence, our_ids, ours
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import UNCOMPARED
from boatyard.tasks.task import Found, Scope, Task
from boatyard.tasks.traits import MadeByCluster

SERVICE = "kubernetes.io/service-name"
CLAIM = "kubernetes.io/created-for/"
NODE_ROUTE = "k8s-node-route"
GROUP_PREFIX = "k8s-ig--"
LONGEST_ROUTE_PREFIX = 26
# What all of a cluster's Services share has the provider's id for the cluster in its name.
SHARED_NAME = re.compile(r"k8s-(ig--)?[0-9a-f]{16}(-.+)?")


@dataclass(frozen=True, kw_only=True)
class _LeftBehind(ComputeTask, MadeByCluster):
    phase = Phase.CLUSTER
    reads = "compute.instances.get"
    # While it has instances, Kubernetes would make it again.
    outlives: ClassVar[tuple[type[Task], ...]] = (InstanceGroupManager,)
    # Something of the cluster's own has to be left for a deletion to go on from.
    relies_on = (InstanceTemplate, FirewallRule, Subnet, Network)
    part_of: ClassVar[tuple[type["_LeftBehind"], ...]] = ()
    """The kinds whose resources, if they are ours, make ours what they use."""

    uses: Annotated[tuple[str, ...], UNCOMPARED] = ()

    @classmethod
    def is_by_kubernetes(cls, item: Json) -> bool:
        return SERVICE in item.get("description", "") or bool(SHARED_NAME.fullmatch(item["name"]))

    @classmethod
    def is_tied(cls, google: Google, scope: Scope, item: Json) -> bool:
        used = {link for kind in cls.part_of for one in ours(scope, kind) for link in one.task.uses}
        return relative(item["selfLink"]) in used or item["name"] in _our_balancers(scope)

    @classmethod
    def is_in_doubt(cls, scope: Scope, item: Json) -> bool:
        """Whether to mention it if it is not tied. Most such things are plainly other clusters'."""
        return relative(item.get("network", "")) in our_ids(scope, Network)

    @classmethod
    def read(cls, item: Json) -> dict[str, Any]:
        links = [item.get("target"), item.get("backendService"), *item.get("healthChecks", ())]
        links += [backend["group"] for backend in item.get("backends", ())]
        return {"uses": [relative(link) for link in links if link]}

    @classmethod
    def discover(cls, google: Google, scope: Scope) -> Iterator[Found[Self]]:
        projects = {google.project}
        if cls.part_of_network:
            projects.update(rule.task.project for rule in ours(scope, FirewallRule))
        for item in (
            one for name in sorted(projects) for one in cls._listed_in(google, scope, name)
        ):
            is_unmarked = not owner_in(item.get("description"))
            if is_unmarked and cls.is_by_kubernetes(item) and (listed := cls.found(item)):
                found = found_with_evidence(
                    scope, listed.task, listed.id, cls.is_tied(google, scope, item)
                )
                if found.owner or cls.is_in_doubt(scope, item):
                    yield found


@dataclass(frozen=True, kw_only=True)
class KubernetesFirewallRule(_LeftBehind):
    """Lets a Service's clients, or its health checks, reach the nodes."""

    collection, path = "firewalls", "global/firewalls"
    writes = "compute.networks.updatePolicy"
    part_of_network = True

    @classmethod
    def is_tied(cls, google: Google, scope: Scope, item: Json) -> bool:
        # A tag means our instances only within our instances' network.
        network, targets = relative(item["network"]), set(item.get("targetTags", ()))
        rules = (rule.task for rule in ours(scope, FirewallRule))
        tags = {tag for rule in rules if rule.network == network for tag in rule.target_tags}
        return targets <= tags if targets else network in our_ids(scope, Network)


@dataclass(frozen=True, kw_only=True)
class KubernetesForwardingRule(_LeftBehind):
    """The front of a Service's load balancer."""

    collection, path = "forwardingRules", "regions/{location}/forwardingRules"

    @classmethod
    def is_tied(cls, google: Google, scope: Scope, item: Json) -> bool:
        to_our_pool = relative(item.get("target", "")) in our_ids(scope, KubernetesTargetPool)
        return to_our_pool or super().is_tied(google, scope, item)

    @classmethod
    def is_in_doubt(cls, scope: Scope, item: Json) -> bool:
        pools = {pool.id for pool in scope.found(KubernetesTargetPool)}
        return relative(item.get("target", "")) in pools or super().is_in_doubt(scope, item)


BEHIND_THE_FRONT: tuple[type[Task], ...] = (InstanceGroupManager, KubernetesForwardingRule)


@dataclass(frozen=True, kw_only=True)
class KubernetesTargetPool(_LeftBehind):
    """The nodes behind an external load balancer."""

    collection, path = "targetPools", "regions/{location}/targetPools"
    outlives = BEHIND_THE_FRONT

    @classmethod
    def is_tied(cls, google: Google, scope: Scope, item: Json) -> bool:
        return super().is_tied(google, scope, item) or any(
            _is_our_instance(google, scope, link) for link in item.get("instances", ())
        )

    @classmethod
    def is_in_doubt(cls, scope: Scope, item: Json) -> bool:
        return not item.get("instances")


@dataclass(frozen=True, kw_only=True)
class KubernetesAddress(_LeftBehind):
    """The address that is reserved under a load balancer's own name."""

    collection, path = "addresses", "regions/{location}/addresses"
    writes = "compute.addresses.deleteInternal"
    outlives = BEHIND_THE_FRONT

    @classmethod
    def is_tied(cls, google: Google, scope: Scope, item: Json) -> bool:
        rule = relative(item["selfLink"]).replace("/addresses/", "/forwardingRules/")
        is_of_our_rule = rule in our_ids(scope, KubernetesForwardingRule)
        return is_of_our_rule or super().is_tied(google, scope, item)


@dataclass(frozen=True, kw_only=True)
class KubernetesHTTPHealthCheck(_LeftBehind):
    """The health check of an external load balancer."""

    collection, path = "httpHealthChecks", "global/httpHealthChecks"
    outlives = (InstanceGroupManager, KubernetesTargetPool)
    part_of = (KubernetesTargetPool,)


@dataclass(frozen=True, kw_only=True)
class KubernetesBackendService(_LeftBehind):
    """The backend of an internal load balancer."""

    collection, path = "regionBackendServices", "regions/{location}/backendServices"
    outlives = BEHIND_THE_FRONT
    part_of = (KubernetesForwardingRule,)


@dataclass(frozen=True, kw_only=True)
class KubernetesHealthCheck(_LeftBehind):
    """The health check of an internal load balancer."""

    collection, path = "healthChecks", "global/healthChecks"
    outlives = (InstanceGroupManager, KubernetesBackendService)
    part_of = (KubernetesBackendService,)


@dataclass(frozen=True, kw_only=True)
class KubernetesInstanceGroup(_LeftBehind):
    """The nodes of one zone, behind internal load balancers."""

    collection, path = "instanceGroups", "zones/{location}/instanceGroups"
    outlives = (InstanceGroupManager, KubernetesBackendService)
    part_of = (KubernetesBackendService,)

    @classmethod
    def is_tied(cls, google: Google, scope: Scope, item: Json) -> bool:
        # Beside an Ingress, Google refuses the backend service that would tie it to us.
        return item["name"] == GROUP_PREFIX + scope.owner.id or super().is_tied(google, scope, item)


@dataclass(frozen=True, kw_only=True)
class KubernetesRoute(_LeftBehind):
    """The route to one node's pods."""

    collection, path = "routes", "global/routes"
    writes = "compute.networks.updatePolicy"
    part_of_network = True

    @classmethod
    def is_by_kubernetes(cls, item: Json) -> bool:
        return item.get("description") == NODE_ROUTE and "nextHopInstance" in item

    @classmethod
    def is_tied(cls, google: Google, scope: Scope, item: Json) -> bool:
        is_ours = _is_our_instance(google, scope, item["nextHopInstance"])
        if is_ours is not None:
            return is_ours
        prefix = scope.owner.cluster.replace(".", "-")[:LONGEST_ROUTE_PREFIX]
        return cls.is_in_doubt(scope, item) and item["name"].startswith(f"{prefix}-")


@dataclass(frozen=True, kw_only=True)
class KubernetesDisk(_LeftBehind):
    """The disk of a PersistentVolume."""

    holds_data = True
    collection, path = "disks", "zones/{location}/disks"

    @classmethod
    def is_by_kubernetes(cls, item: Json) -> bool:
        is_for_a_claim = CLAIM in item.get("description", "") or item["name"].startswith("pvc-")
        return is_for_a_claim and item.get("status") != "DELETING"

    @classmethod
    def is_tied(cls, google: Google, scope: Scope, item: Json) -> bool:
        users = item.get("users", ())
        return bool(users) and all(_is_our_instance(google, scope, link) for link in users)

    @classmethod
    def is_in_doubt(cls, scope: Scope, item: Json) -> bool:
        label = item.get("labels", {}).get("k8s-io-cluster-name")
        return bool(label == scope.owner.cluster.replace(".", "-"))


def _our_balancers(scope: Scope) -> set[str]:
    """Each part of a Service's load balancer has one name, which comes from the Service's UID."""
    names = (rule.task.name for rule in ours(scope, KubernetesFirewallRule))
    return {name.removeprefix("k8s-fw-") for name in names}


def _is_our_instance(google: Google, scope: Scope, link: str) -> bool | None:
    """`None` if it is gone."""
    _, project, _, zone, _, name = relative(link).split("/")
    instance = google.compute.get("instances.get", project=project, zone=zone, instance=name)
    if instance is None:
        return None
    entries = instance.get("metadata", {}).get("items", ())
    # This link has the project's number, not its name.
    maker = next((one.get("value", "") for one in entries if one["key"] == "created-by"), "")
    manager = f"projects/{project}/zones/{zone}/instanceGroupManagers/{last_part(maker)}"
    return manager in our_ids(scope, InstanceGroupManager)
