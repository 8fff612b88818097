"""Publishes the add-ons, for the control plane to apply."""

from boatyard.model.builder import Build
from boatyard.model.kubernetes.objects import publish_json
from boatyard.node import layout


def addons(b: Build) -> None:
    # The table imports both clouds' packages, and each of those lists this builder.
    from boatyard.model.aws import karpenter
    from boatyard.model.kubernetes.addons import objects

    pools, needs = karpenter.pools(b)
    found = [*objects(b.spec, b.graph.owner), *pools]
    publish_json(b, layout.ADDONS, found, b.spec.cluster.at(), needs)
