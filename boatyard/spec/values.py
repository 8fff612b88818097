"""The types of single values. Each takes the text as written and gives its one spelling."""

import base64
import ipaddress
import json
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from boatyard.spec.limits import check_json
from boatyard.spec.problems import Unsupported, did_you_mean

T = TypeVar("T")

OLDEST_KUBERNETES = (1, 31)

_DNS_LABEL = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
_DNS_NAME = rf"(?=.{{1,253}}$){_DNS_LABEL}(\.{_DNS_LABEL})*"
_LABEL_VALUE = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"
_LABEL_KEY = rf"({_DNS_LABEL}(\.{_DNS_LABEL})*/)?{_LABEL_VALUE}"
_SECONDS = {"h": "3600", "m": "60", "s": "1", "ms": "1e-3", "us": "1e-6", "ns": "1e-9"}
_DURATION_PART = r"(\d+(?:\.\d*)?|\.\d+)(ms|us|ns|h|m|s)"
_RESERVED_TAG = re.compile(
    r"boatyard\.io/.*|KubernetesCluster|kubernetes\.io/cluster/.*|aws:.*", re.I
)
_TAINT_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
_STATEMENT_KEYS = {"Sid", "Effect", "Action", "NotAction", "Resource", "NotResource", "Condition"}

# The task graph marks references inside a text with U+FDD0..U+FDEF.
FORBIDDEN_CHARACTER = re.compile("[\ufdd0-\ufdef\ud800-\udfff\0]")


def matching(pattern: str, expected: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"expected {expected}")
        return text

    return AfterValidator(check)


def one_of(
    values: Iterable[str],
    *,
    also: Mapping[str, str] | None = None,
    unsupported: Iterable[str] = (),
    ignorable: bool = False,
) -> BeforeValidator:
    """An enumeration in any letter case, with other spellings and values that only kops takes."""
    names = [str(value) for value in values]
    known = {_fold(k): v for k, v in ({name: name for name in names} | dict(also or {})).items()}
    refused = {_fold(value) for value in unsupported}
    choice = " or ".join(names)

    def choose(text: str) -> str:
        if _fold(text) in refused:
            raise Unsupported(f"boatyard takes {choice}", ignorable=ignorable)
        if _fold(text) not in known:
            raise ValueError(f"expected {choice}")
        return known[_fold(text)]

    return BeforeValidator(choose)


def only(supported: object) -> AfterValidator:
    """For a field whose one supported value asks for what boatyard does anyway."""

    def check(value: T) -> T:
        if str(value).lower() != str(supported).lower():
            raise Unsupported(f"boatyard always acts as with {json.dumps(supported)}")
        return value

    return AfterValidator(check)


def _fold(text: str) -> str:
    return text.lower().replace("-", "")


def _decimal(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"[-+]?0\d+", value):
        raise ValueError("a leading zero can mean octal or decimal; write the number without it")
    return value


def _cidr(text: str) -> str:
    try:
        if re.search(r"/\d+$", text):
            return str(ipaddress.ip_network(text, strict=False))
    except ValueError:
        pass
    raise ValueError("expected a CIDR such as 10.0.0.0/16 (one address is ADDRESS/32)")


def _network_cidr(text: str) -> str:
    network = ipaddress.ip_network(_cidr(text))
    if network.version != 4 or not 16 <= network.prefixlen <= 28:
        raise ValueError("expected an IPv4 range between /16 and /28, the sizes that AWS allows")
    return str(network)


def _access_cidr(text: str) -> str:
    if text.startswith("pl-"):
        raise Unsupported("prefix lists exist only on AWS")
    return _cidr(text)


def _cidr_or_prefix_list(text: str) -> str:
    return text if re.fullmatch(r"pl-\w+", text, re.ASCII) else _cidr(text)


def _kubernetes_version(text: str) -> str:
    match = re.fullmatch(r"[vV]?(\d+)\.(\d+)(?:\.(\d+))?(-(?:alpha|beta|rc)\.\d+)?", text)
    if not match:
        raise ValueError("expected a Kubernetes version such as 1.34.3")
    major, minor, patch = (int(part or 0) for part in match.groups()[:3])
    if (major, minor) < OLDEST_KUBERNETES:
        raise ValueError("expected Kubernetes {}.{} or later".format(*OLDEST_KUBERNETES))
    return f"{major}.{minor}.{patch}{match[4] or ''}"


