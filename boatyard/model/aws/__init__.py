"""The builders of an AWS cluster."""

from boatyard.model.aws import api, etcd, firewall, iam, instances, network, termination
from boatyard.model.builder import Builder
from boatyard.model.kubernetes import builders

BUILDERS: list[Builder] = [
    network.network,
    firewall.firewall,
    iam.iam,
    api.api,
    etcd.etcd,
    instances.instances,
    termination.termination,
    *builders.BUILDERS,
]
