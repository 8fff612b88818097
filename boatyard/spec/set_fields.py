"""`--set` and `--unset`: changes to a document's text, by kops' paths of fields.

In a path, the index after a list's last item adds an item, and `["a.b"]` quotes a key. A path may
start with `cluster.`. `spec.nodeLabels=KEY=VALUE` sets one key of a map. A value that a YAML anchor
shares with another field is refused.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from boatyard.errors import BoatyardError
from boatyard.spec.kops_fields import fields_under
from boatyard.spec.problems import did_you_mean
from boatyard.spec.yaml.splice import data_of, scalar, spliced

Steps = tuple[str | int, ...]

_ROOT = r"(?:cluster\.|instancegroup\.)?(?:spec|metadata)\."
_STEP = re.compile(r'\.?([^.\[\]"]++)|\[(\d+|\*)]|\["([^"]+)"]')
_EVERY = -1
_OF_NETWORKING = """networkID networkCIDR additionalNetworkCIDRs subnets topology egressProxy
    nonMasqueradeCIDR podCIDR serviceClusterIPRange"""
# kops' --set follows its internal types, which keep these fields elsewhere than v1alpha2 does.
_INTERNAL = {
    "Cluster": {
        **{f"networking.{name}": name for name in _OF_NETWORKING.split()},
        **{
            f"cloudProvider.aws.{name}": name
            for name in ("nodeTerminationHandler", "podIdentityWebhook", "warmPool")
        },
        "networking.amazonVPC": "networking.amazonvpc",
        "networking.gcp": "networking.gce",
        "api.access": "kubernetesApiAccess",
        "api.additionalSANs": "additionalSans",
        "api.publicName": "masterPublicName",
        "cloudProvider.aws.ebsCSIDriver": "cloudConfig.awsEBSCSIDriver",
        "cloudProvider.aws.loadBalancerController": "awsLoadBalancerController",
        "cloudProvider.gce.pdCSIDriver": "cloudConfig.gcpPDCSIDriver",
        "cloudProvider.gce.project": "project",
        "cloudProvider.gce.serviceAccount": "cloudConfig.gceServiceAccount",
        "configStore.base": "configBase",
        "controlPlaneKubelet": "masterKubelet",
        "externalDNS": "externalDns",
    },
    "InstanceGroup": {
        "associatePublicIP": "associatePublicIp",
        "rootVolume.iops": "rootVolumeIops",
        **{
            f"rootVolume.{name}": f"rootVolume{name[0].upper()}{name[1:]}"
            for name in (
                "size",
                "type",
                "throughput",
                "optimization",
                "encryption",
                "encryptionKey",
            )
        },
    },
}


def with_fields(text: str, settings: Sequence[str] = (), unset: Sequence[str] = ()) -> str:
    """Return a document's text without the `unset` paths, and then with each PATH=VALUE."""
    for flag, change, given in (("--unset", _unset, unset), ("--set", _set, settings)):
        for each in [given] if isinstance(given, str) else given:
            # A comma belongs to the value, unless another path follows it.
            for one in re.split(rf",(?={_ROOT})", each):
                try:
                    text = change(text, one)
                except (BoatyardError, ValueError) as error:
                    raise BoatyardError(f"{flag} {one.partition('=')[0]}: {error}") from error
    return text


def _unset(text: str, path: str) -> str:
    if "=" in path:
        raise BoatyardError("give the path alone. To remove one item of a list, end it with [N].")
    data = data_of(text)
    steps = _steps(data["kind"], path)
    found = [each for each in _expanded(data, steps) if _has(data, each)]
    for depth, step in enumerate(() if found else steps):
        known = fields_under(".".join([data["kind"], *_names(steps[:depth])]))
        is_known = isinstance(step, int) or step in known or _has(data, steps[: depth + 1])
        if not is_known and (advice := did_you_mean(str(step), known, cutoff=0.8)):
            raise BoatyardError(f"there is no field {step}{advice}")
    for each in reversed(found):
        text = spliced(text, each, None)
    return text


def _set(text: str, setting: str) -> str:
    path, equals, value = setting.partition("=")
    if not equals:
        raise BoatyardError("write PATH=VALUE, as in spec.kubernetesVersion=1.34.3.")
    data = data_of(text)
    if not (places := list(_expanded(data, _steps(data["kind"], path)))):
        raise BoatyardError("the list is empty, so [*] stands for nothing.")
    for steps in places:
        _check_way(data, steps)
        for place, written in _writes(data["kind"], steps, _at(data, steps), value):
            text = spliced(text, place, written)
    return text


