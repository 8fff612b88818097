"""The add-ons that a spec may turn on in either cloud.

With the autoscaler's `expander: priority`, the group with the highest `autoscalePriority` grows
first. external-dns writes in `dnsZone`, or without one below the cluster's name.
"""

import json
import re
from collections.abc import Iterator

from boatyard.model.aws import common as aws
from boatyard.model.gce import common as gce
from boatyard.model.kubernetes.addons import iam
from boatyard.model.kubernetes.addons.common import (
    REQUESTS,
    STOP_FIRST,
    Addon,
    Chart,
    Object,
    Values,
    config_map,
    for_kubernetes,
    host_network,
    if_enabled,
    on_control_plane,
)
from boatyard.spec.group_addons import is_karpenters
from boatyard.spec.kinds.group import InstanceGroup, Role
from boatyard.spec.pins import PINS
from boatyard.spec.spec import Spec

AUTOSCALER_IMAGES = PINS["cluster-autoscaler-image"].default
AUTOSCALER_FLAGS = """balance_similar_node_groups expander max_node_provision_time
    new_pod_scale_up_delay scale_down_delay_after_add scale_down_unneeded_time
    scale_down_unready_time scale_down_utilization_threshold skip_nodes_with_local_storage
    skip_nodes_with_system_pods aws_use_static_instance_list cordon_node_before_terminating
    emit_per_nodegroup_metrics skip_nodes_with_custom_controller_pods"""


def _scaled(spec: Spec) -> Iterator[tuple[InstanceGroup, str, int, int]]:
    """Yield each cloud group that may be resized, with its id, minimum and maximum."""
    for group in spec.groups:
        if group.role is not Role.NODE or not group.autoscale or is_karpenters(group):
            continue
        if spec.cloud == "aws":
            yield group, aws.group_name(spec, group), group.min_size, group.max_size
            continue
        zones = sorted(group.zones)
        for index, zone in enumerate(zones):
            sizes = group.min_size, group.max_size
            least, most = (len(range(index, size, len(zones))) for size in sizes)
            place = f"https://www.googleapis.com/compute/v1/projects/{spec.project}/zones/{zone}"
            name = gce.manager_name(spec, group, zone)
            yield group, f"{place}/instanceGroups/{name}", least, most


def _autoscaler(spec: Spec) -> Values:
    return {
        "cloudProvider": spec.cloud,
        "awsRegion": spec.region if spec.cloud == "aws" else None,
        "autoscalingGroups": [
            {"name": name, "minSize": least, "maxSize": most}
            for _, name, least, most in _scaled(spec)
            if most
        ],
        "fullnameOverride": "cluster-autoscaler",
        "rbac.serviceAccount.name": "cluster-autoscaler",
        "image.tag": for_kubernetes(spec, AUTOSCALER_IMAGES),
        "hostNetwork": True,
        "updateStrategy": STOP_FIRST,
        **on_control_plane(),
    }


def _priorities(spec: Spec) -> list[Object]:
    settings = spec.cluster.cluster_autoscaler
    if settings.expander != "priority" or not settings.create_priority_expander_config:
        return []
    patterns: dict[int, list[str]] = {}
    if custom := settings.custom_priority_expander_config:
        for priority, written in custom.items():
            patterns.setdefault(int(priority), []).extend(written)
    else:
        for group, name, _, _ in _scaled(spec):
            # On GCE the autoscaler spells the URL's start in its own way.
            whole = f"(^|/){re.escape(name.rpartition('/')[2])}$"
            patterns.setdefault(group.autoscale_priority, []).append(whole)
    # YAML, since the keys must be numbers.
    text = "".join(f"{key}: {json.dumps(each)}\n" for key, each in sorted(patterns.items()))
    return [config_map("cluster-autoscaler-priority-expander", {"priorities": text})]


def _cert_manager(spec: Spec) -> Values:
    settings = spec.cluster.cert_manager
    issuer, gates = settings.default_issuer, sorted(settings.feature_gates.items())
    return {
        "featureGates": ",".join(f"{name}={str(on).lower()}" for name, on in gates) or None,
        "podDnsPolicy": "None" if settings.nameservers else None,
        "podDnsConfig.nameservers": settings.nameservers or None,
        "crds.enabled": True,
        "ingressShim.defaultIssuerKind": issuer and "ClusterIssuer",
        # A hook that waits for the webhook, and so for a worker, would hold up the rest.
        "startupapicheck.enabled": False,
    }


def _external_dns(spec: Spec) -> Values:
    zone, on_aws = spec.cluster.dns_zone, spec.cloud == "aws"
    domain = iam.dns_domain(spec)
    flags = []
    if zone and "." not in zone:
        flags.append(f"--zone-id-filter={zone}")
    elif on_aws:
        flags.append("--aws-zone-match-parent")
    if not on_aws:
        flags.append(f"--google-project={spec.project}")
    if namespace := spec.cluster.external_dns.watch_namespace:
        flags.append(f"--namespace={namespace}")
    return {
        "provider.name": "aws" if on_aws else "google",
        "env": [{"name": "AWS_DEFAULT_REGION", "value": spec.region}] if on_aws else None,
        "sources": ["service", *(["ingress"] if spec.cluster.external_dns.watch_ingress else [])],
        "domainFilters": domain and [domain],
        "extraArgs": flags,
        # It changes and deletes only the records that its TXT records mark as this cluster's.
        "policy": "sync",
        "txtOwnerId": spec.name,
        "fullnameOverride": "external-dns",
        "serviceAccount.name": "external-dns",
        **on_control_plane(),
    }


METRICS_SERVER = Addon(
    name="metrics-server",
    settings=lambda spec: if_enabled(spec.cluster.metrics_server),
    chart=Chart("https://kubernetes-sigs.github.io/metrics-server", "metrics-server"),
    service_account="metrics-server",
    image="image",
    values=lambda _: {"args": ["--kubelet-insecure-tls"]},
)
AUTOSCALER = Addon(
    name="cluster-autoscaler",
    settings=lambda spec: if_enabled(spec.cluster.cluster_autoscaler),
    chart=Chart("https://kubernetes.github.io/autoscaler", "cluster-autoscaler"),
    service_account="cluster-autoscaler",
    fields={
        **{name: f"extraArgs.{name.replace('_', '-')}" for name in AUTOSCALER_FLAGS.split()},
        "ignore_daemon_sets_utilization": "extraArgs.ignore-daemonsets-utilization",
        "pod_annotations": "podAnnotations",
        **REQUESTS,
    },
    image="image",
    values=_autoscaler,
    objects=_priorities,
    aws=[iam.cluster_autoscaler],
)
CERT_MANAGER = Addon(
    name="cert-manager",
    settings=lambda spec: (
        spec.cluster.cert_manager.managed and if_enabled(spec.cluster.cert_manager)
    ),
    chart=Chart("https://charts.jetstack.io", "cert-manager"),
    service_account="cert-manager",
    fields={"default_issuer": "ingressShim.defaultIssuerName"},
    image="image",
    values=_cert_manager,
    aws=[iam.cert_manager],
)
EXTERNAL_DNS = Addon(
    name="external-dns",
    settings=lambda spec: (
        spec.cluster.external_dns.provider == "external-dns" and spec.cluster.external_dns
    ),
    chart=Chart("https://kubernetes-sigs.github.io/external-dns", "external-dns"),
    service_account="external-dns",
    fields={"priority_class_name": "priorityClassName"},
    values=_external_dns,
    objects=lambda _: [host_network("external-dns")],
    aws=[iam.external_dns],
)
