import json
from itertools import pairwise
from urllib.parse import quote

import pytest

from boatyard.tasks import values
from boatyard.tasks.compare import differences
from boatyard.tasks.policy import canonical_policy
from boatyard.tasks.rules import version_order
from tests.unit.tasks.kinds import Machine, Network


def policy(**statement):
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]}


GET = policy(Action=["s3:Get*"], Resource=["*"])
PUT = policy(Action=["s3:Put*"], Resource=["*"])
BOTH = GET["Statement"] + PUT["Statement"]


@pytest.mark.parametrize(
    ("name", "written", "comes_back"),
    [
        ("ranges", ["10.10.10.11/30"], ["10.10.10.8/30"]),
        ("ranges", ["2001:0DB8:0:0::1/32"], ["2001:db8::/32"]),
        ("ranges", ["10.1.0.0/16", "10.0.0.0/16"], ["10.0.0.0/16", "10.1.0.0/16"]),
        ("ranges", ["10.0.0.9/24", "10.0.0.1/24"], ["10.0.0.0/24"]),
        ("host", "api.example.com", "api.example.com."),
        ("host", "API.example.com", "api.example.com."),
        ("host", "*.example.com", "\\052.example.com."),
        ("policy", GET, policy(Action="s3:Get*", Resource="*")),
        ("policy", json.dumps(GET), quote(json.dumps(policy(Action="s3:Get*", Resource="*")))),
        ("policy", policy(Action=["b:B", "a:A", "a:A"]), policy(Action=["a:A", "b:B"])),
        ("policy", {"Statement": BOTH}, {"Statement": BOTH[::-1]}),
        ("policy", GET, {**GET, "Statement": GET["Statement"][0]}),
        ("policy", policy(Action="a:A"), policy(Action="a:A", Sid="")),
        ("policy", "", {}),
        (
            "policy",
            policy(Principal={"AWS": "012345678901"}),
            policy(Principal={"AWS": ["arn:aws:iam::012345678901:root"]}),
        ),
        (
            "policy",
            policy(Condition={"Bool": {"aws:SecureTransport": False}}),
            policy(Condition={"Bool": {"aws:SecureTransport": ["false"]}}),
        ),
    ],
)
def test_two_spellings_are_one_value(name, written, comes_back):
    desired, actual = Machine(name="m", **{name: written}), Machine(name="m", **{name: comes_back})
    assert differences(actual, desired) == []
    assert desired.fingerprint("Sync") == actual.fingerprint("Sync")


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("ranges", ["10.10.10.11/30"], ["10.10.10.11/29"]),
        ("host", "a.example.com", "b.a.example.com"),
        ("policy", GET, PUT),
        ("policy", policy(Action="a:A"), policy(NotAction="a:A")),
        ("policy", policy(Action="a:A"), policy(Action="a:A", Effect="Deny")),
        ("policy", policy(Principal="*"), policy(Principal={"AWS": "*"})),
        ("policy", policy(), policy(Condition={"Bool": {"aws:SecureTransport": True}})),
    ],
)
def test_two_meanings_stay_two_values(name, one, other):
    first, second = Machine(name="m", **{name: one}), Machine(name="m", **{name: other})
    assert [each.field for each in differences(first, second)] == [name]
    assert first.fingerprint("Sync") != second.fingerprint("Sync")


def test_a_policy_that_is_not_encoded_keeps_its_percent_signs():
    document = json.dumps(policy(Resource="arn:aws:s3:::b/a%20b"))
    assert canonical_policy(document)["Statement"][0]["Resource"] == ("arn:aws:s3:::b/a%20b",)


def test_rules_leave_references_and_ids_alone():
    reference = Network.ref_to("Main", attribute="dns")
    task = Machine(name="m", ranges=[reference, "pl-123"], host=reference)
    assert set(task.ranges) == {reference, "pl-123"}
    assert task.host == reference


def test_a_value_is_canonical_again_once_its_references_are_filled_in():
    task = Machine(name="m", ranges=[Network.ref_to("n"), "10.9.0.0/16"])
    assert task.resolved(lambda ref: "10.1.2.3/16").ranges == ("10.1.0.0/16", "10.9.0.0/16")


def test_versions_are_ordered_by_number():
    versions = ["1.9", "1.33", "1.33.1-gke.9", "1.33.1-gke.20", "1.34.1-gke.100"]
    for lower, higher in pairwise(versions):
        assert version_order(lower) < version_order(higher)


def test_a_whole_task_is_a_value_even_once_its_key_is_cached():
    task = Network(name="n", parent=Network.ref_to("parent"))
    assert task.key == "Network/n"
    assert values.resolve(task, lambda ref: "net-1") == Network(name="n", parent="net-1")
    assert "key" not in values.plain(task)
