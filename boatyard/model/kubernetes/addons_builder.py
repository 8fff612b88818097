"""Publishes the add-ons, for the control plane to apply."""

from boatyard.model.builder import Build
from boatyard.model.kubernetes.objects import publish_json
from boatyard.node import layout


def addons(b: Build) -> None:
    # The table imports both clouds' packages, and each of those lists this builder.
    from boatyard.model.kubernetes.addons import objects

    publish_json(b, layout.ADDONS, objects(b.spec, b.graph.owner), b.spec.cluster.at())