def config_base(text: str, scheme: str) -> str:
    marks = "._-" if scheme == "gs" else ".-"
    if not re.fullmatch(rf"{scheme}://[a-z0-9][a-z0-9{marks}]{{1,61}}[a-z0-9](/[^/\s]+)*/*", text):
        raise ValueError(
            f"expected {scheme}://BUCKET/PATH, "
            f"with a bucket name of 3 to 63 of a-z 0-9 {' '.join(marks)}"
        )
    return text.rstrip("/")


def _instance_lifetime(value: str | int) -> int:
    text = f"{value}s" if isinstance(value, int) or value == "0" else value
    if not re.fullmatch(f"(?:{_DURATION_PART})+", text):
        raise ValueError("expected a duration such as 48h or 24h30m (hours are the largest unit)")
    parts = re.findall(_DURATION_PART, text)
    seconds = sum(Decimal(number) * Decimal(_SECONDS[unit]) for number, unit in parts)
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


def _taint_effect(text: str) -> str:
    effect = text.rpartition(":")[2]
    if effect in _TAINT_EFFECTS:
        return text
    expected = f"expected the effect {' or '.join(_TAINT_EFFECTS)}"
    # kops takes any word. A misspelt effect stays an error, since its taint was meant to hold.
    if advice := did_you_mean(effect, _TAINT_EFFECTS):
        raise ValueError(expected + advice)
    raise Unsupported(expected)


def _statements(value: object) -> object:
    if isinstance(value, str):
        check_json(value)
    try:
        statements = json.loads(value) if isinstance(value, str) else value
    except json.JSONDecodeError as error:
        raise ValueError(f"expected a JSON list of IAM statements: {error}") from None
    if not isinstance(statements, list) or not all(isinstance(s, dict) for s in statements):
        raise ValueError('expected a JSON list of IAM statements: [{"Effect": "Allow", ...}]')
    if FORBIDDEN_CHARACTER.search(json.dumps(statements, ensure_ascii=False)):
        raise ValueError("an escape in it stands for a character that is not text; remove it")
    faults = [
        f"statement {number} {fault}"
        for number, statement in enumerate(statements, start=1)
        for fault in _statement_faults(statement)
    ]
    if faults:
        raise ValueError("; ".join(faults))
    return statements


def _statement_faults(statement: dict[str, Any]) -> Iterable[str]:
    for key in sorted(statement.keys() - _STATEMENT_KEYS):
        yield f"has {key!r}, which a role's policy does not take"
    if statement.get("Effect") not in ("Allow", "Deny"):
        yield 'needs an "Effect" of "Allow" or "Deny"'
    for key in ("Action", "Resource"):
        given = [statement[name] for name in (key, f"Not{key}") if name in statement]
        items = given[0] if given and isinstance(given[0], list) else given
        if len(given) != 1 or not items or not all(isinstance(i, str) and i for i in items):
            yield f'needs either "{key}" or "Not{key}", as a string or a list of strings'
    condition = statement.get("Condition", {})
    if not isinstance(condition, dict) or not all(isinstance(c, dict) for c in condition.values()):
        yield 'needs a "Condition" of the form {"OPERATOR": {"KEY": "VALUE"}}'


def _public_key(text: str) -> str:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import load_ssh_public_key

    words = text.split()
    try:
        load_ssh_public_key(" ".join(words[:2]).encode())
        base64.b64decode(words[1], validate=True)
    except (ValueError, UnsupportedAlgorithm):
        raise ValueError("expected an OpenSSH public key: the line in a .pub file") from None
    if len(text.strip().splitlines()) > 1:
        raise ValueError("expected one key, on one line")
    return " ".join(words)


def _ec2_key(text: str) -> str:
    if text.split()[0] not in ("ssh-rsa", "ssh-ed25519"):
        raise ValueError("expected an ssh-rsa or ssh-ed25519 key, the kinds that EC2 takes")
    return text


def _aws_id(prefix: str) -> AfterValidator:
    return matching(rf"{prefix}-[-\w]+", f"an id such as {prefix}-0123456789abcdef0")


