"""The objects of ingress-nginx.

Its ports are declared with or without `hostNetwork`, so two replicas never share a node, and any
beyond the number of nodes stay pending. A default backend answers unmatched requests with 404. The
controller's digest is from upstream's changelog for v1.15.1, and its arguments and RBAC were
compared with upstream's manifest for v1.11.2.
"""

from typing import Any

from ruamel.yaml import YAML

from boatyard.model.kubernetes.addons.common import Addon, if_enabled
from boatyard.spec.pins import fixed
from boatyard.spec.spec import Spec
from boatyard.templates import template


def objects(spec: Spec) -> list[dict[str, Any]]:
    """Return the objects of ingress-nginx, or none if it is not enabled."""
    settings = spec.cluster.ingress_nginx
    if not settings.enabled:
        return []
    text = template("ingress-nginx.yaml.j2").render(nginx=settings, pin=fixed)
    return list(YAML(typ="safe").load_all(text))


ADDON = Addon(
    name="ingress-nginx",
    settings=lambda spec: if_enabled(spec.cluster.ingress_nginx),
    service_account="ingress-nginx",
    objects=objects,
)
