import pytest

from boatyard.tasks.lifecycle import Lifecycle, Lifecycles, Phase

PUBLIC = "examples/aws-public.yaml"


@pytest.mark.parametrize(
    ("phase", "expected"),
    [
        (None, ["Sync", "Sync", "Sync"]),
        (Phase.NETWORK, ["Sync", "Ignore", "Ignore"]),
        (Phase.SECURITY, ["ExistsAndWarnIfChanges", "Sync", "Ignore"]),
        (Phase.CLUSTER, ["ExistsAndValidates", "ExistsAndValidates", "Sync"]),
    ],
)
def test_a_phase_sets_the_lifecycle_of_the_others(phase, expected):
    assert [Lifecycles(phase).of("Kind", each) for each in Phase] == expected


@pytest.mark.parametrize("phase", [None, *Phase])
@pytest.mark.parametrize("override", Lifecycle)
def test_an_override_wins_but_never_writes_to_what_is_shared(phase, override):
    lifecycles = Lifecycles(phase, {"VPC": override})
    assert lifecycles.of("VPC", Phase.NETWORK) is override
    assert not lifecycles.of("VPC", Phase.NETWORK, shared=True).writes


def test_overrides_reach_the_named_kinds_alone(boatyard, pytestconfig):
    overrides = "VPC=ExistsAndValidates, IAMRole=ignore"
    spec = pytestconfig.rootpath / PUBLIC
    result = boatyard("graph", "-f", spec, "-o", "json", "--lifecycle-overrides", overrides)
    found = {(task["kind"], task["lifecycle"]) for task in result.json()["tasks"]}
    assert {pair for pair in found if pair[0] in ("VPC", "IAMRole", "Subnet")} == {
        ("VPC", "ExistsAndValidates"),
        ("IAMRole", "Ignore"),
        ("Subnet", "Sync"),
    }


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("Subent=Ignore", "Did you mean Subnet?"),
        ("VPC=Skip", "one of Sync, Ignore"),
        ("VPC", "is not KIND="),
        ("VPC=Sync,VPC=Ignore", "VPC is given two lifecycles"),
    ],
)
def test_a_bad_override_is_refused(boatyard, pytestconfig, overrides, message):
    spec = pytestconfig.rootpath / PUBLIC
    result = boatyard("graph", "-f", spec, "--lifecycle-overrides", overrides, code=1)
    assert message in result.err
    assert result.out == ""
