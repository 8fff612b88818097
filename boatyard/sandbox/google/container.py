"""GKE: clusters, node pools, and operations that run one at a time on a cluster.

Time passes with requests: an operation is done, and its change made, at the second request to GKE
after the one that began it. The controls take the cluster's `name`, and its `project` and
`location` where the name is not enough.

container/upgrade-master    {"name", "version", "nodes": false}: GKE's own upgrade, to any version.
container/reorder-networks  {"name"}: reverses the authorized networks.
container/start-operation   {"name", "requests": 3}: GKE is busy with it for so many requests.
container/resize-pool       {"name", "pool", "size"}: the autoscaler's doing, in nodes a zone.
"""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass

from boatyard.sandbox.google import container_clusters as clusters
from boatyard.sandbox.google import container_compute as compute
from boatyard.sandbox.google import container_pools as pools
from boatyard.sandbox.google import container_versions as versions
from boatyard.sandbox.google import errors
from boatyard.sandbox.google.core import Cloud, Json, Request, control, handles, now, service

_LOCATIONS = "container.projects.locations"
_CLUSTERS = f"{_LOCATIONS}.clusters"
_POOLS = f"{_CLUSTERS}.nodePools"
_ADDRESSING = ("name", "parent", "projectId", "zone", "clusterId", "nodePoolId", "etag")
_RPC_CODES = {400: 3, 403: 7, 404: 5, 409: 6, 412: 9, 429: 8, 503: 14}


@dataclass
class Running:
    operation: Json
    result: Json | None
    """The cluster once the operation is done."""
    error: errors.ApiError | None
    requests_left: int


@service("container")
class Gke:
    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self.clusters: dict[str, Json] = {}
        self.operations: dict[str, Json] = {}
        self.running: dict[str, Running] = {}

    def snapshot(self) -> Json:
        return {path: clusters.shown(cluster) for path, cluster in self.clusters.items()}

    def find(self, path: str) -> Json:
        if path not in self.clusters:
            raise errors.not_found(f"Not found: {path}.")
        return self.clusters[path]

    def idle(self, path: str) -> Json:
        """A copy to change, of a cluster that no operation holds."""
        if running := self.running.get(path):
            name = running.operation["name"]
            raise errors.failed_precondition(f"Cluster is running incompatible operation {name}.")
        return copy.deepcopy(self.find(path))

    def begin(
        self, path: str, kind: str, result: Json | None, error: errors.ApiError | None = None
    ) -> Json:
        cluster = self.clusters[path]
        name = f"operation-{self.cloud.new_id()}"
        operation = {
            "name": name,
            "operationType": kind,
            "status": "RUNNING",
            "zone": cluster["location"],
            "location": cluster["location"],
            "selfLink": f"{cluster['selfLink'].rpartition('/clusters/')[0]}/operations/{name}",
            "targetLink": cluster["selfLink"],
            "startTime": now(),
        }
        self.operations[f"{path.rpartition('/clusters/')[0]}/operations/{name}"] = operation
        self.running[path] = Running(operation, result, error, requests_left=2)
        passing = {"CREATE_CLUSTER": "PROVISIONING", "DELETE_CLUSTER": "STOPPING"}
        cluster["status"] = passing.get(kind, "RECONCILING")
        if result and not error:
            # GKE lists a pool from the moment that it is asked for.
            known = {pool["name"] for pool in cluster.get("nodePools", ())}
            for pool in result.get("nodePools", ()):
                if pool["name"] not in known:
                    cluster.setdefault("nodePools", []).append(pool | {"status": "PROVISIONING"})
        return operation

    def pass_time(self) -> None:
        for path, running in list(self.running.items()):
            running.requests_left -= 1
            if running.requests_left <= 0:
                self.finish(path)

    def finish(self, path: str) -> None:
        running, before = self.running.pop(path), self.clusters[path]
        running.operation |= {"status": "DONE", "endTime": now()}
        if error := running.error:
            status = {"code": _RPC_CODES.get(error.code, 13), "message": error.message}
            running.operation |= {"error": status, "statusMessage": error.message}
            if before["status"] == "PROVISIONING":
                before |= {"status": "ERROR", "statusMessage": error.message}
            else:
                before["status"] = "RUNNING"
        elif running.result is None:
            compute.release(self.cloud, self.clusters.pop(path))
        else:
            self.clusters[path] = running.result | {"status": "RUNNING"}
            compute.match_managers(self.cloud, self.clusters[path])


