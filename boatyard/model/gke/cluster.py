"""The cluster and its node pools. Only what takes several fields to decide is worked out here.

The cluster's name in GKE is `resourceID`, or else `metadata.name`, which is always its name in the
state store. A range may be a size alone, such as /20, and GKE then picks it at creation. Beside
`loggingConfig` or `monitoringConfig`, the older `loggingService` and `monitoringService` are not
sent, and `none` becomes an empty list of components.
"""

from typing import Any

from boatyard.model.builder import Build
from boatyard.model.gke.settings import fields_from, own_subnetworks, referred_to, secondary_range
from boatyard.spec.base import Model
from boatyard.spec.gke import GkeSpec
from boatyard.spec.kinds.gke_table import Reference
from boatyard.tasks.gke.base import DEFAULT_POOL
from boatyard.tasks.gke.cluster import ContainerCluster
from boatyard.tasks.gke.node_pool import ContainerNodePool
from boatyard.tasks.rules import version_order

# GKE adds this to every pool, and Terraform would replace a pool whose metadata lacked it.
GKE_METADATA = {"disable-legacy-endpoints": "true"}

Fields = dict[str, Any]


def cluster(b: Build[GkeSpec]) -> None:
    spec, own = b.spec, b.spec.cluster
    zones = list(own.node_locations)
    if zones and own.location != spec.region:
        zones.append(own.location)
    # No node may be newer than the master, so the nodes' floors are the master's too.
    floors = [own.min_master_version, own.node_version, *(pool.version for pool in spec.pools)]
    fields = fields_from(b, "ContainerCluster", own)
    fields |= (
        _network(b) | _endpoints(own, fields) | _security(own, fields) | _telemetry(own, fields)
    )
    fields |= {
        "zones": zones or None,
        "master_version": max(filter(None, floors), key=version_order, default=None),
        "default_pool": None,
    }
    if not own.enable_autopilot:
        fields |= _standard(b)
    task = ContainerCluster(
        name=own.cloud_name,
        project=spec.project,
        location=own.location,
        pool_zones={p.cloud_name: sorted(p.node_locations) for p in spec.pools if p.node_locations},
        labels=own.cloud_labels,
        **fields,
    )
    b.add(task, own.at())
    b.output("cluster_name", own.cloud_name)


def _standard(b: Build[GkeSpec]) -> Fields:
    spec, own = b.spec, b.spec.cluster
    is_taken = any(pool.cloud_name == DEFAULT_POOL for pool in spec.pools)
    addon, is_enforced = own.addons_config.network_policy_config, own.network_policy.enabled
    return _nodes(b, own, own.node_version) | {
        "default_pool": None if is_taken else not spec.removes_default_pool,
        # GKE makes no cluster without a node, though an export can say 0.
        "initial_node_count": own.initial_node_count or 1,
        "max_pods_per_node": own.default_max_pods_per_node if own.is_vpc_native else None,
        "network_policy_addon": not addon.disabled if addon else is_enforced,
        "network_policy_provider": "CALICO" if is_enforced else None,
        "workload_pool": own.workload_pool,
    }


def node_pools(b: Build[GkeSpec]) -> None:
    for pool in b.spec.pools:
        fields = fields_from(b, "ContainerNodePool", pool) | _nodes(b, pool, pool.version)
        sizes = [pool.node_count, pool.initial_node_count, 1]
        if bounds := pool.autoscaling:
            sizes = [pool.initial_node_count, pool.node_count, bounds.min_node_count or 1]
        fields |= {
            "after": own_subnetworks(b.spec),
            "zones": pool.node_locations or None,
            "initial_node_count": next(size for size in sizes if size is not None),
            "node_count": None if bounds else pool.node_count,
            "autoscaling": bounds is not None,
            "max_pods_per_node": pool.max_pods_per_node if b.spec.cluster.is_vpc_native else None,
        }
        parent = ContainerCluster.ref_to(b.spec.cluster.cloud_name)
        b.add(ContainerNodePool(cluster=parent, name=pool.cloud_name, **fields), pool.at())


def _nodes(b: Build[GkeSpec], document: Model, version: str | None) -> Fields:
    fields = fields_from(b, "Nodes", document)
    return fields | {
        "node_version": version,
        "metadata": GKE_METADATA | fields["metadata"],
        "oauth_scopes": fields["oauth_scopes"] or None,
    }


def _network(b: Build[GkeSpec]) -> Fields:
    own = b.spec.cluster
    policy = own.ip_allocation_policy
    fields: Fields = {"vpc_native": own.is_vpc_native, "pod_cidr": own.pod_cidr}
    if not own.network_ref:
        default = Reference(external="default")
        default._positions = {(): own.at()}
        fields["network"] = referred_to(b, "network", default)
    ranges = {
        "pod_range": (policy.cluster_secondary_range_name, own.pod_cidr),
        "service_range": (policy.services_secondary_range_name, policy.services_ipv4_cidr_block),
    }
    for field, (name, cidr) in ranges.items():
        if name:
            fields[field] = secondary_range(b, name, cidr)
            # GKE and the provider take names or CIDRs. Beside a name, a CIDR is only checked.
            fields |= {"pod_cidr": None, "service_cidr": None}
    return fields


def _endpoints(own: Any, fields: Fields) -> Fields:
    if fields["ip_endpoints_enabled"] is False:
        # GKE refuses these for a control plane that has no IP address.
        return dict.fromkeys(("private_endpoint", "restricts_networks", "authorized_networks"))
    is_given = own.master_authorized_networks_config is not None
    return {
        # GKE allows a private endpoint only with authorized networks on.
        "restricts_networks": is_given or fields["private_endpoint"],
        "authorized_networks": fields["authorized_networks"] or (),
        # It is on by default, and GKE refuses that beside a private endpoint.
        **({"gcp_public_cidrs_access_enabled": False} if fields["private_endpoint"] else {}),
    }


def _security(own: Any, fields: Fields) -> Fields:
    group = fields["authenticator_groups_security_group"]
    # Both are older ways to write `evaluationMode`.
    switches = (
        own.binary_authorization and own.binary_authorization.enabled,
        own.enable_binary_authorization,
    )
    is_on = next((switch for switch in switches if switch is not None), None)
    mode = {True: "PROJECT_SINGLETON_POLICY_ENFORCE", False: "DISABLED", None: None}[is_on]
    return {
        "authenticator_groups_enabled": None if group is None else bool(group),
        "binary_authorization": fields["binary_authorization"] or mode,
    }


def _telemetry(own: Any, fields: Fields) -> Fields:
    """GKE refuses `loggingService` or `monitoringService` beside either of their successors."""
    if not (own.logging_config or own.monitoring_config):
        return {}
    result: Fields = {}
    for subject in ("logging", "monitoring"):
        result[f"{subject}_service"] = None
        if fields[f"{subject}_service"] == "none" and not fields[f"{subject}_enable_components"]:
            result[f"{subject}_enable_components"] = ()
    return result
