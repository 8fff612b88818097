"""The types of single values on AWS."""

import ipaddress
import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from boatyard.spec import values as v

_RESERVED_TAG = re.compile(
    r"boatyard\.io/.*|KubernetesCluster|kubernetes\.io/cluster/.*|aws:.*", re.I
)


def _network_cidr(text: str) -> str:
    network = ipaddress.ip_network(v.cidr(text))
    if network.version != 4 or not 16 <= network.prefixlen <= 28:
        raise ValueError("expected an IPv4 range between /16 and /28, the sizes that AWS allows")
    return str(network)


def _cidr_or_prefix_list(text: str) -> str:
    return text if re.fullmatch(r"pl-\w+", text, re.ASCII) else v.cidr(text)


def _instance_lifetime(value: str | int) -> int:
    text = f"{value}s" if isinstance(value, int) or value == "0" else value
    if not re.fullmatch(f"(?:{v.DURATION_PART})+", text):
        raise ValueError("expected a duration such as 48h or 24h30m (hours are the largest unit)")
    seconds = v.seconds(text)
    if seconds and not 86400 <= seconds <= 365 * 86400:
        raise ValueError("expected 0, or from 24h to 8760h, the lifetimes that AWS allows")
    return int(seconds)


def _tag_key(text: str) -> str:
    if _RESERVED_TAG.fullmatch(text):
        raise ValueError("this tag is reserved for boatyard, Kubernetes or AWS; use another key")
    if not 1 <= len(text) <= 128:
        raise ValueError("expected a tag key of 1 to 128 characters")
    return text


def _managed_tag_key(text: str) -> str:
    # Naming the cluster's own tag is how one handler keeps to one cluster.
    return text if text.startswith("kubernetes.io/cluster/") else _tag_key(text)


def _ec2_key(text: str) -> str:
    if text.split()[0] not in ("ssh-rsa", "ssh-ed25519"):
        raise ValueError("expected an ssh-rsa or ssh-ed25519 key, the kinds that EC2 takes")
    return text


def _aws_id(prefix: str) -> AfterValidator:
    return v.matching(rf"{prefix}-[-\w]+", f"an id such as {prefix}-0123456789abcdef0")


Lifetime = Annotated[int, BeforeValidator(_instance_lifetime)]
LocalName = Annotated[str, v.matching(r"[A-Za-z0-9][-\w.]*", "a name of letters, digits and - _ .")]
HostedZone = Annotated[
    str,
    AfterValidator(lambda text: text.lower().removesuffix(".") if "." in text else text),
    v.matching(rf"{v.DNS_NAME}|[A-Z0-9]+", "a hosted zone's name or id"),
]
NetworkCidr = Annotated[str, AfterValidator(_network_cidr)]
CidrOrPrefixList = Annotated[str, AfterValidator(_cidr_or_prefix_list)]
REGION = r"[a-z]+(?:-[a-z]+)+-?\d+"
ZONE = rf"{REGION}([a-z]|-[-a-z0-9]+)"
Zone = Annotated[str, v.matching(ZONE, "a zone such as us-east-1a")]
VpcId = Annotated[str, _aws_id("vpc")]
SubnetId = Annotated[str, _aws_id("subnet")]
AllocationId = Annotated[str, _aws_id("eipalloc")]
CertificateArn = Annotated[str, v.matching(r"arn:[-a-z]+:(acm|iam):\S+", "a certificate's ARN")]
LogBucket = Annotated[str, v.matching(r"[a-z0-9][-a-z0-9.]{1,61}[a-z0-9]", "an S3 bucket's name")]
LogPrefix = Annotated[
    str,
    v.matching(r"(?!.*AWSLogs)([^/](.*[^/])?)?", "a path with no AWSLogs, and no / at its ends"),
]
SecurityGroupId = Annotated[str, _aws_id("sg")]
MachineType = Annotated[str, v.matching(r"[-a-z0-9]+\.[-a-z0-9]+", "one type, such as t3.medium")]
Image = Annotated[str, v.matching(r"\S(.*\S)?", "an image's id, name or OWNER/NAME")]
VolumeType = Annotated[str, v.one_of(["gp3", "gp2", "io1", "io2", "standard"])]
TagKey = Annotated[str, AfterValidator(_tag_key)]
ManagedTagKey = Annotated[str, Field(max_length=128), AfterValidator(_managed_tag_key)]
TagValue = Annotated[str, Field(max_length=256)]
ConfigBase = Annotated[str, AfterValidator(lambda text: v.config_base(text, "s3"))]
Ec2PublicKey = Annotated[v.PublicKey, AfterValidator(_ec2_key)]