def _enter(request: Request) -> tuple[Gke, str]:
    """Return the service, and the path of the cluster or the location that is addressed."""
    gke = request.cloud.state(Gke)
    gke.pass_time()
    parts = (request.params.get("name") or request.params["parent"]).split("/")
    if not re.fullmatch(r"-|[a-z]+-[a-z]+\d+(-[a-z])?", parts[3]):
        raise errors.invalid(f'Location "{parts[3]}" does not exist.')
    return gke, "/".join(parts[:6])


def _within(location: str, found: dict[str, Json]) -> list[Json]:
    prefix = location.removesuffix("/-") + "/"
    return [item for path, item in found.items() if path.startswith(prefix)]


def _pool(request: Request, cluster: Json) -> Json:
    return pools.find_pool(cluster, request.params["name"].rpartition("/")[2])


@handles(f"{_LOCATIONS}.getServerConfig")
def get_server_config(request: Request) -> Json:
    _enter(request)
    return versions.server_config()


@handles(f"{_LOCATIONS}.operations.get")
def get_operation(request: Request) -> Json:
    gke, path = _enter(request)
    if path not in gke.operations:
        raise errors.not_found(f"Not found: {path}.")
    return gke.operations[path]


@handles(f"{_LOCATIONS}.operations.list")
def list_operations(request: Request) -> Json:
    gke, location = _enter(request)
    found = _within(location, gke.operations)
    return {"operations": found} if found else {}


@handles(f"{_CLUSTERS}.get")
def get_cluster(request: Request) -> Json:
    gke, path = _enter(request)
    return clusters.shown(gke.find(path))


@handles(f"{_CLUSTERS}.list")
def list_clusters(request: Request) -> Json:
    gke, location = _enter(request)
    found = [clusters.shown(cluster) for cluster in _within(location, gke.clusters)]
    return {"clusters": found} if found else {}


@handles(f"{_POOLS}.get")
def get_pool(request: Request) -> Json:
    return _pool(request, {"nodePools": list_pools(request).get("nodePools", [])})


@handles(f"{_POOLS}.list")
def list_pools(request: Request) -> Json:
    found = get_cluster(request).get("nodePools")
    return {"nodePools": found} if found else {}


@handles(f"{_CLUSTERS}.create")
def create_cluster(request: Request) -> Json:
    gke, parent = _enter(request)
    _, project, _, location = parent.split("/")
    given = clusters.pruned(request.body).get("cluster", {})
    cluster = clusters.new_cluster(given, project, location)
    path = f"{parent}/clusters/{cluster['name']}"
    if path in gke.clusters:
        raise errors.already_exists(f"Already exists: {path}.")
    cluster |= {"id": request.cloud.new_id(), "createTime": now()}
    compute.connect(request.cloud, cluster)
    clusters.add_first_pools(cluster, given)
    compute.reserve_ranges(request.cloud, cluster)
    gke.clusters[path] = cluster
    return gke.begin(path, "CREATE_CLUSTER", cluster, request.operation_error)


@handles(f"{_CLUSTERS}.delete")
def delete_cluster(request: Request) -> Json:
    gke, path = _enter(request)
    gke.idle(path)
    return gke.begin(path, "DELETE_CLUSTER", None, request.operation_error)


Change = Callable[[Request, Json, Json], None]


def _changes(method: str, kind: str = "UPDATE_CLUSTER") -> Callable[[Change], Change]:
    """Serve `method` by `change(request, cluster, body)`, which edits a copy of the cluster."""

    def register(change: Change) -> Change:
        @handles(method)
        def handle(request: Request) -> Json:
            gke, path = _enter(request)
            cluster = gke.idle(path)
            body = {k: v for k, v in clusters.pruned(request.body).items() if k not in _ADDRESSING}
            change(request, cluster, body)
            return gke.begin(path, kind, cluster, request.operation_error)

        return change

    return register


@_changes(f"{_CLUSTERS}.update")
def update_cluster(request: Request, cluster: Json, body: Json) -> None:
    clusters.update_cluster(cluster, body.get("update", {}))


@_changes(f"{_CLUSTERS}.updateMaster", "UPGRADE_MASTER")
@_changes(f"{_CLUSTERS}.setAddons")
@_changes(f"{_CLUSTERS}.setLocations")
@_changes(f"{_CLUSTERS}.setLogging")
@_changes(f"{_CLUSTERS}.setMonitoring")
def set_field(request: Request, cluster: Json, body: Json) -> None:
    """Each of these is an update under another name."""
    update = {f"desired{name[0].upper()}{name[1:]}": value for name, value in body.items()}
    clusters.update_cluster(cluster, update)


