"""kops' InstanceGroup and SSHCredential.

A default of "" or 0 that depends on other fields is filled in by `defaults`.
"""

from enum import StrEnum
from typing import Annotated

from pydantic import BeforeValidator, Field

from boatyard.spec import values as v
from boatyard.spec.base import Model


class Role(StrEnum):
    CONTROL_PLANE = "ControlPlane"
    NODE = "Node"


def role_names(*, ignorable: bool) -> BeforeValidator:
    return v.one_of(
        Role,
        also={"Master": Role.CONTROL_PLANE},
        unsupported=["Bastion", "APIServer"],
        ignorable=ignorable,
    )


class UserData(Model):
    name: Annotated[str, v.matching(r'[^\x00-\x1f"\\]+', "a file name")]
    type: Annotated[str, v.matching(r"text/[-\w.+]+", "a MIME type such as text/x-shellscript")]
    content: str


class InstanceMetadata(Model):
    http_tokens: Annotated[str, v.one_of(["required", "optional"])] = "required"
    http_put_response_hop_limit: Annotated[v.Positive, Field(le=64)] = 1


class InstanceGroup(Model):
    name: str = Field(default="", exclude=True)
    role: Annotated[Role, role_names(ignorable=False)]
    image: Annotated[str, v.matching(r"\S(.*\S)?", "an image's id, name or OWNER/NAME")] = ""
    machine_type: v.MachineType = "t3.medium"
    min_size: v.Count = 0
    max_size: v.Count = 0
    subnets: list[str] = Field(default_factory=list)
    associate_public_ip: bool = True
    additional_security_groups: list[v.SecurityGroupId] = Field(default_factory=list)
    additional_user_data: list[UserData] = Field(default_factory=list)
    cloud_labels: dict[v.TagKey, v.TagValue] = Field(default_factory=dict)
    node_labels: dict[v.LabelKey, v.LabelValue] = Field(default_factory=dict)
    taints: list[v.Taint] = Field(default_factory=list)
    root_volume_size: v.Positive = 0
    root_volume_type: v.VolumeType = "gp3"
    root_volume_iops: v.Positive | None = None  # None if the volume's type has no such setting
    root_volume_throughput: v.Positive | None = None  # likewise
    root_volume_encryption: bool = True
    instance_metadata: InstanceMetadata = Field(default_factory=InstanceMetadata)
    detailed_instance_monitoring: bool = False
    max_instance_lifetime: v.Lifetime = 0  # seconds; 0 is no limit
    manager: Annotated[str, v.one_of(["CloudGroup"], unsupported=["Karpenter"])] = "CloudGroup"


class SSHCredential(Model):
    public_key: v.PublicKey
