"""kops' Cluster.

A default of "" that depends on other fields is filled in by `defaults`.
"""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from boatyard.spec import values as v
from boatyard.spec.base import Model
from boatyard.spec.group import Role, role_names

_OTHER_CLOUDS = ["gce", "azure", "digitalocean", "hetzner", "linode", "openstack", "scaleway"]


class SubnetType(StrEnum):
    PUBLIC = "Public"
    PRIVATE = "Private"
    UTILITY = "Utility"


class DnsType(StrEnum):
    PUBLIC = "Public"
    NONE = "None"


class LoadBalancerType(StrEnum):
    PUBLIC = "Public"
    INTERNAL = "Internal"


class Empty(Model):
    """A choice that is made by being present, as in `rbac: {}`."""


class Subnet(Model):
    name: v.LocalName
    zone: v.Zone
    type: Annotated[SubnetType, v.one_of(SubnetType, unsupported=["DualStack"])]
    cidr: v.NetworkCidr | None = None  # stays None only for a shared subnet
    id: v.SubnetId | None = None


class Dns(Model):
    type: Annotated[DnsType, v.one_of(DnsType, unsupported=["Private"])] = DnsType.PUBLIC


class Topology(Model):
    dns: Dns = Field(default_factory=Dns)


class LoadBalancer(Model):
    type: Annotated[LoadBalancerType, v.one_of(LoadBalancerType)] = LoadBalancerType.PUBLIC
    class_: Annotated[str, v.one_of(["Network"], unsupported=["Classic"], ignorable=True)] = Field(
        default="Network", alias="class"
    )
    additional_security_groups: list[v.SecurityGroupId] = Field(default_factory=list)
    cross_zone_load_balancing: bool = False


class Api(Model):
    """How the API is reached. After loading, exactly one of the two is set."""

    dns: Empty | None = None
    load_balancer: LoadBalancer | None = None


class EtcdMember(Model):
    name: v.LocalName
    instance_group: str
    volume_size: v.Positive = 20
    volume_type: v.VolumeType = "gp3"
    volume_iops: v.Positive | None = None  # None if the volume's type has no such setting
    volume_throughput: v.Positive | None = None  # likewise
    encrypted_volume: bool = True
    kms_key_id: v.Word | None = None


class EtcdCluster(Model):
    name: v.LocalName
    etcd_members: list[EtcdMember]


class Iam(Model):
    allow_container_registry: bool = False
    legacy: Annotated[bool, v.only(False)] = False


class NodeTerminationHandler(Model):
    enabled: bool = True
    enable_sqs_termination_draining: bool = Field(
        default=True, alias="enableSQSTerminationDraining"
    )
    managed_asg_tag: v.ManagedTagKey = Field(
        default="aws-node-termination-handler/managed", alias="managedASGTag"
    )
    enable_rebalance_draining: bool = False


class Authorization(Model):
    rbac: Empty | None = None


class Networking(Model):
    cni: Empty | None = None


class Kubelet(Model):
    anonymous_auth: Annotated[bool, v.only(False)] = False


class Cluster(Model):
    cloud_provider: Annotated[str, v.one_of(["aws"], unsupported=_OTHER_CLOUDS)]
    kubernetes_version: v.KubernetesVersion  # MAJOR.MINOR.PATCH[-rc.N], with no "v"
    config_base: v.ConfigBase = ""
    network_cidr: v.NetworkCidr = Field(default="172.20.0.0/16", alias="networkCIDR")
    network_id: v.VpcId | None = Field(default=None, alias="networkID")
    non_masquerade_cidr: v.PodCidr = Field(default="100.64.0.0/10", alias="nonMasqueradeCIDR")
    subnets: list[Subnet]
    disable_subnet_tags: bool = Field(default=False, alias="DisableSubnetTags")
    topology: Topology = Field(default_factory=Topology)
    dns_zone: v.HostedZone | None = None  # a name with no final dot, or an id
    master_public_name: v.HostName = ""
    api: Api = Field(default_factory=Api)
    kubernetes_api_access: list[v.AccessCidr] = Field(default_factory=list)
    ssh_access: list[v.AccessCidr] = Field(default_factory=list)
    node_port_access: list[v.AccessCidr] = Field(default_factory=list)
    ssh_key_name: str | None = None  # an existing key pair; "" asks for none
    etcd_clusters: list[EtcdCluster]
    cloud_labels: dict[v.TagKey, v.TagValue] = Field(default_factory=dict)
    additional_policies: dict[Annotated[Role, role_names(ignorable=True)], v.Statements] = Field(
        default_factory=dict
    )
    iam: Iam = Field(default_factory=Iam)
    node_termination_handler: NodeTerminationHandler = Field(default_factory=NodeTerminationHandler)
    channel: Annotated[str, v.only("stable")] = "stable"
    authorization: Authorization = Field(default_factory=Authorization)
    networking: Networking = Field(default_factory=Networking)
    kubelet: Kubelet = Field(default_factory=Kubelet)