@_changes(f"{_CLUSTERS}.setResourceLabels", "SET_LABELS")
def set_labels(request: Request, cluster: Json, body: Json) -> None:
    if body.get("labelFingerprint") != cluster["labelFingerprint"]:
        raise errors.failed_precondition("Labels could not be set due to fingerprint mismatch.")
    clusters.set_labels(cluster, body.get("resourceLabels", {}))


@_changes(f"{_CLUSTERS}.setNetworkPolicy", "SET_NETWORK_POLICY")
def set_network_policy(request: Request, cluster: Json, body: Json) -> None:
    clusters.set_network_policy(cluster, body.get("networkPolicy", {}))


@_changes(f"{_CLUSTERS}.setLegacyAbac")
def set_legacy_abac(request: Request, cluster: Json, body: Json) -> None:
    cluster["legacyAbac"] = body


@_changes(f"{_CLUSTERS}.setMaintenancePolicy", "SET_MAINTENANCE_POLICY")
def set_maintenance_policy(request: Request, cluster: Json, body: Json) -> None:
    cluster["maintenancePolicy"] = body.get("maintenancePolicy", {})


@_changes(f"{_POOLS}.create", "CREATE_NODE_POOL")
def create_pool(request: Request, cluster: Json, body: Json) -> None:
    pools.add_pool(cluster, body.get("nodePool", {}))


@_changes(f"{_POOLS}.delete", "DELETE_NODE_POOL")
def delete_pool(request: Request, cluster: Json, body: Json) -> None:
    cluster["nodePools"].remove(_pool(request, cluster))


@_changes(f"{_POOLS}.update", "UPGRADE_NODES")
def update_pool(request: Request, cluster: Json, body: Json) -> None:
    pools.update_pool(cluster, _pool(request, cluster), body)


@_changes(f"{_POOLS}.setSize", "SET_NODE_POOL_SIZE")
def set_size(request: Request, cluster: Json, body: Json) -> None:
    pools.set_size(_pool(request, cluster), body.get("nodeCount", 0))


@_changes(f"{_POOLS}.setAutoscaling")
def set_autoscaling(request: Request, cluster: Json, body: Json) -> None:
    pools.set_autoscaling(_pool(request, cluster), body.get("autoscaling", {}))


@_changes(f"{_POOLS}.setManagement", "SET_NODE_POOL_MANAGEMENT")
def set_management(request: Request, cluster: Json, body: Json) -> None:
    pools.set_management(cluster, _pool(request, cluster), body.get("management", {}))


def _controlled(cloud: Cloud, body: Json) -> tuple[str, Json]:
    gke = cloud.state(Gke)
    project, location = body.get("project", "[^/]+"), body.get("location", "[^/]+")
    pattern = f"projects/{project}/locations/{location}/clusters/{body['name']}"
    paths = [path for path in gke.clusters if re.fullmatch(pattern, path)]
    if len(paths) != 1:
        raise errors.not_found(f"{len(paths)} clusters match {pattern}.")
    if paths[0] in gke.running:
        gke.finish(paths[0])
    return paths[0], gke.find(paths[0])


@control("container/upgrade-master")
def upgrade_master(cloud: Cloud, body: Json) -> None:
    _, cluster = _controlled(cloud, body)
    version = body["version"]
    version = version if "-gke." in version else versions.master_version(version)
    cluster["currentMasterVersion"] = version
    for pool in cluster["nodePools"] if body.get("nodes") else ():
        pool["version"] = version


@control("container/reorder-networks")
def reorder_networks(cloud: Cloud, body: Json) -> None:
    _, cluster = _controlled(cloud, body)
    cluster["_endpoints"]["authorizedNetworksConfig"]["cidrBlocks"].reverse()


@control("container/start-operation")
def start_operation(cloud: Cloud, body: Json) -> Json:
    gke = cloud.state(Gke)
    path, cluster = _controlled(cloud, body)
    operation = gke.begin(path, "REPAIR_CLUSTER", cluster)
    gke.running[path].requests_left = body.get("requests", 3) + 1
    return operation


@control("container/resize-pool")
def resize_pool(cloud: Cloud, body: Json) -> None:
    _, cluster = _controlled(cloud, body)
    pools.set_size(pools.find_pool(cluster, body["pool"]), body["size"])
    compute.match_managers(cloud, cluster)
