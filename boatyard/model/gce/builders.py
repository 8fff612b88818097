"""The builders of a GCE cluster."""

from boatyard.model.builder import Builder
from boatyard.model.gce import api, etcd, firewall, iam, ingress, instances, network
from boatyard.model.kubernetes import builders

BUILDERS: list[Builder] = [
    network.network,
    firewall.firewall,
    iam.iam,
    api.api,
    etcd.etcd,
    instances.instances,
    ingress.ingress,
    *builders.BUILDERS,
]
