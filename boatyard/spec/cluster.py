"""kops' Cluster.

A default of "" that depends on other fields is filled in by `defaults`.
"""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from boatyard.spec import aws_values as a
from boatyard.spec import clouds as c
from boatyard.spec import gce_values as g
from boatyard.spec import values as v
from boatyard.spec.addons import CloudConfigAddons, ClusterAddons
from boatyard.spec.base import Model
from boatyard.spec.clouds import AWS, GCE, OnlyOn
from boatyard.spec.components import ClusterComponents, EtcdComponents
from boatyard.spec.egress import SubnetEgress
from boatyard.spec.group import RoleName
from boatyard.spec.host import ClusterHost
from boatyard.spec.identity import ClusterIdentity, IamRoles, PolicyArn
from boatyard.spec.ingress_nginx import ClusterIngressNginx
from boatyard.spec.policies import Statements
from boatyard.spec.ranges import ClusterRanges, SubnetRanges
from boatyard.spec.rolling import ClusterRolling
from boatyard.spec.scaling import ClusterScaling
from boatyard.spec.target import ClusterTarget

# A load balancer that ends TLS on 443 passes this port through untouched.
CLIENT_CERTIFICATE_PORT = 8443

_OTHER_CLOUDS = ["azure", "digitalocean", "hetzner", "linode", "openstack", "scaleway"]


class SubnetType(StrEnum):
    PUBLIC = "Public"
    PRIVATE = "Private"
    UTILITY = "Utility"
    DUAL_STACK = "DualStack"


PRIVATE_TYPES = (SubnetType.PRIVATE, SubnetType.DUAL_STACK)


class DnsType(StrEnum):
    PUBLIC = "Public"
    PRIVATE = "Private"
    NONE = "None"


class LoadBalancerType(StrEnum):
    PUBLIC = "Public"
    INTERNAL = "Internal"


class Empty(Model):
    """A choice that is made by being present, as in `rbac: {}`."""


class Subnet(SubnetEgress, SubnetRanges):
    name: c.LocalName
    zone: Annotated[a.Zone, AWS] = ""  # stays empty only for a shared subnet
    region: Annotated[g.Region, OnlyOn("gce", required=True)] = ""  # on AWS, the zone's
    type: Annotated[SubnetType, v.one_of(SubnetType)]
    cidr: c.SubnetCidr | None = None  # stays None for a shared or an IPv6-only subnet
    id: c.SubnetId | None = None

    @property
    def is_private(self) -> bool:
        return self.type in PRIVATE_TYPES

    @property
    def is_ipv6_only(self) -> bool:
        return self.type is SubnetType.PRIVATE and bool(self.ipv6_cidr) and not self.cidr


class Dns(Model):
    type: Annotated[DnsType, v.one_of(DnsType)] = DnsType.PUBLIC


class BastionLoadBalancer(Model):
    type: Annotated[LoadBalancerType, v.one_of(LoadBalancerType)] = LoadBalancerType.PUBLIC
    additional_security_groups: list[a.SecurityGroupId] = Field(default_factory=list)


class Bastion(Model):
    bastion_public_name: v.HostName | None = None
    load_balancer: BastionLoadBalancer = Field(default_factory=BastionLoadBalancer)


class Topology(Model):
    bastion: Annotated[Bastion, AWS] = Field(default_factory=Bastion)
    dns: Dns = Field(default_factory=Dns)


class LoadBalancerSubnet(Model):
    name: str
    allocation_id: Annotated[a.AllocationId | None, AWS] = None
    private_ipv4_address: Annotated[v.IPv4Address | None, AWS] = Field(
        default=None, alias="privateIPv4Address"
    )


class AccessLog(Model):
    bucket: a.LogBucket
    bucket_prefix: a.LogPrefix = ""


