"""Keeps the modules and names of earlier releases importable where they were.

Nothing in boatyard imports them by their old names. All names here are below `boatyard.`.
"""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from operator import attrgetter
from types import ModuleType
from typing import Any

MOVED = {
    # Whole modules.
    "cli.changes": "operate.stored_specs",
    "cli.completion": "cli.commands.completion",
    "cli.controller": "cli.commands.controller",
    "cli.create": "cli.commands.create",
    "cli.delete": "cli.commands.delete",
    "cli.diff": "cli.commands.diff",
    "cli.edit": "cli.commands.edit",
    "cli.execute": "cli.plan_options",
    "cli.explain": "cli.commands.explain",
    "cli.export": "cli.commands.export",
    "cli.get": "cli.commands.get",
    "cli.get_addons": "cli.commands.get_addons",
    "cli.get_bootstrap": "cli.commands.get_bootstrap",
    "cli.get_instances": "cli.commands.get_instances",
    "cli.get_permissions": "cli.commands.get_permissions",
    "cli.graph": "cli.commands.graph",
    "cli.graph_page": "cli.render.graph_page",
    "cli.graph_plan": "cli.render.graph_plan",
    "cli.help": "cli.commands.help",
    "cli.kubeconfig_file": "operate.kubeconfig_file",
    "cli.markdown": "cli.render.markdown",
    "cli.output": "cli.render.output",
    "cli.preview": "cli.render.preview",
    "cli.progress": "cli.render.progress",
    "cli.replace": "cli.commands.replace",
    "cli.rolling_update": "cli.commands.rolling_update",
    "cli.sandbox": "cli.commands.sandbox",
    "cli.schema": "cli.commands.schema",
    "cli.toolbox": "cli.commands.toolbox",
    "cli.unlock": "cli.commands.unlock",
    "cli.update": "cli.commands.update",
    "cli.validate": "cli.commands.validate",
    "cli.version": "cli.commands.version",
    "cli.watch": "cli.commands.watch",
    "cli.whereabouts": "cli.options",
    "clouds.aws_models": "clouds.aws",
    "cloudup.explain": "operate.explain",
    "cloudup.explain_origins": "operate.explain_origins",
    "cloudup.explain_search": "operate.explain_search",
    "cloudup.guards": "cloudup.review.guards",
    "cloudup.ingress_record": "state.ingress_record",
    "cloudup.kubeconfig": "operate.kubeconfig",
    "cloudup.outdated": "platforms.kubeadm.outdated",
    "cloudup.permissions": "platforms.permissions",
    "cloudup.platforms": "cloudup.platform",
    "cloudup.risks": "cloudup.review.risks",
    "cloudup.roll": "operate.roll",
    "cloudup.roll.groups": "platforms.kubeadm.groups",
    "cloudup.roll.journal": "state.roll_journal",
    "cloudup.roll.lock": "operate.roll.lock",
    "cloudup.roll.nodes": "operate.roll.nodes",
    "cloudup.roll.plan": "operate.roll.plan",
    "cloudup.roll.reasons": "platforms.kubeadm.reasons",
    "cloudup.roll.replace": "operate.roll.replace",
    "cloudup.roll.versions": "operate.roll.versions",
    "cloudup.validate": "operate.validate",
    "cloudup.watch": "watch",
    "cloudup.watch.controller": "watch.controller",
    "cloudup.watch.controller.crds": "watch.controller.crds",
    "cloudup.watch.controller.fleet": "watch.controller.fleet",
    "cloudup.watch.controller.leases": "watch.controller.leases",
    "cloudup.watch.controller.passes": "watch.controller.passes",
    "cloudup.watch.controller.resources": "watch.controller.resources",
    "cloudup.watch.files": "watch.files",
    "cloudup.watch.informer": "watch.informer",
    "cloudup.watch.live": "watch.live",
    "cloudup.watch.live.forms": "watch.live.forms",
    "cloudup.watch.live.ingresses": "watch.live.ingresses",
    "cloudup.watch.live.objects": "watch.live.objects",
    "cloudup.watch.loop": "watch.loop",
    "cloudup.watch.monitor": "watch.monitor",
    "cloudup.watch.reconcile": "watch.reconcile",
    "cloudup.watch.tracker": "watch.tracker",
    "cloudup.watch.unsettled": "watch.unsettled",
    "cloudup.watch.watcher": "watch.watcher",
    "spec.addons": "spec.kinds.addons",
    "spec.c_parser": "spec.yaml.parser",
    "spec.cluster": "spec.kinds.cluster",
    "spec.component_table": "spec.kinds.component_table",
    "spec.components": "spec.kinds.components",
    "spec.egress": "spec.kinds.egress",
    "spec.gke_models": "spec.kinds.gke_models",
    "spec.group": "spec.kinds.group",
    "spec.host": "spec.kinds.host",
    "spec.identity": "spec.kinds.identity",
    "spec.ingress": "spec.kinds.ingress",
    "spec.ingress_nginx": "spec.kinds.ingress_nginx",
    "spec.limits": "spec.yaml.limits",
    "spec.nodes": "spec.yaml.nodes",
    "spec.policies": "spec.kinds.policies",
    "spec.ranges": "spec.kinds.ranges",
    "spec.rolling": "spec.kinds.rolling",
    "spec.scaling": "spec.kinds.scaling",
    "spec.scheduler": "spec.kinds.scheduler",
    "spec.source": "spec.yaml.source",
    "spec.target": "spec.kinds.target",
    "tasks.keys": "tasks.bucket.keys",
    "tasks.objects": "tasks.bucket.objects",
    # Single names, as MODULE:NAME. The module is the one that the release had.
    "cli.create:KUBERNETES_VERSION": "operate.starter.choices:KUBERNETES_VERSION",
    "cli.create:MACHINE_TYPES": "cli.cluster_flags:MACHINE_TYPES",
    "cli.create:ROLES": "operate.starter.choices:ROLES",
    "cli.execute:MOST_BLOCKED_SHOWN": "cloudup.writing:MOST_BLOCKED_SHOWN",
    "cli.graph_plan:Plan": "cli.render.graph_plan:PlanFile",
    "cli.saved_plans:MOST_LINES_SHOWN": "cloudup.saved_plan:MOST_LINES_SHOWN",
    "cli.starter:ClusterFlags": "operate.starter.flags:ClusterFlags",
    "cli.starter:DEFAULT_GCE_SUBNET": "operate.starter.network:DEFAULT_GCE_SUBNET",
    "cli.starter:DEFAULT_NETWORK": "operate.starter.network:DEFAULT_NETWORK",
    "cli.starter:EVERYWHERE": "operate.starter.cluster:EVERYWHERE",
    "cli.starter:MOST_ZONES": "operate.starter.network:MOST_ZONES",
    "cli.starter:Mapping": "operate.starter.text:Mapping",
    "cli.starter:cluster_text": "operate.starter.cluster:cluster_text",
    "cli.starter:default_config_base": "operate.starter.cluster:default_config_base",
    "cli.starter:group_spec": "operate.starter.groups:group_spec",
    "cli.starter:group_text": "operate.starter.groups:group_text",
    "cli.starter:new_group_spec": "operate.starter.groups:new_group_spec",
    "cli.starter:stand_in_spec": "operate.starter.groups:stand_in_spec",
    "clouds.retry:Lane": "clouds.retry:CallLimiter",
    "cloudup.compile:compile_spec": "platforms:compile_spec",
    "cloudup.deletion:plan_deletion": "operate.plans:plan_deletion",
    "cloudup.difference:INGRESSES_UNSEEN": "operate.diff:INGRESSES_UNSEEN",
    "cloudup.difference:plan_between": "operate.diff:plan_between",
    "cloudup.guards:MOST_GROUPS_NAMED": "cloudup.review.guards:MOST_NAMED",
    "cloudup.inventory:Resource": "cloudup.inventory:Existing",
    "cloudup.plan:Roll": "cloudup.plan:OutdatedGroup",
    "cloudup.plan:Stay": "cloudup.plan:KeptResource",
    "cloudup.planner:Denials": "cloudup.listing:Denials",
    "cloudup.platforms:PLATFORMS": "platforms:PLATFORMS",
    "cloudup.risks:BECOMES_PUBLIC": "tasks.review:BECOMES_PUBLIC",
    "cloudup.roll.groups:Site": "platforms.kubeadm.groups:RunningCluster",
    "cloudup.roll.groups:find_site": "platforms.kubeadm.groups:find_running_cluster",
    "cloudup.roll.nodes:Nodes": "operate.roll.nodes:NodeClient",
    "cloudup.roll.reasons:OUR_PART": "platforms.kubeadm.boot_data:OUR_PART",
    "cloudup.roll.reasons:SETTINGS_PATH": "platforms.kubeadm.boot_data:SETTINGS_PATH",
    "cloudup.roll.replace:Roll": "operate.roll.replace:RollingUpdate",
    "cloudup.run:plan_difference": "operate.plans:plan_difference",
    "cloudup.run:plan_graph": "operate.plans:plan_graph",
    "cloudup.run:plan_keys": "operate.plans:plan_keys",
    "cloudup.run:plan_update": "operate.plans:plan_update",
    "cloudup.terraform.configuration:render": "operate.terraform:render",
    "cloudup.terraform:MAIN_FILE": "cloudup.terraform.configuration:MAIN_FILE",
    "cloudup.terraform:MANIFEST": "cloudup.terraform.manifest:MANIFEST",
    "cloudup.terraform:render": "operate.terraform:render",
    "cloudup.terraform:replace_render": "cloudup.terraform.manifest:replace_render",
    "cloudup.terraform:write_files": "cloudup.terraform.files:write_files",
    "node.cloud:connect": "node.providers:connect",
    "node.helm:VERSION": "node.downloads:HELM_VERSION",
    "node.packages:KUBERNETES": "node.downloads:KUBERNETES",
    "model.aws.firewall:LAST_PORT": "model.kubernetes.network_ports:LAST_PORT",
    "spec.addons:AmazonVpc": "spec.kinds.networking:AmazonVpc",
    "spec.addons:Calico": "spec.kinds.networking:Calico",
    "spec.addons:Cilium": "spec.kinds.networking:Cilium",
    "spec.addons:Flannel": "spec.kinds.networking:Flannel",
    "spec.addons:Kindnet": "spec.kinds.networking:Kindnet",
    "spec.addons:Masquerade": "spec.kinds.networking:Masquerade",
    "spec.addons:OwnPlugin": "spec.kinds.networking:OwnPlugin",
    "spec.addons:Variable": "spec.kinds.networking:Variable",
    "spec.documents:ALL_KINDS": "spec.all_kinds:ALL_KINDS",
    "spec.documents:Document": "spec.documents:ParsedDocument",
    "spec.documents:objects": "spec.objects:objects",
    "model.kubernetes.addons.gce:SERVICE_AGENT": "model.gce.iam:SERVICE_AGENT_ROLE",
    "spec.gke:region_of": "spec.gce_values:region_of",
    "spec.gke_models:Addon": "spec.kinds.gke_table:BLOCKS.NetworkPolicyConfig",
    "spec.gke_models:AddonsConfig": "spec.kinds.gke_table:BLOCKS.AddonsConfig",
    "spec.gke_models:Autoscaling": "spec.kinds.gke_table:BLOCKS.Autoscaling",
    "spec.gke_models:Channel": "spec.kinds.gke_table:BLOCKS.Channel",
    "spec.gke_models:CidrBlock": "spec.kinds.gke_table:BLOCKS.CidrBlocks",
    "spec.gke_models:ClientCertificateConfig": (
        "spec.kinds.gke_table:BLOCKS.ClientCertificateConfig"
    ),
    "spec.gke_models:ClusterAutoscaling": "spec.kinds.gke_table:BLOCKS.ClusterAutoscaling",
    "spec.gke_models:DiskSize": "spec.kinds.gke_table:DiskSize",
    "spec.gke_models:DiskType": "spec.kinds.gke_table:DiskType",
    "spec.gke_models:IpAllocationPolicy": "spec.kinds.gke_table:BLOCKS.IpAllocationPolicy",
    "spec.gke_models:LOGGING": "spec.kinds.gke_table:LOGGING",
    "spec.gke_models:Location": "spec.kinds.gke_table:Location",
    "spec.gke_models:LocationPolicy": "spec.kinds.gke_table:BLOCKS.LocationPolicy",
    "spec.gke_models:MONITORING": "spec.kinds.gke_table:MONITORING",
    "spec.gke_models:Management": "spec.kinds.gke_table:BLOCKS.Management",
    "spec.gke_models:MasterAuth": "spec.kinds.gke_table:BLOCKS.MasterAuth",
    "spec.gke_models:MasterAuthorizedNetworksConfig": (
        "spec.kinds.gke_table:BLOCKS.MasterAuthorizedNetworksConfig"
    ),
    "spec.gke_models:MasterRange": "spec.kinds.gke_table:MasterRange",
    "spec.gke_models:NetworkPolicy": "spec.kinds.gke_table:BLOCKS.NetworkPolicy",
    "spec.gke_models:NetworkingMode": "spec.kinds.gke_table:BLOCKS.NetworkingMode",
    "spec.gke_models:NodeConfig": "spec.kinds.gke_table:BLOCKS.NodeConfig",
    "spec.gke_models:PodsPerNode": "spec.kinds.gke_table:PodsPerNode",
    "spec.gke_models:PrivateClusterConfig": "spec.kinds.gke_table:BLOCKS.PrivateClusterConfig",
    "spec.gke_models:Profile": "spec.kinds.gke_table:BLOCKS.AutoscalingProfile",
    "spec.gke_models:REGION": "spec.kinds.gke_table:REGION",
    "spec.gke_models:Range": "spec.kinds.gke_table:Range",
    "spec.gke_models:Reference": "spec.kinds.gke_table:Reference",
    "spec.gke_models:ReleaseChannel": "spec.kinds.gke_table:BLOCKS.ReleaseChannel",
    "spec.gke_models:Scope": "spec.kinds.gke_table:Scope",
    "spec.gke_models:ShieldedInstanceConfig": "spec.kinds.gke_table:BLOCKS.ShieldedInstanceConfig",
    "spec.gke_models:Version": "spec.kinds.gke_table:Version",
    "spec.gke_models:WorkloadIdentityConfig": "spec.kinds.gke_table:BLOCKS.WorkloadIdentityConfig",
    "spec.gke_models:Zone": "spec.kinds.gke_table:Zone",
    "spec.gke_models:Resource": "spec.kinds.gke_models:ConfigConnectorObject",
    "spec.lenient:Whereabouts": "spec.lenient:ClusterLocation",
    "spec.lenient:read_whereabouts": "spec.lenient:read_location",
    "spec.nodes:Node": "spec.yaml.nodes:YamlNode",
    "spec.nodes:parse": "spec.objects:parse",
    "spec.source:plain": "spec.yaml.documents:plain",
    "spec.values:FORBIDDEN_CHARACTER": "spec.yaml.limits:FORBIDDEN_CHARACTER",
    "state.documents:BLOCK_HEADER": "spec.yaml.documents:BLOCK_HEADER",
    "tasks.compare:settled": "tasks.compare:with_accepted_values",
    "tasks.gke.base:Nodes": "tasks.gke.base:PoolSettings",
    "tasks.gke.base:UPPER": "tasks.gke.values:UPPER",
    "tasks.graph:Node": "tasks.graph:TaskNode",
    "tasks.left_behind:judged": "tasks.left_behind:found_with_evidence",
}

