"""The types of single values on any cloud. Each takes the text and gives its one spelling."""

import base64
import ipaddress
import json
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from boatyard.spec.problems import Unsupported, did_you_mean

T = TypeVar("T")

OLDEST_KUBERNETES = (1, 31)

_DNS_LABEL = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
DNS_NAME = rf"(?=.{{1,253}}$){_DNS_LABEL}(\.{_DNS_LABEL})*"
_LABEL_VALUE = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"
_LABEL_KEY = rf"({_DNS_LABEL}(\.{_DNS_LABEL})*/)?{_LABEL_VALUE}"
_SECONDS = {"h": "3600", "m": "60", "s": "1", "ms": "1e-3", "us": "1e-6", "ns": "1e-9"}
DURATION_PART = r"(\d+(?:\.\d*)?|\.\d+)(ms|us|ns|h|m|s)"
_TAINT_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")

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


def cidr(text: str) -> str:
    try:
        if re.search(r"/\d+$", text):
            return str(ipaddress.ip_network(text, strict=False))
    except ValueError:
        pass
    raise ValueError("expected a CIDR such as 10.0.0.0/16 (one address is ADDRESS/32)")


def _address(text: str) -> str:
    try:
        return str(ipaddress.IPv4Address(text))
    except ValueError:
        raise ValueError("expected an IPv4 address such as 203.0.113.7") from None


def seconds(duration: str) -> Decimal:
    parts = re.findall(DURATION_PART, duration)
    return sum((Decimal(number) * Decimal(_SECONDS[unit]) for number, unit in parts), Decimal())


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


def _taint_effect(text: str) -> str:
    effect = text.rpartition(":")[2]
    if effect in _TAINT_EFFECTS:
        return text
    expected = f"expected the effect {' or '.join(_TAINT_EFFECTS)}"
    # kops takes any word. A misspelt effect stays an error, since its taint was meant to hold.
    if advice := did_you_mean(effect, _TAINT_EFFECTS):
        raise ValueError(expected + advice)
    raise Unsupported(expected)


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


Count = Annotated[int, Field(ge=0, lt=2**31), BeforeValidator(_decimal)]
Positive = Annotated[int, Field(ge=1, lt=2**31), BeforeValidator(_decimal)]

Word = Annotated[str, matching(r"\S+", "a value with no spaces")]
Name = Annotated[
    str, matching(DNS_NAME, "a name of lower-case letters, digits, '-' and '.', as in DNS")
]
HostName = Annotated[
    str,
    AfterValidator(lambda text: text.lower().removesuffix(".")),
    matching(DNS_NAME, "a DNS name such as api.example.com"),
]

IPv4Address = Annotated[str, AfterValidator(_address)]
Cidr = Annotated[str, AfterValidator(cidr)]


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
PublicKey = Annotated[str, AfterValidator(_public_key)]
