"""Every field that takes one of some words takes it in any letter case.

The words come from the field's own refusal, so a field is found however it was declared.
"""

import re

import pytest
from pydantic import ValidationError

from boatyard.spec.documents import KINDS
from boatyard.spec.kinds.gke_models import ContainerCluster, ContainerNodePool
from boatyard.spec.kinds.ingress import Ingress, Service
from boatyard.spec.reader import _fields
from tests.unit.spec.specs import in_nodes, load

MODELS = [kind.model for kind in KINDS.values()]
MODELS += [ContainerCluster, ContainerNodePool, Ingress, Service]


def scalars(model, cloud, path):
    def within(shape, path):
        if shape.model:
            yield from scalars(shape.model, cloud, path)
        elif shape.scalar:
            yield path, shape.scalar()
        for inner in filter(None, (shape.key, shape.item)):
            yield from within(inner, path)

    for key, field in _fields(model, cloud).items():
        yield from within(field.shape, f"{path}.{key}")


def reading(scalar, text):
    try:
        return scalar.validate_python(text), ""
    except ValidationError as error:
        return None, error.errors()[0]["msg"]


def words_of(scalar):
    refusal = reading(scalar, "nonsense")[1].partition("such as")[0]
    words = re.findall(r"(?<![\w/])[A-Za-z][-\w./]*", refusal)
    return [word for word in words if not reading(scalar, word)[1]]


@pytest.mark.parametrize("cloud", ["aws", "gce"])
def test_letter_case_does_not_matter(cloud):
    found, strict = set(), set()
    for model in MODELS:
        for path, scalar in scalars(model, cloud, model.__name__):
            for word in words_of(scalar):
                found.add(path)
                spellings = (word.upper(), word.lower(), word.swapcase())
                if any(reading(scalar, each) != reading(scalar, word) for each in spellings):
                    strict.add(f"{path}: {word}")
    assert not strict
    assert len(found) > 80
    assert {"Cluster.subnets.egress", "Ingress.rules.http.paths.pathType"} < found


def test_a_taints_effect_is_an_enumeration_and_its_key_is_not():
    spec = load(in_nodes("taints: ['Key=Value:noschedule']"))
    assert [taint for group in spec.groups for taint in group.taints] == ["Key=Value:NoSchedule"]
