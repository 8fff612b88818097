"""One of a launch template's volumes, between a task's fields, the API and Terraform."""

from dataclasses import dataclass
from typing import Self

from boatyard.clouds.aws import Json
from boatyard.tasks.aws.base import given
from boatyard.tasks.terraform import Block


@dataclass(frozen=True, kw_only=True)
class Disk:
    """An EBS volume that is made with the instance. 0 and "" are settings that it lacks."""

    device: str
    size: int
    type: str
    iops: int
    throughput: int
    encrypted: bool
    key: str
    deleted_on_termination: bool

    @classmethod
    def read(cls, device: str, ebs: Json) -> Self:
        return cls(
            device=device,
            size=ebs.get("VolumeSize", 0),
            type=ebs.get("VolumeType", ""),
            iops=ebs.get("Iops", 0),
            throughput=ebs.get("Throughput", 0),
            encrypted=ebs.get("Encrypted", False),
            key=ebs.get("KmsKeyId", ""),
            deleted_on_termination=ebs.get("DeleteOnTermination", False),
        )

    def mapping(self) -> Json:
        ebs = given(
            VolumeSize=self.size,
            VolumeType=self.type,
            Iops=self.iops or None,
            Throughput=self.throughput or None,
            Encrypted=self.encrypted,
            KmsKeyId=self.key or None,
            DeleteOnTermination=self.deleted_on_termination,
        )
        return {"DeviceName": self.device, "Ebs": ebs}

    def block(self) -> Block:
        ebs = Block(
            volume_size=self.size,
            volume_type=self.type,
            iops=self.iops or None,
            throughput=self.throughput or None,
            encrypted=self.encrypted,
            kms_key_id=self.key or None,
            delete_on_termination=self.deleted_on_termination,
        )
        return Block(device_name=self.device, ebs=ebs)