Count = Annotated[int, Field(ge=0, lt=2**31), BeforeValidator(_decimal)]
Positive = Annotated[int, Field(ge=1, lt=2**31), BeforeValidator(_decimal)]
Lifetime = Annotated[int, BeforeValidator(_instance_lifetime)]

Word = Annotated[str, matching(r"\S+", "a value with no spaces")]
Name = Annotated[
    str, matching(_DNS_NAME, "a name of lower-case letters, digits, '-' and '.', as in DNS")
]
LocalName = Annotated[str, matching(r"[A-Za-z0-9][-\w.]*", "a name of letters, digits and - _ .")]
HostName = Annotated[
    str,
    AfterValidator(lambda text: text.lower().removesuffix(".")),
    matching(_DNS_NAME, "a DNS name such as api.example.com"),
]
HostedZone = Annotated[
    str,
    AfterValidator(lambda text: text.lower().removesuffix(".") if "." in text else text),
    matching(rf"{_DNS_NAME}|[A-Z0-9]+", "a hosted zone's name or id"),
]

Cidr = Annotated[str, AfterValidator(_cidr)]
NetworkCidr = Annotated[str, AfterValidator(_network_cidr)]
PodCidr = Annotated[str, AfterValidator(_cidr)]
AccessCidr = Annotated[str, AfterValidator(_access_cidr)]
CidrOrPrefixList = Annotated[str, AfterValidator(_cidr_or_prefix_list)]

REGION = r"[a-z]+(?:-[a-z]+)+-?\d+"
Zone = Annotated[str, matching(rf"{REGION}([a-z]|-[-a-z0-9]+)", "a zone such as us-east-1a")]
VpcId = Annotated[str, _aws_id("vpc")]
SubnetId = Annotated[str, _aws_id("subnet")]
AllocationId = Annotated[str, _aws_id("eipalloc")]
IPv4Address = Annotated[str, AfterValidator(lambda text: str(ipaddress.IPv4Address(text)))]
CertificateArn = Annotated[str, matching(r"arn:[-a-z]+:(acm|iam):\S+", "a certificate's ARN")]
LogBucket = Annotated[str, matching(r"[a-z0-9][-a-z0-9.]{1,61}[a-z0-9]", "an S3 bucket's name")]
LogPrefix = Annotated[
    str, matching(r"(?!.*AWSLogs)([^/](.*[^/])?)?", "a path with no AWSLogs, and no / at its ends")
]
SecurityGroupId = Annotated[str, _aws_id("sg")]
MachineType = Annotated[str, matching(r"[-a-z0-9]+\.[-a-z0-9]+", "one type, such as t3.medium")]
Image = Annotated[str, matching(r"\S(.*\S)?", "an image's id, name or OWNER/NAME")]
VolumeType = Annotated[str, one_of(["gp3", "gp2", "io1", "io2", "standard"])]

TagKey = Annotated[str, AfterValidator(_tag_key)]
ManagedTagKey = Annotated[str, Field(max_length=128), AfterValidator(_managed_tag_key)]
TagValue = Annotated[str, Field(max_length=256)]
LabelKey = Annotated[str, matching(_LABEL_KEY, "a Kubernetes label key such as example.com/team")]
LabelValue = Annotated[
    str, matching(f"({_LABEL_VALUE})?", "a label value of up to 63 letters, digits and - _ .")
]
Taint = Annotated[
    str,
    matching(
        rf"{_LABEL_KEY}(=({_LABEL_VALUE})?)?:\w+",
        "KEY[=VALUE]:EFFECT, where EFFECT is NoSchedule, PreferNoSchedule or NoExecute",
    ),
    AfterValidator(_taint_effect),
]

KubernetesVersion = Annotated[str, AfterValidator(_kubernetes_version)]
ConfigBase = Annotated[str, AfterValidator(lambda text: config_base(text, "s3"))]
Statements = Annotated[list[dict[str, Any]], BeforeValidator(_statements)]
PublicKey = Annotated[str, AfterValidator(_public_key)]
Ec2PublicKey = Annotated[PublicKey, AfterValidator(_ec2_key)]
