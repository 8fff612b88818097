"""The types of single values on Google Cloud."""

import re
from typing import Annotated

from pydantic import AfterValidator

from boatyard.spec import values as v
from boatyard.spec.problems import Unsupported

NAME = r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?"
REGION = r"[a-z]+-[a-z]+\d+"
# Old projects have their organization's domain in front.
_PROJECT = r"([-a-z0-9.]+:)?[a-z][-a-z0-9]{4,28}[a-z0-9]"
_LONGEST_LABEL = 63
_RESERVED_LABEL = re.compile(r"(boatyard|k8s-io|goog)[-_].*")
_DISK_TYPES = ["pd-standard", "pd-balanced", "pd-ssd", "hyperdisk-balanced"]


def region_of(location: str) -> str:
    return re.sub(r"-[a-z]$", "", location)


def has_gpus(machine_type: str) -> bool:
    """Whether the type comes with GPUs, as the A and G families do. `g1-small` is not of those."""
    return bool(re.match(r"[ag][2-9]x?-", machine_type))


def _label_value(text: str) -> str:
    if len(text) > _LONGEST_LABEL or not re.fullmatch(r"[-\w]*", text):
        raise ValueError(f"expected up to {_LONGEST_LABEL} lower-case letters, digits, - and _")
    if text != text.lower():
        raise Unsupported(f"Google's labels have no capitals, so write {text.lower()!r}")
    return text


def _label_key(text: str) -> str:
    if _RESERVED_LABEL.fullmatch(text):
        raise ValueError("this label is reserved for boatyard, Kubernetes or Google; use another")
    if not text[:1].isalpha():
        raise ValueError("expected a label key that starts with a lower-case letter")
    return _label_value(text)


def _cidr(text: str) -> str:
    if ":" in text or not 4 <= int(text.partition("/")[2]) <= 29:
        raise ValueError("expected an IPv4 range between /4 and /29, the sizes that Google allows")
    return text


def _access_cidr(text: str) -> str:
    if text.startswith("pl-"):
        raise Unsupported("prefix lists exist only on AWS")
    return v.cidr(text)


Project = Annotated[str, v.matching(_PROJECT, "a project's id, such as example-project")]
Region = Annotated[str, v.matching(REGION, "a region such as us-central1")]
Zone = Annotated[str, v.matching(rf"{REGION}-[a-z]", "a zone such as us-central1-a")]
LocalName = Annotated[
    str, v.matching(r"[a-z0-9][-a-z0-9.]*", "a name of lower-case letters, digits, '-' and '.'")
]
SharedName = Annotated[str, v.matching(rf"({_PROJECT}/)?{NAME}", "NAME or PROJECT/NAME")]
AccessCidr = Annotated[str, AfterValidator(_access_cidr)]
SubnetCidr = Annotated[v.Cidr, AfterValidator(_cidr)]
ManagedZone = v.HostName  # its DNS name, or its own name, which has no dot
ServiceAccount = Annotated[
    str,
    v.spelt("default"),
    v.matching(r"default|[-\w.]+@[-a-z0-9.]+", "a service account's email, or default"),
]
MachineType = Annotated[
    str, v.matching(r"[a-z][a-z0-9]*(-[a-z0-9]+)+", "one type, such as e2-medium")
]
AcceleratorType = Annotated[str, v.matching(NAME, "a GPU's name, such as nvidia-tesla-t4")]
Image = Annotated[
    str, v.matching(rf"{_PROJECT}/(family/)?{NAME}", "PROJECT/NAME or PROJECT/family/NAME")
]
DiskType = Annotated[str, v.one_of(_DISK_TYPES, unsupported=["pd-extreme", "hyperdisk-extreme"])]
Egress = Annotated[str, v.one_of(["External"])]
ProvisioningModel = Annotated[str, v.one_of(["STANDARD", "SPOT"])]
Encrypted = Annotated[bool, v.only(True)]
LabelKey = Annotated[str, AfterValidator(_label_key)]
LabelValue = Annotated[str, AfterValidator(_label_value)]
ConfigBase = Annotated[str, AfterValidator(lambda text: v.config_base(text, "gs"))]
