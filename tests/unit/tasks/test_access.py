import pytest

from boatyard.tasks.access import gained, is_internet
from boatyard.tasks.policy import canonical_policy


@pytest.mark.parametrize("peer", ["0.0.0.0/0", "::/0", "0.0.0.0/1", "128.0.0.0/1", "2000::/3"])
def test_a_vast_range_is_the_internet(peer):
    assert is_internet(peer)


@pytest.mark.parametrize(
    "peer", ["10.0.0.0/8", "203.0.113.0/24", "fd00::/8", "2001:db8::/32", "sg-1", "pl-1"]
)
def test_someones_own_range_is_not(peer):
    assert not is_internet(peer)


def allowing(**statement):
    statement = {"Effect": "Allow", "Action": "s3:GetObject", "Resource": "b/logs/*", **statement}
    statement = {name: value for name, value in statement.items() if value}
    return canonical_policy({"Statement": statement})


FROM_VPC = {"StringEquals": {"aws:SourceVpc": "vpc-1"}}
NARROW_AND_WIDE = {
    "another action": ({}, {"Action": ["s3:GetObject", "s3:PutObject"]}),
    "a wildcard": ({}, {"Action": "s3:get*"}),
    "a wider wildcard": ({"Action": "s3:Get?"}, {"Action": "s3:Get*"}),
    "a shorter prefix": ({}, {"Resource": "b/*"}),
    "no condition": ({"Condition": FROM_VPC}, {}),
    "any principal": ({"Principal": {"AWS": "111122223333"}}, {"Principal": "*"}),
    "no exception": ({"Action": None, "NotAction": "iam:*"}, {"Action": "*"}),
}


@pytest.mark.parametrize(("narrow", "wide"), NARROW_AND_WIDE.values(), ids=NARROW_AND_WIDE)
def test_only_the_wider_policy_gains(narrow, wide):
    assert gained(allowing(**narrow), allowing(**wide), "Allow")
    assert gained(allowing(**wide), allowing(**narrow), "Allow") == []


def test_an_exception_is_not_read_as_a_name():
    before, after = allowing(Action="a*"), allowing(Action=None, NotAction="iam:*")
    assert [one.action for one in gained(before, after, "Allow")] == ["all but iam:*"]
