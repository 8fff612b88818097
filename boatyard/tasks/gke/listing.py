"""What GKE answers when it lists clusters, and the same as a task's fields."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Any

from boatyard.clouds.google import OPERATION_SECONDS, Google, Json
from boatyard.clouds.retry import wait_until
from boatyard.tasks.gke.base import UNSETTLED
from boatyard.tasks.owner import Owner
from boatyard.tasks.task import Found

# This stands on users' clusters, so it can never change.
OWNER_LABEL = "boatyard-owner"


@dataclass(frozen=True)
class AuthorizedNetwork:
    cidr: str
    name: str


@dataclass(frozen=True, eq=False, kw_only=True)
class FoundCluster(Found[Any]):
    listing: Json
    """What GKE answered. It holds the pools, which therefore need no call of their own."""


def owner_of(item: Json) -> str | None:
    labels: dict[str, str] = item.get("resourceLabels", {})
    return labels.get(OWNER_LABEL)


def settled_clusters(google: Google, owner: Owner, wanted: Set[tuple[str, str]]) -> list[Json]:
    """Ours, once GKE has finished making or deleting them, and any of a wanted place and name."""
    # A wanted cluster says where ours are, and then trouble in other regions is no matter.
    location = next((location for location, _ in wanted), "-")
    parent = f"projects/{google.project}/locations/{location}"
    listed: list[Json] = []

    def settled() -> bool:
        items = google.container.all("projects.locations.clusters.list", "clusters", parent=parent)
        listed[:] = [
            item
            for item in items
            if owner_of(item) == owner.id or (item["location"], item["name"]) in wanted
        ]
        ours = [item for item in listed if owner_of(item) == owner.id]
        parts = [part for item in ours for part in (item, *item.get("nodePools", ()))]
        return not any(part.get("status") in UNSETTLED for part in parts)

    wait_until("GKE to finish making or deleting the cluster", settled, OPERATION_SECONDS)
    return listed


def cluster_fields(item: Json) -> dict[str, Any]:
    network, ranges = item.get("networkConfig", {}), item.get("ipAllocationPolicy", {})
    private = item.get("privateClusterConfig", {})
    authorized = item.get("masterAuthorizedNetworksConfig", {})
    autoscaling, auth = item.get("autoscaling", {}), item.get("masterAuth", {})
    addon = item.get("addonsConfig", {}).get("networkPolicyConfig", {"disabled": True})
    max_pods = item.get("defaultMaxPodsConstraint", {}).get("maxPodsPerNode")
    profile = autoscaling.get("autoscalingProfile", "PROFILE_UNSPECIFIED")
    return {
        "name": item["name"],
        "location": item["location"],
        "usable": item.get("status") != "ERROR",
        "zones": item.get("locations", ()),
        "master_version": item.get("currentMasterVersion"),
        "release_channel": item.get("releaseChannel", {}).get("channel", "UNSPECIFIED"),
        "network": network.get("network", ""),
        "subnetwork": network.get("subnetwork"),
        "vpc_native": ranges.get("useIpAliases", False),
        "pod_cidr": item.get("clusterIpv4Cidr"),
        "service_cidr": item.get("servicesIpv4Cidr"),
        "pod_range": ranges.get("clusterSecondaryRangeName"),
        "service_range": ranges.get("servicesSecondaryRangeName"),
        "max_pods_per_node": max_pods and int(max_pods),
        "master_cidr": private.get("masterIpv4CidrBlock"),
        "client_certificate": bool(
            auth.get("clientCertificate")
            or auth.get("clientCertificateConfig", {}).get("issueClientCertificate")
        ),
        "private_nodes": network.get(
            "defaultEnablePrivateNodes", private.get("enablePrivateNodes", False)
        ),
        "private_endpoint": private.get("enablePrivateEndpoint", False),
        "restricts_networks": authorized.get("enabled", False),
        "authorized_networks": tuple(
            AuthorizedNetwork(block["cidrBlock"], block.get("displayName", ""))
            for block in authorized.get("cidrBlocks", ())
        ),
        "intranode_visibility": network.get("enableIntraNodeVisibility", False),
        "network_policy_addon": not addon.get("disabled"),
        "network_policy": item.get("networkPolicy", {}).get("enabled", False),
        "autoscaling_profile": "BALANCED" if profile == "PROFILE_UNSPECIFIED" else profile,
        "node_autoprovisioning": autoscaling.get("enableNodeAutoprovisioning", False),
        "logging_service": item.get("loggingService", "none"),
        "monitoring_service": item.get("monitoringService", "none"),
        "workload_pool": item.get("workloadIdentityConfig", {}).get("workloadPool", ""),
        "labels": item.get("resourceLabels", {}),
    }
