"""The table of add-ons, and the objects and IAM statements of those that a spec enables.

To add one, write an `Addon` in a module of this package and list it in `ADDONS`. Put its fields in
`boatyard/spec/kinds/addons.py`, its versions in `boatyard/spec/pins.py`, its chart's keys in
`tests/fixtures/chart-keys.yaml`, and its options in `tests/support/addons.py`.
"""

from collections.abc import Iterator
from typing import Any

from boatyard.model.aws.statements import Statement
from boatyard.model.gce.common import ingress_uid
from boatyard.model.kubernetes.addons import (
    authenticator,
    aws,
    cluster_dns,
    gce,
    identities,
    ingress_nginx,
    listed,
    machines,
    network,
    optional,
    problem_detector,
    proxied,
    routed,
)
from boatyard.model.kubernetes.addons.common import (
    SYSTEM,
    Addon,
    Chart,
    Object,
    Values,
    split_image,
)
from boatyard.node.addon_objects import RELEASE
from boatyard.spec.pins import pinned
from boatyard.spec.spec import Spec
from boatyard.tasks.owner import Owner
from boatyard.tasks.values import plain, spell

# In the order of applying. Nodes need the controllers and a network first, and webhooks come last.
ADDONS = (
    aws.CLOUD_CONTROLLER,
    gce.CLOUD_CONTROLLER,
    network.CILIUM,
    network.CALICO,
    network.FLANNEL,
    routed.AMAZON_VPC,
    routed.KINDNET,
    authenticator.ADDON,
    cluster_dns.COREDNS,
    cluster_dns.NODE_CACHE,
    machines.KARPENTER,
    machines.NVIDIA,
    machines.SNAPSHOTS,
    aws.DISKS,
    gce.DISKS,
    aws.TERMINATION_HANDLER,
    problem_detector.ADDON,
    optional.METRICS_SERVER,
    optional.AUTOSCALER,
    optional.EXTERNAL_DNS,
    optional.CERT_MANAGER,
    aws.LOAD_BALANCER_CONTROLLER,
    identities.POD_IDENTITY_WEBHOOK,
    ingress_nginx.ADDON,
)


def enabled(spec: Spec) -> list[Addon]:
    return [each for each in ADDONS if each.cloud in (None, spec.cloud) and each.settings(spec)]


def objects(spec: Spec, owner: Owner) -> list[Object]:
    # First, or the cloud controller would make up a UID.
    uid = [gce.uid_config_map(ingress_uid(spec, owner))] if spec.cloud == "gce" else []
    on = [addon.name for addon in enabled(spec) if addon.managed(addon.settings(spec))]
    listed.check_names(spec, on, [addon.name for addon in ADDONS])
    chosen = [each for addon in enabled(spec) for each in _objects_of(addon, spec)]
    # A copy, in which no two objects share a part.
    return list(plain([*uid, *chosen]))


def aws_statements(spec: Spec) -> list[Statement]:
    """Return the add-ons' statements for the control plane's role, merged to save bytes."""
    joined: dict[str, Statement] = {}
    roleless = (addon for addon in enabled(spec) if not identities.own_statements(addon, spec))
    for statement in (each for addon in roleless for need in addon.aws for each in need(spec)):
        same = joined.setdefault(spell({**statement, "Action": None}), statement)
        same["Action"] = sorted({*same["Action"], *statement["Action"]})
    return list(joined.values())


def replaces_kube_proxy(spec: Spec) -> bool:
    cilium = spec.cluster.networking.cilium
    return cilium is not None and cilium.enable_node_port


def _objects_of(addon: Addon, spec: Spec) -> Iterator[Object]:
    if addon.namespace != SYSTEM:
        yield {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": addon.namespace}}
    if addon.chart and addon.managed(addon.settings(spec)):
        yield _release(addon, addon.chart, spec)
    own = proxied.objects(addon, spec, identities.amended(addon, spec, addon.objects(spec)))
    yield from own if addon.chart else listed.changed(spec.cluster.built_in(addon.name), own)


def _release(addon: Addon, chart: Chart, spec: Spec) -> Object:
    settings = addon.settings(spec)
    passed = {path: getattr(settings, name) for name, path in addon.fields.items()}
    if addon.image and settings.image:
        repository, tag = split_image(settings.image)
        passed |= {f"{addon.image}.repository": repository, f"{addon.image}.tag": tag}
    values = identities.with_role(addon, spec, addon.values(spec) | passed)
    entry = spec.cluster.built_in(addon.name)
    named = listed.chart_version(entry, addon.version(settings)) or chart.version
    version = named or pinned(chart.name, spec.cluster.kubernetes_version)
    files = spec.cluster.assets.file_repository
    return {
        **RELEASE,
        "metadata": {"name": addon.name, "namespace": addon.namespace},
        "spec": {
            "repository": chart.repository,
            "chart": chart.name,
            "version": version,
            **({"url": f"{files}/charts/{chart.name}-{version}.tgz"} if files else {}),
            "values": listed.merged(
                _nested(proxied.values(addon, spec, values)), entry.values if entry else {}
            ),
        },
    }


def _nested(values: Values) -> dict[str, Any]:
    root: dict[str, Any] = {}
    for path, value in values.items():
        if value is not None:
            *parents, last = path.split(".")
            place = root
            for parent in parents:
                place = place.setdefault(parent, {})
            place[last] = value
    return root
