"""A disk for each member of each etcd cluster."""

from boatyard.model.builder import Build
from boatyard.model.gce import common
from boatyard.tasks.gce.disk import Disk


def etcd(b: Build) -> None:
    spec = b.spec
    for cluster in spec.cluster.etcd_clusters:
        for member in cluster.etcd_members:
            group = spec.group(member.instance_group)
            disk = Disk(
                name=common.volume_name(spec, cluster, member),
                project=spec.project,
                location=min(group.zones),
                size=member.volume_size,
                type=member.volume_type,
                labels={**common.labels(spec), **common.role_labels(group.role)},
            )
            b.add(disk, member.at())