_MODULES = {old.partition(":")[0] for old in MOVED}


class _OldModule:
    """Loads the module if it still exists, and looks up the names that it lacks in the table."""

    def __init__(self, name: str, own: Any) -> None:
        self._name = name
        self._own = own

    def __getattr__(self, method: str) -> Any:
        return getattr(self._own, method)  # Such as `get_source`, for tracebacks.

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if self._own:
            self._own.exec_module(module)
        vars(module)["__getattr__"] = self._look_up

    def _look_up(self, name: str) -> Any:
        if new := MOVED.get(f"{self._name}:{name}"):
            module, _, new_name = new.partition(":")
            return attrgetter(new_name)(importlib.import_module(f"boatyard.{module}"))
        # `from PACKAGE import MODULE` must find the old module, with its old names.
        is_plain_name = not (name.startswith("__") or f"{self._name}.{name}" in _MODULES)
        if is_plain_name and (new := MOVED.get(self._name)):
            return getattr(importlib.import_module(f"boatyard.{new}"), name)
        raise AttributeError(f"module 'boatyard.{self._name}' has no attribute {name!r}")


class _Finder:
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, name = fullname.partition(".")
        if package != "boatyard" or name not in _MODULES:
            return None
        spec = PathFinder.find_spec(fullname, path)
        if spec is None or spec.loader is None:
            spec = ModuleSpec(fullname, None, is_package=True)
        # Its base class takes longer to import than all of this.
        spec.loader = _OldModule(name, spec.loader)  # type: ignore[assignment]
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())