def _writes(kind: str, steps: Steps, old: Any, value: str) -> Iterator[tuple[Steps, str]]:
    """Yield the places to write, each with its YAML, as the field's type has it."""
    shape, item = _type(kind, steps)
    shape = shape or ("[]" if isinstance(old, list) else "")
    if value.startswith(("[", "{")) and (shape or item != "string"):
        try:
            (_,) = data_of(f"[{value}]")
        except ValueError as error:
            raise BoatyardError(f"the value is not one YAML list or mapping: {error}") from error
        yield steps, value
    elif shape == "[]":
        # As in kops, the values join those that the list has.
        have = old if isinstance(old, list) else []
        new = [each for each in dict.fromkeys(value.split(",")) if each and each not in have]
        for index, each in enumerate(new, start=len(have)):
            yield (*steps, index), _item(kind, steps, item, each)
    elif shape == "{}" and value:
        key, equals, entry = value.partition("=")
        if not (key and equals):
            raise BoatyardError("this is a map. Write PATH=KEY=VALUE, or PATH.KEY=VALUE.")
        yield from _writes(kind, (*steps, key), _at(old, (key,)), entry)
    elif shape or item == "object":
        if value:
            raise BoatyardError("this has fields of its own. Set one of them, or give {...}.")
        if old is None:
            yield steps, "{}"
    else:
        yield steps, scalar(value, is_text=item == "string")


def _item(kind: str, steps: Steps, item: str, value: str) -> str:
    if item != "object":
        return scalar(value, is_text=item == "string")
    if {"name", "value"} <= fields_under(".".join([kind, *_names(steps)])):
        name, _, text = value.partition("=")
        return f"{{name: {scalar(name, is_text=True)}, value: {scalar(text, is_text=True)}}}"
    raise BoatyardError("its items have fields. Write PATH[N].FIELD=VALUE, or give [{...}].")


def _steps(kind: str, path: str) -> Steps:
    if not re.match(_ROOT, path) or not re.fullmatch(f"(?:{_STEP.pattern})++", path):
        raise BoatyardError("a path starts with spec., as in spec.subnets[0].cidr.")
    path = re.sub(r"^(cluster|instancegroup)\.", "", path)
    for internal, written in _INTERNAL.get(kind, {}).items():
        path = re.sub(rf"^spec\.{re.escape(internal)}(?=$|[.\[])", f"spec.{written}", path)
    steps: list[str | int] = []
    for match in _STEP.finditer(path):
        name, index, quoted = match.groups()
        if name and _type(kind, tuple(steps)) in (("{}", "string"), ("{}", "boolean")):
            return (*steps, path[match.start(1) :])  # A key such as example.com/pool.
        steps.append(name or quoted or (_EVERY if index == "*" else int(index)))
    return tuple(steps)


def _expanded(data: Any, steps: Steps) -> Iterator[Steps]:
    """Yield the steps with each index in place of a [*]."""
    if _EVERY not in steps:
        yield steps
        return
    depth = steps.index(_EVERY)
    items = _at(data, steps[:depth])
    for index in range(len(items) if isinstance(items, list) else 0):
        yield from _expanded(data, (*steps[:depth], index, *steps[depth + 1 :]))


def _check_way(data: Any, steps: Steps) -> None:
    for depth, step in enumerate(steps):
        above, name = _at(data, steps[:depth]), ".".join(_names(steps[:depth]))
        if isinstance(above, str):
            raise BoatyardError(f"{name} is one value, with nothing below it.")
        if isinstance(above, list) and isinstance(step, str):
            raise BoatyardError(f"{name} is a list. Choose an item with [N], or all with [*].")
        if isinstance(step, int) and isinstance(above, dict):
            raise BoatyardError(f"{name} is not a list.")
        if isinstance(step, int) and step > len(above or ()):
            raise BoatyardError(f"{name} has no item {step}. The next is [{len(above or ())}].")


def _has(data: Any, steps: Steps) -> bool:
    return _holds(_at(data, steps[:-1]), steps[-1])


def _at(data: Any, steps: Steps) -> Any:
    for step in steps:
        data = data[step] if _holds(data, step) else None
    return data


def _holds(data: Any, step: str | int) -> bool:
    if isinstance(data, list):
        return step in range(len(data))
    return isinstance(data, dict) and step in data


def _names(steps: Steps) -> list[str]:
    return [step for step in steps if isinstance(step, str)]


def _type(kind: str, steps: Steps) -> tuple[str, str]:
    """Return `[]` for a list or `{}` for a map, and the type of the value or of each item."""
    if steps[:2] in (("metadata", "labels"), ("metadata", "annotations")):
        return ("" if steps[2:] else "{}"), "string"
    path, shape, item = kind, "", ""
    for step in steps:
        if shape:
            shape = shape[2:]
        else:
            path = f"{path}.{step}"
            shape, item = _types().get(path, ("", ""))
    return shape[:2], "list" if shape[2:] else item


@cache
def _types() -> dict[str, tuple[str, str]]:
    types = {}
    for line in files(__package__).joinpath("kops-fields.tsv").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            path, item = line.split("\t")[:2]
            shape = path[len(path.rstrip("[]{}")) :]
            types[re.sub(r"\[]|\{}", "", path)] = shape, item
    return types
