"""Checks of a `ContainerCluster` and its `ContainerNodePool`s, together."""

import re
from collections.abc import Sequence

from boatyard.clouds.gke_fields import snake_case
from boatyard.spec import gke_references as references
from boatyard.spec.base import Faults
from boatyard.spec.checks.gke_networks import network_faults
from boatyard.spec.documents import ParsedDocument
from boatyard.spec.gke import (
    DELETION_POLICY,
    MANAGED_SERVICE_RANGE,
    GkeSpec,
    NetworkDocument,
    given_fields,
)
from boatyard.spec.kinds import PROJECT, REMOVE_DEFAULT_POOL
from boatyard.spec.kinds.gke_models import NAME, ContainerCluster, ContainerNodePool
from boatyard.spec.kinds.gke_table import Reference
from boatyard.spec.problems import Report


def check_gke(spec: GkeSpec, documents: Sequence[ParsedDocument], report: Report) -> None:
    documents = [one for one in documents if not isinstance(one.spec, NetworkDocument)]
    faults = [fault for document in documents for fault in _document_faults(document, spec)]
    faults += network_faults(spec)
    faults += [*_range_faults(spec.cluster), *_cluster_faults(spec), *_pool_faults(spec)]
    if spec.cluster.enable_autopilot:
        faults += _autopilot_faults(spec)
    for position, message in faults:
        report.error(position, message)
    for subject in ("logging", "monitoring"):
        _warn_of_service(spec.cluster, subject, report)
    for document in documents:
        if document.metadata.annotations.get(DELETION_POLICY, "").lower() == "abandon":
            report.unsupported(
                document.metadata.at("annotations", DELETION_POLICY),
                f"{DELETION_POLICY}: abandon is unsupported: boatyard deletes what it made",
            )


def _warn_of_service(cluster: ContainerCluster, subject: str, report: Report) -> None:
    service, config = f"{subject}_service", getattr(cluster, f"{subject}_config")
    is_on = cluster.given(service) and getattr(cluster, service) != "none"
    has_components = config and config.enable_components is not None
    if (cluster.logging_config or cluster.monitoring_config) and is_on and not has_components:
        report.warn(
            cluster.at(service),
            f"beside loggingConfig or monitoringConfig, {subject}Service cannot turn {subject} "
            f"back on; write {subject}Config.enableComponents instead",
        )


def _document_faults(document: ParsedDocument, spec: GkeSpec) -> Faults:
    resource, metadata = document.spec, document.metadata
    if not isinstance(resource, ContainerCluster | ContainerNodePool):
        reason = (
            "GKE's own controller makes its load balancers, so apply this with kubectl"
            if document.kind in ("Ingress", "Service")
            else "that is a kops document, and GKE runs its own machines, so leave it out"
        )
        yield metadata.at(), f"kind {document.kind} cannot stand beside a GKE cluster: {reason}"
        return
    if resource.cloud_name and not re.fullmatch(NAME, resource.cloud_name):
        yield (
            resource.at("resource_id") if resource.resource_id else metadata.at("name"),
            f"GKE refuses the name {resource.cloud_name!r}; use up to 40 lower-case letters, "
            "digits and hyphens, starting with a letter",
        )
    project = resource.annotations.get(PROJECT, spec.project)
    at_project = metadata.at("annotations", PROJECT)
    if resource is spec.cluster and not re.fullmatch(references.PROJECT_ID, project):
        yield at_project, f"the annotation {PROJECT} must give the project's id; set it"
    elif spec.project and project != spec.project:
        yield at_project, f"a pool is in its cluster's project; set this to {spec.project}"
    if resource.annotations.get(REMOVE_DEFAULT_POOL, "true").lower() not in ("true", "false"):
        yield metadata.at("annotations", REMOVE_DEFAULT_POOL), 'expected "true" or "false"'
    if resource is spec.cluster:
        for key, value in spec.cluster.cloud_labels.items():
            if not re.fullmatch(r"[a-z][-a-z0-9_]{0,62}=[-a-z0-9_]{0,63}", f"{key}={value}"):
                in_spec = key in spec.cluster.resource_labels
                yield (
                    resource.at("resource_labels", key) if in_spec else metadata.at("labels", key),
                    f"Google refuses the label {key}: {value}; use up to 63 lower-case letters, "
                    "digits, - and _ on each side",
                )
    for index, zone in enumerate(resource.node_locations):
        if spec.region and not zone.startswith(f"{spec.region}-"):
            yield resource.at("node_locations", index), f"choose a zone of {spec.region}"
    for row, owner in given_fields(resource):
        value = getattr(owner, row.attribute)
        if isinstance(value, Reference) and row.field != "clusterRef" and spec.region:
            yield from references.faults(row.type, value, spec)
        if row.has("single") and len(value or ()) > 1:
            yield owner.at(row.attribute), f"GKE takes one item in {row.field}; join them"
        if keyed := row.options.get("keyed"):
            names = [getattr(item, snake_case(keyed)) for item in value or ()]
            if len(set(names)) < len(names):
                yield owner.at(row.attribute), f"two items have the same {keyed}; rename one"


