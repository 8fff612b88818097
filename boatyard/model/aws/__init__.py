"""The builders of an AWS cluster."""

from boatyard.model.aws import api, etcd, firewall, iam, instances, network, termination
from boatyard.model.builder import Builder

BUILDERS: list[Builder] = [
    network.network,
    firewall.firewall,
    iam.iam,
    api.api,
    etcd.etcd,
    instances.instances,
    termination.termination,
]
