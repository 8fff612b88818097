"""The builders of an AWS cluster."""

from boatyard.model.aws import (
    api,
    bastion,
    etcd,
    firewall,
    iam,
    instances,
    network,
    private_dns,
    service_accounts,
    termination,
)
from boatyard.model.builder import Builder
from boatyard.model.kubernetes import builders

BUILDERS: list[Builder] = [
    network.network,
    firewall.firewall,
    iam.iam,
    service_accounts.service_accounts,
    api.api,
    bastion.bastion,
    private_dns.private_dns,
    etcd.etcd,
    instances.instances,
    termination.termination,
    *builders.BUILDERS,
]
