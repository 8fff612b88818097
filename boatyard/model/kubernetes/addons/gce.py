"""The add-ons that only GCE has. Their projects publish no charts, so the manifests are ours.

A `defaultStorageClassName` that is none of our three classes is the user's to create.
"""

from typing import Any

from ruamel.yaml import YAML

from boatyard.model.gce import common
from boatyard.model.kubernetes.addons import alias_ranges
from boatyard.model.kubernetes.addons.common import (
    BARE_NODE_TAINTS,
    LOCAL_API,
    Addon,
    Object,
    config_map,
    controller_flags,
    if_enabled,
    replicas,
    storage_class,
)
from boatyard.spec.defaults import architecture
from boatyard.spec.kinds.group import Role
from boatyard.spec.pins import fixed, pinned
from boatyard.spec.spec import Spec
from boatyard.templates import template

CONTROLLER_IMAGE = "registry.k8s.io/cloud-provider-gcp/cloud-controller-manager"
DISK_TYPES = {"standard-csi": "pd-standard", "balanced-csi": "pd-balanced", "ssd-csi": "pd-ssd"}


def uid_config_map(uid: str) -> Object:
    """Return the ConfigMap that holds the ingress UID. It is written only if it is empty."""
    # Controllers put the UID into the names of what they make, so one in use must stay.
    annotations = {"boatyard.io/only-if-empty": "true"}
    return config_map("ingress-uid", {"uid": uid, "provider-uid": uid}, annotations=annotations)


def _manifest(name: str, **given: Any) -> list[Object]:
    return list(YAML(typ="safe").load_all(template(name).render(pin=fixed, **given)))


def _cloud_controller(spec: Spec) -> list[Object]:
    controller = spec.cluster.cloud_controller_manager
    subnet = spec.cluster.subnets[0]
    settings = {
        "project-id": spec.project,
        "network-project-id": common.network_project(spec),
        "network-name": common.network_name(spec),
        "subnetwork-name": common.subnet_name(spec, subnet),
        "node-tags": common.role_tag(spec, Role.NODE),
        "multizone": "true",
    }
    return _manifest(
        "gce-cloud-controller.yaml.j2",
        config="[global]\n" + "".join(f"{key} = {value}\n" for key, value in settings.items()),
        image=controller.image or f"{CONTROLLER_IMAGE}:{_controller_version(spec)}",
        cpu=controller.cpu_request or "100m",
        flags=[*controller_flags(spec), *alias_ranges.controller_flags(spec)],
        environment=LOCAL_API,
        taints=BARE_NODE_TAINTS,
    )


def _controller_version(spec: Spec) -> str:
    types = (group.machine_type for group in spec.groups if group.role is Role.CONTROL_PLANE)
    on_arm = "arm64" in map(architecture, types)
    name = "gce-cloud-controller-arm64-image" if on_arm else "gce-cloud-controller-image"
    return pinned(name, spec.cluster.kubernetes_version)


def _disks(spec: Spec) -> list[Object]:
    config = spec.cluster.cloud_config
    default = config.gcp_pd_csi_driver.default_storage_class_name
    classes = [
        storage_class(name, "pd.csi.storage.gke.io", {"type": disk}, name == default)
        for name, disk in DISK_TYPES.items()
        if config.manage_storage_classes
    ]
    labels = ",".join(f"{key}={value}" for key, value in sorted(common.labels(spec).items()))
    version = config.gcp_pd_csi_driver.version or fixed("gce-pd-csi-driver-image")
    own = _manifest("gce-pd-csi.yaml.j2", replicas=replicas(spec), labels=labels, version=version)
    return [*own, *classes]


CLOUD_CONTROLLER = Addon(
    name="gce-cloud-controller-manager",
    cloud="gce",
    settings=lambda spec: spec.cluster.cloud_controller_manager,
    service_account="cloud-controller-manager",
    objects=_cloud_controller,
)
DISKS = Addon(
    name="gce-pd-csi-driver",
    cloud="gce",
    settings=lambda spec: if_enabled(spec.cluster.cloud_config.gcp_pd_csi_driver),
    service_account="pd-csi-controller",
    objects=_disks,
)
