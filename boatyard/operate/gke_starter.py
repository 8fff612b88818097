"""The documents that `create cluster --cloud gke` writes from its flags."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from boatyard.errors import BoatyardError
from boatyard.spec.documents import COMPUTE_API, GKE_API
from boatyard.spec.kinds import PROJECT, REMOVE_DEFAULT_POOL

if TYPE_CHECKING:
    from boatyard.operate.starter.flags import ClusterFlags

Mapping = dict[str, Any]

MACHINE_TYPE = "e2-medium"

_CONTROL_PLANE = "Google runs the control plane, and spreads it over the region if --zones has two"
_DNS = "boatyard makes no DNS record for a GKE cluster"
_SSH = "GKE's nodes are reached with `gcloud compute ssh`"
NOT_FOR_GKE = {
    "control_plane_count": _CONTROL_PLANE,
    "control_plane_size": _CONTROL_PLANE,
    "control_plane_zones": _CONTROL_PLANE,
    "dns": _DNS,
    "dns_zone": _DNS,
    "ssh_public_key": _SSH,
    "ssh_access": _SSH,
    "image": "GKE supplies the image, which a pool's nodeConfig.imageType chooses",
    "config_base": "GKE's nodes read nothing from a bucket of boatyard's",
}


def documents(name: str, flags: ClusterFlags, region: str) -> Iterator[Mapping]:
    _check(flags)
    is_regional = len(flags.zones) > 1
    location = region if is_regional else flags.zones[0]
    network = flags.network_id or (flags.network_cidr and name)
    private = {
        "enablePrivateNodes": flags.topology == "private",
        "enablePrivateEndpoint": flags.api_loadbalancer_type == "internal",
    }
    sources = [{"cidrBlock": cidr} for cidr in flags.admin_access]
    cluster = {
        "location": location,
        "nodeLocations": is_regional and list(flags.zones),
        "minMasterVersion": flags.kubernetes_version,
        "resourceLabels": flags.cloud_labels,
        "networkRef": network and {"external" if flags.network_id else "name": network},
        "subnetworkRef": flags.network_cidr and {"name": name},
        "privateClusterConfig": _given(private),
        "masterAuthorizedNetworksConfig": sources and {"cidrBlocks": sources},
    }
    # Some changes to the default pool would replace the whole cluster.
    annotations = {PROJECT: flags.project, REMOVE_DEFAULT_POOL: "true"}
    yield _document("ContainerCluster", name, _given(cluster), annotations)
    pool = {
        "location": location,
        "clusterRef": {"name": name},
        "nodeCount": 1 if flags.node_count is None else flags.node_count // len(flags.zones),
        "nodeConfig": {"machineType": flags.node_size or MACHINE_TYPE},
    }
    yield _document("ContainerNodePool", "nodes", pool)
    if flags.network_cidr:
        if not flags.network_id:
            yield _document("ComputeNetwork", name, {"autoCreateSubnetworks": False})
        subnetwork = {
            "region": region,
            "networkRef": cluster["networkRef"],
            "ipCidrRange": flags.network_cidr,
            "privateIpGoogleAccess": True,
        }
        yield _document("ComputeSubnetwork", name, subnetwork)


def _check(flags: ClusterFlags) -> None:
    refusals = [
        f"--{field.replace('_', '-')} is not for gke: {reason}. Leave it out."
        for field, reason in NOT_FOR_GKE.items()
        if getattr(flags, field) and (field, flags.dns) != ("dns", "none")
    ]
    if not flags.project:
        refusals.append("--cloud gke needs --project. Give the project's id.")
    if (flags.node_count or 0) % (zones := len(flags.zones)):
        refusals.append(
            f"GKE runs as many nodes in each zone, so make --node-count a multiple of {zones}."
        )
    if flags.api_loadbalancer_type == "internal" and flags.topology != "private":
        refusals.append("On gke, --api-loadbalancer-type internal needs --topology private.")
    if refusals:
        raise BoatyardError("\n".join(refusals))


def _given(fields: Mapping) -> Mapping:
    return {key: value for key, value in fields.items() if value}


def _document(kind: str, name: str, spec: Mapping, annotations: Mapping | None = None) -> Mapping:
    return {
        "apiVersion": COMPUTE_API if kind.startswith("Compute") else GKE_API,
        "kind": kind,
        "metadata": _given({"name": name, "annotations": annotations}),
        "spec": spec,
    }
