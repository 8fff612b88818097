"""The builders that every cluster made of instances has."""

from boatyard.model.builder import Builder
from boatyard.model.kubernetes import addons_builder, keys, kubeadm_nodes

BUILDERS: list[Builder] = [
    addons_builder.addons,
    keys.keys,
    kubeadm_nodes.build_groups,
]
