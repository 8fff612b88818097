"""The Kubernetes versions that the local GKE offers. They are made up, and shaped as GKE's are."""

import re

from boatyard.sandbox.google.core import Json
from boatyard.sandbox.google.errors import invalid

# Newest first. `gke.9` stands beside `gke.20` to catch whoever compares them as text.
VERSIONS = [
    "1.36.0-gke.100",
    "1.35.2-gke.300",
    "1.35.1-gke.100",
    "1.34.3-gke.20",
    "1.34.3-gke.9",
    "1.34.1-gke.100",
    "1.33.5-gke.1200",
    "1.32.9-gke.1000",
]
DEFAULT_VERSION = "1.34.1-gke.100"
IMAGE_TYPES = ["COS_CONTAINERD", "UBUNTU_CONTAINERD", "WINDOWS_LTSC_CONTAINERD"]


def server_config() -> Json:
    return {
        "defaultClusterVersion": DEFAULT_VERSION,
        "validMasterVersions": VERSIONS,
        "validNodeVersions": VERSIONS,
        "defaultImageType": IMAGE_TYPES[0],
        "validImageTypes": IMAGE_TYPES,
        "channels": [
            {"channel": channel, "defaultVersion": DEFAULT_VERSION, "validVersions": VERSIONS}
            for channel in ("EXTENDED", "RAPID", "REGULAR", "STABLE")
        ],
    }


def numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def master_version(wanted: str | None) -> str:
    if not wanted or wanted == "-":
        return DEFAULT_VERSION
    for version in VERSIONS:
        if wanted in ("latest", version) or version.startswith((f"{wanted}.", f"{wanted}-")):
            return version
    raise invalid(f'No valid versions with the prefix "{wanted}" found.')


def upgraded_master(current: str, wanted: str) -> str:
    version = master_version(wanted)
    if numbers(version) < numbers(current):
        raise invalid(f'Master cannot be downgraded from "{current}" to "{version}".')
    if numbers(version)[1] > numbers(current)[1] + 1:
        raise invalid(
            f'Master cannot be upgraded to "{version}": cannot upgrade the master more than a '
            "minor version at a time."
        )
    return version


def node_version(wanted: str | None, master: str) -> str:
    if not wanted or wanted in ("-", master):
        return master
    version = master_version(wanted)
    if numbers(version) > numbers(master):
        raise invalid(
            f'Node version "{version}" must not have a greater version than master version '
            f'"{master}".'
        )
    return version
