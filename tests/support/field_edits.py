"""For each field of each kind, two valid specs that differ in that field and in little else."""

import copy
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import yaml
from pydantic import ValidationError

from boatyard.spec.all_kinds import ALL_KINDS
from boatyard.spec.load import load_spec
from boatyard.spec.problems import SpecError
from boatyard.spec.reader import _fields
from boatyard.spec.yaml.source import Source
from tests.support.specs import edited

TABLE = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
KINDS = {
    "aws": ("Cluster", "InstanceGroup", "SSHCredential"),
    "gce": ("Cluster", "InstanceGroup", "Ingress", "Service"),
    "gke": ("ContainerCluster", "ContainerNodePool", "ComputeNetwork", "ComputeSubnetwork"),
}
EXAMPLES = {"aws": "aws-public", "gce": "gce-ingress", "gke": "gke"}
EDITED_GROUP = "nodes"


@dataclass(frozen=True)
class Field:
    platform: str
    kind: str
    path: str

    def __str__(self):
        return f"{self.platform}:{self.kind}.{self.path}"


def fields(platform, kind):
    """Those that hold a value, a list of values or a map, and that this platform reads."""

    def under(model, prefix):
        for key, field in _fields(model, _cloud(platform)).items():
            inner = _innermost(field.shape).model
            if field.elsewhere:
                continue
            if inner and inner.model_fields:
                yield from under(inner, f"{prefix}{key}.")
            else:
                yield Field(platform, kind, prefix + key)

    return list(under(ALL_KINDS[kind].model, ""))


def edits_of(field):
    """Pairs of the spec before and after a valid edit of the field."""
    documents = copy.deepcopy(_example(field.platform))
    for path, needed in TABLE["needs"].items():
        if re.fullmatch(path, str(field)):
            for kind, values in needed.items():
                _merge(_spec_of(documents, kind), copy.deepcopy(values))
    owner, key, shape = _reach(documents, field)
    before = _load(documents)
    for value in _candidates(field, shape, owner.get(key)):
        owner[key] = value
        with suppress(SpecError):
            yield before, _load(documents)


def _reach(documents, field):
    """The mapping that holds the field. Each parent that is absent is added, and switched on."""
    owner, model = _spec_of(documents, field.kind), ALL_KINDS[field.kind].model
    *parents, last = field.path.split(".")
    for key in parents:
        shape = _fields(model, _cloud(field.platform))[key].shape
        model = _innermost(shape).model
        if key not in owner:
            is_switched = key in TABLE["switched on"]
            least = {"enabled": True} if is_switched else {}
            start = copy.deepcopy(TABLE["parents"].get(key, least))
            owner[key] = [start] if shape.item else start
        owner = owner[key][0] if shape.item else owner[key]
    return owner, last, _fields(model, _cloud(field.platform))[last].shape


def _candidates(field, shape, old):
    for path, values in TABLE["values"].items():
        if re.fullmatch(path, str(field)):
            yield from values
            return
    if shape.model:
        return
    scalar = _innermost(shape).scalar()
    for text in _texts(scalar):
        if shape.key:
            yield {next(_texts(shape.key.scalar())): [text] if shape.item.item else text}
        else:
            yield [*(old or ()), text] if shape.item else text


def _texts(scalar):
    """Values that the type takes: those that its error message names, and then common ones."""
    named = []
    try:
        scalar.validate_python("? ?\n")
    except ValidationError as error:
        named = re.split(r",? ", error.errors()[0]["msg"].partition("expected ")[2])
    examples = named[named.index("as") + 1 :] if "as" in named else named * ("or" in named)
    for text in dict.fromkeys(
        [*(word for word in examples if word != "or"), *TABLE["common values"]]
    ):
        with suppress(ValidationError):
            scalar.validate_python(text)
            yield text


@cache
def _example(platform):
    documents = list(yaml.safe_load_all(edited(EXAMPLES[platform])))
    for more in TABLE["more documents"].get(platform, ()):
        documents.append({"apiVersion": documents[0]["apiVersion"], **more})
    return documents


def _spec_of(documents, kind):
    of_kind = [one for one in documents if one["kind"] == kind]
    named = [one for one in of_kind if one["metadata"]["name"] == EDITED_GROUP]
    return (named or of_kind)[0]["spec"]


def _merge(into, values):
    for key, value in values.items():
        if value is None:
            into.pop(key, None)
        elif isinstance(value, dict) and isinstance(into.get(key), dict):
            _merge(into[key], value)
        else:
            into[key] = value


def _load(documents):
    return _load_text("\n---\n".join(map(json.dumps, documents)))


@lru_cache(maxsize=8)
def _load_text(text):
    return load_spec([Source("cluster.yaml", text)])


def _innermost(shape):
    return _innermost(shape.item) if shape.item else shape


def _cloud(platform):
    return "gce" if platform == "gce" else "aws"
