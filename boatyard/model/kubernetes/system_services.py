"""The packages, files and units for `ntp` and `updatePolicy`. Without them, the image decides.

`ntp: {}` means `managed: true`. A bastion keeps its image's settings.
"""

from boatyard.spec.kinds.group import InstanceGroup
from boatyard.spec.kinds.host import FileAsset, Hook
from boatyard.spec.spec import Spec

CHRONY = "/etc/chrony/conf.d/boatyard.conf"
# apt takes the last value, and an image has its own in 20auto-upgrades.
UPDATES = "/etc/apt/apt.conf.d/99boatyard-updates"
# These need no way out of the network.
_TIME_SERVERS = {"aws": "169.254.169.123", "gce": "metadata.google.internal"}
_IPV6_TIME_SERVER = "fd00:ec2::123"
# An image's own chrony has started before the file is there.
_RESTART_CHRONY = Hook(
    name="boatyard-ntp",
    manifest="Type=oneshot\nExecStart=/usr/bin/systemctl --no-block restart chrony.service",
)


def packages(spec: Spec, group: InstanceGroup) -> list[str]:
    return [
        *(["chrony"] if _keeps_time(spec) else []),
        *(["unattended-upgrades"] if _update_policy(spec, group) == "automatic" else []),
    ]


def on_host(spec: Spec, group: InstanceGroup) -> tuple[list[FileAsset], list[Hook]]:
    files = {}
    if _keeps_time(spec):
        server = _IPV6_TIME_SERVER if spec.cluster.is_ipv6 else _TIME_SERVERS[spec.cloud]
        # By default chrony waits for any NTS servers of the image, which may be out of reach.
        files[CHRONY] = f"server {server} prefer iburst\nauthselectmode ignore\n"
    if policy := _update_policy(spec, group):
        days = 1 if policy == "automatic" else 0
        jobs = ("Update-Package-Lists", "Unattended-Upgrade")
        files[UPDATES] = "".join(f'APT::Periodic::{job} "{days}";\n' for job in jobs)
    assets = [FileAsset(path=path, content=text, mode="0644") for path, text in files.items()]
    return assets, [_RESTART_CHRONY] if _keeps_time(spec) else []


def _keeps_time(spec: Spec) -> bool:
    return spec.cluster.ntp is not None and spec.cluster.ntp.managed


def _update_policy(spec: Spec, group: InstanceGroup) -> str | None:
    return group.update_policy or spec.cluster.update_policy
