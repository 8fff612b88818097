"""kops' InstanceGroup and SSHCredential.

A default of "" or 0 that depends on other fields is filled in by `defaults`.
"""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from boatyard.spec import aws_values as a
from boatyard.spec import clouds as c
from boatyard.spec import gce_values as g
from boatyard.spec import values as v
from boatyard.spec.addons import GroupAddons
from boatyard.spec.base import Model
from boatyard.spec.clouds import AWS, GCE
from boatyard.spec.components import GroupComponents
from boatyard.spec.host import GroupHost
from boatyard.spec.identity import GroupIam
from boatyard.spec.rolling import GroupRolling
from boatyard.spec.scaling import GroupScaling


class Role(StrEnum):
    CONTROL_PLANE = "ControlPlane"
    NODE = "Node"
    BASTION = "Bastion"
    API_SERVER = "APIServer"


RoleName = Annotated[Role, v.one_of(Role, also={"Master": Role.CONTROL_PLANE})]


class UserData(Model):
    name: Annotated[str, v.matching(r'[^\x00-\x1f"\\]+', "a file name")]
    type: Annotated[str, v.matching(r"text/[-\w.+]+", "a MIME type such as text/x-shellscript")]
    content: str


class InstanceMetadata(Model):
    http_tokens: Annotated[str, v.one_of(["required", "optional"])] = "required"
    http_put_response_hop_limit: Annotated[v.Positive, Field(le=64)] = 1


class InstanceGroup(GroupAddons, GroupComponents, GroupHost, GroupRolling, GroupScaling):
    name: str = Field(default="", exclude=True)
    role: RoleName
    iam: Annotated[GroupIam, AWS] = Field(default_factory=GroupIam)
    image: c.Image = ""
    machine_type: c.MachineType = ""
    min_size: v.Count = 0
    max_size: v.Count = 0
    subnets: list[str] = Field(default_factory=list)
    zones: Annotated[list[g.Zone], GCE] = Field(default_factory=list)
    gcp_provisioning_model: Annotated[g.ProvisioningModel, GCE] = "STANDARD"
    associate_public_ip: bool = True
    additional_security_groups: Annotated[list[a.SecurityGroupId], AWS] = Field(
        default_factory=list
    )
    security_group_override: Annotated[a.SecurityGroupId | None, AWS] = None
    additional_user_data: list[UserData] = Field(default_factory=list)
    cloud_labels: c.CloudLabels = Field(default_factory=dict)
    node_labels: dict[v.LabelKey, v.LabelValue] = Field(default_factory=dict)
    taints: list[v.Taint] = Field(default_factory=list)
    root_volume_size: v.Positive = 0
    root_volume_type: c.VolumeType = ""
    root_volume_iops: Annotated[v.Positive | None, AWS] = None  # None if the type has none
    root_volume_throughput: Annotated[v.Positive | None, AWS] = None  # likewise
    root_volume_encryption: c.Encrypted = True
    instance_metadata: Annotated[InstanceMetadata, AWS] = Field(default_factory=InstanceMetadata)
    detailed_instance_monitoring: Annotated[bool, AWS] = False
    max_instance_lifetime: Annotated[a.Lifetime, AWS] = 0  # seconds; 0 is no limit
    manager: Annotated[
        str,
        c.ByCloud(
            Annotated[str, v.one_of(["CloudGroup", "Karpenter"])],
            Annotated[str, v.one_of(["CloudGroup"], unsupported=["Karpenter"])],
        ),
    ] = "CloudGroup"


class SSHCredential(Model):
    public_key: c.PublicKey