class LoadBalancer(Model):
    type: Annotated[LoadBalancerType, v.one_of(LoadBalancerType)] = LoadBalancerType.PUBLIC
    class_: Annotated[str, v.one_of(["Network"], unsupported=["Classic"], ignorable=True), AWS] = (
        Field(default="Network", alias="class")
    )
    additional_security_groups: Annotated[list[a.SecurityGroupId], AWS] = Field(
        default_factory=list
    )
    cross_zone_load_balancing: Annotated[bool, AWS] = False
    subnets: list[LoadBalancerSubnet] = Field(default_factory=list)
    use_for_internal_api: bool = False
    ssl_certificate: Annotated[a.CertificateArn | None, AWS] = None
    ssl_policy: Annotated[v.Word | None, AWS] = None
    access_log: Annotated[AccessLog | None, AWS] = None
    security_group_override: Annotated[a.SecurityGroupId | None, AWS] = None


class Api(Model):
    """How the API is reached. After loading, exactly one of the two is set."""

    dns: Empty | None = None
    load_balancer: LoadBalancer | None = None


class EtcdMember(Model):
    name: c.LocalName
    instance_group: str
    volume_size: v.Positive = 20
    volume_type: c.VolumeType = ""
    volume_iops: Annotated[v.Positive | None, AWS] = None  # None if the type has none
    volume_throughput: Annotated[v.Positive | None, AWS] = None  # likewise
    encrypted_volume: c.Encrypted = True
    kms_key_id: Annotated[v.Word | None, AWS] = None


class EtcdCluster(EtcdComponents):
    name: c.LocalName
    etcd_members: list[EtcdMember]


class Iam(IamRoles):
    allow_container_registry: Annotated[bool, AWS] = False
    legacy: Annotated[bool, v.only(False)] = False


class Authorization(Model):
    rbac: Empty | None = None


class CloudConfig(CloudConfigAddons):
    gce_service_account: Annotated[g.ServiceAccount | None, GCE] = None


class Cluster(
    ClusterAddons,
    ClusterComponents,
    ClusterHost,
    ClusterIdentity,
    ClusterIngressNginx,
    ClusterRanges,
    ClusterRolling,
    ClusterScaling,
    ClusterTarget,
):
    cloud_provider: Annotated[str, v.one_of(c.BUCKET_SCHEMES, unsupported=_OTHER_CLOUDS)]
    kubernetes_version: v.KubernetesVersion  # MAJOR.MINOR.PATCH[-rc.N], with no "v"
    project: Annotated[g.Project, OnlyOn("gce", required=True)] = ""
    cloud_config: CloudConfig = Field(default_factory=CloudConfig)
    config_base: c.ConfigBase = ""
    network_cidr: Annotated[a.NetworkCidr, AWS] = Field(
        default="172.20.0.0/16", alias="networkCIDR"
    )
    network_id: c.NetworkId | None = Field(default=None, alias="networkID")
    non_masquerade_cidr: v.Cidr = Field(default="100.64.0.0/10", alias="nonMasqueradeCIDR")
    subnets: list[Subnet]
    disable_subnet_tags: Annotated[bool, AWS] = Field(default=False, alias="DisableSubnetTags")
    topology: Topology = Field(default_factory=Topology)
    dns_zone: c.DnsZone | None = None  # a name with no final dot, or an id
    master_public_name: v.HostName = ""
    api: Api = Field(default_factory=Api)
    kubernetes_api_access: list[c.AccessCidr] = Field(default_factory=list)
    ssh_access: list[c.AccessCidr] = Field(default_factory=list)
    node_port_access: list[c.AccessCidr] = Field(default_factory=list)
    ssh_key_name: Annotated[str | None, AWS] = None  # an existing key pair; "" asks for none
    etcd_clusters: list[EtcdCluster]
    cloud_labels: c.CloudLabels = Field(default_factory=dict)
    additional_policies: Annotated[dict[RoleName, Statements], AWS] = Field(default_factory=dict)
    external_policies: Annotated[dict[RoleName, list[PolicyArn]], AWS] = Field(default_factory=dict)
    iam: Iam = Field(default_factory=Iam)
    deletion_protection: bool = False  # boatyard's own
    channel: Annotated[str, v.only("stable")] = "stable"
    authorization: Authorization = Field(default_factory=Authorization)

    @property
    def is_ipv6(self) -> bool:
        """Whether pods and services have IPv6 addresses, and no others."""
        return ":" in self.non_masquerade_cidr