def _cluster_faults(spec: GkeSpec) -> Faults:
    cluster = spec.cluster
    private, networks = cluster.private_cluster_config, cluster.master_authorized_networks_config
    if private.master_ipv4_cidr_block and private.private_endpoint_subnetwork_ref:
        yield private.at(), "give masterIpv4CidrBlock or privateEndpointSubnetworkRef, not both"
    if private.enable_private_endpoint and networks and networks.gcp_public_cidrs_access_enabled:
        yield networks.at(), "a private endpoint needs gcpPublicCidrsAccessEnabled: false"
    if cluster.network_policy.enabled and cluster.datapath_provider == "ADVANCED_DATAPATH":
        yield cluster.at("network_policy"), "Dataplane V2 enforces policies itself; remove this"
    window = cluster.maintenance_policy
    if window and window.daily_maintenance_window and window.recurring_window:
        yield window.at(), "GKE takes a daily or a recurring window; remove one of them"
    if cluster.cluster_autoscaling.enabled and not cluster.enable_autopilot:
        limited = {one.resource_type for one in cluster.cluster_autoscaling.resource_limits or ()}
        if not limited >= {"cpu", "memory"}:
            yield cluster.at("cluster_autoscaling"), "add resourceLimits for cpu and for memory"
    addon = cluster.addons_config.network_policy_config
    if cluster.network_policy.enabled and addon and addon.disabled:
        yield addon.at("disabled"), "networkPolicy needs this add-on; set disabled: false"
    pool = cluster.workload_pool
    if pool and spec.project and ":" not in spec.project and pool != f"{spec.project}.svc.id.goog":
        yield (
            cluster.at("workload_identity_config", "workload_pool"),
            f"GKE takes only the project's own pool; set this to {spec.project}.svc.id.goog",
        )


def _autopilot_faults(spec: GkeSpec) -> Faults:
    cluster = spec.cluster
    for row, owner in given_fields(cluster):
        # Autopilot always has the project's own workload pool, so it does no harm to name that.
        if row.has("standard") and row.type != "block" and row.field != "workloadPool":
            yield owner.at(row.attribute), f"Autopilot decides {row.field}; remove it"
    if cluster.location != spec.region:
        yield cluster.at("location"), f"Autopilot is always regional; set {spec.region}"
    if not cluster.is_vpc_native:
        yield cluster.at("networking_mode"), "Autopilot is always VPC_NATIVE; remove this"
    for pool in spec.pools:
        yield (
            pool.at(),
            (
                "Autopilot makes its own node pools; leave this one out or, if boatyard 0.1 "
                "ignored enableAutopilot and built a Standard cluster, remove that line"
            ),
        )


def _range_faults(cluster: ContainerCluster) -> Faults:
    policy = cluster.ip_allocation_policy
    if cluster.cluster_ipv4_cidr not in (None, cluster.pod_cidr):
        yield (
            cluster.at("cluster_ipv4_cidr"),
            f"ipAllocationPolicy gives the pods {cluster.pod_cidr}; remove one of the two ranges",
        )
    if not cluster.is_vpc_native and cluster.given("ip_allocation_policy"):
        yield policy.at(), "networkingMode: ROUTES takes no ipAllocationPolicy; remove one of them"
    pods, services = policy.cluster_secondary_range_name, policy.services_secondary_range_name
    if (pods or services) and not cluster.subnetwork_ref:
        yield policy.at(), "a range's name means nothing without its subnetwork; add subnetworkRef"
    services_by_cidr = policy.services_ipv4_cidr_block not in (None, MANAGED_SERVICE_RANGE)
    if (pods and not services and services_by_cidr) or (services and not pods and cluster.pod_cidr):
        yield policy.at(), "one range has a name and the other only a CIDR; name both, or neither"


def _pool_faults(spec: GkeSpec) -> Faults:
    cluster, seen = spec.cluster, set()
    ours = f"projects/{spec.project}/locations/{cluster.location}/clusters/{cluster.cloud_name}"
    for pool in spec.pools:
        if pool.cloud_name in seen:
            yield pool.at("resource_id"), f"two pools are called {pool.cloud_name}; rename one"
        seen.add(pool.cloud_name)
        if pool.location and cluster.location and pool.location != cluster.location:
            yield pool.at("location"), f"a pool is where its cluster is; set {cluster.location}"
        is_placed = spec.project and cluster.location and re.fullmatch(NAME, cluster.cloud_name)
        if pool.sound("cluster_ref") and is_placed:
            named = pool.cluster_ref
            link = references.cluster_link(named, spec.project, cluster.location)
            if not (named.name == cluster.name if named.name else link == ours):
                yield named.at(), f"this is not the cluster beside it; write name: {cluster.name}"
        if (bounds := pool.autoscaling) and bounds.sound(*type(bounds).model_fields):
            per_zone = (bounds.min_node_count, bounds.max_node_count)
            total = (bounds.total_min_node_count, bounds.total_max_node_count)
            least, most = total if any(total) else per_zone
            if any(per_zone) and any(total):
                yield bounds.at(), "give bounds for each zone or for the total, not both"
            elif most < max(least, 1):
                yield bounds.at(), f"the most nodes is {most}; make it {max(least, 1)} or more"
