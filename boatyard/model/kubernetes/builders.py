"""The builders that every cluster made of instances has."""

from boatyard.model.builder import Builder
from boatyard.model.kubernetes import keys
from boatyard.model.kubernetes.addons.builder import addons
from boatyard.model.kubernetes.kubeadm import nodes

BUILDERS: list[Builder] = [
    addons,
    keys.keys,
    nodes.build_groups,
]
