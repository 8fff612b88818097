"""Builds the association between the cluster's VPC and its private hosted zone.

Without `dnsZone`, the zone is the nearest private one above the API's name. A plan checks that a
shared VPC is associated with the zone, and Terraform's output does not.
"""

from boatyard.model.aws import api, common
from boatyard.model.builder import Build
from boatyard.spec.kinds.cluster import DnsType
from boatyard.spec.spec import Spec
from boatyard.tasks.aws.dns_association import DNSZoneAssociation


def private_dns(b: Build) -> None:
    spec, cluster = b.spec, b.spec.cluster
    if cluster.topology.dns.type is not DnsType.PRIVATE:
        return
    association = DNSZoneAssociation(
        zone=api.zone(b),
        vpc=common.vpc(spec),
        region=spec.region,
        # It changes how names resolve for everything in a VPC, so a shared one's is only checked.
        shared=bool(cluster.network_id),
        terraform_name=cluster.dns_zone or spec.name,
    )
    b.add(association, cluster.at("topology", "dns", "type"))


def ready_keys(spec: Spec) -> list[str]:
    """Return the keys of the tasks that an instance needs to resolve the API's name."""
    cluster = spec.cluster
    if cluster.topology.dns.type is not DnsType.PRIVATE or cluster.network_id:
        return []
    return [DNSZoneAssociation.key_for(cluster.dns_zone or cluster.master_public_name, spec.name)]
