"""`--save-plan` and `--plan`, against the sandbox."""

import functools
import json
import os
from pathlib import Path

import pytest

from tests.support.specs import edited

PUBLIC = functools.partial(edited, "aws-public")
NETWORK = ("--phase", "network")
FIXTURE = Path(__file__).parents[1] / "fixtures/formats/plan-1.json"
SPEC, PLAN = Path("cluster.yaml"), Path("reviewed.plan")
VPC = "VPC/dev.example.com"


@pytest.fixture
def update(boatyard, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return functools.partial(boatyard, "update", "cluster")


def save(update, spec, *flags):
    SPEC.write_text(spec)
    return update("-f", SPEC, "--save-plan", PLAN, "-o", "json", *flags).json()


def labelled(team):
    return PUBLIC(("  subnets:\n", f"  cloudLabels: {{team: {team}}}\n  subnets:\n"))


def stored():
    store = Path(os.environ["BOATYARD_STATE_STORE"])
    return {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}


def refused(cloud, update, *flags):
    """What `--plan --yes` says, having written nothing, not even the lock."""
    before = stored()
    cloud.forget_calls()
    result = update("--plan", PLAN, "--yes", *flags, code=1)
    assert (cloud.writes(), stored(), result.out) == ([], before, "")
    return result.err


@pytest.mark.parametrize(("server", "example"), [("aws", "aws-public"), ("google", "gce-public")])
def test_what_was_reviewed_is_applied_once(request, update, server, example):
    cloud, spec = request.getfixturevalue(server), edited(example)
    reviewed = save(update, spec, *NETWORK)
    assert (cloud.writes(), stored()) == ([], {})
    assert PLAN.stat().st_mode & 0o777 == 0o600
    for private in (
        "apiVersion",
        "kubernetesApiAccess",
        os.environ["AWS_SECRET_ACCESS_KEY" if server == "aws" else "CLOUDSDK_AUTH_ACCESS_TOKEN"],
    ):
        assert private not in PLAN.read_text()

    SPEC.write_text(spec.replace("maxSize: 2", "maxSize: 6"))
    assert "max_size changed" in refused(cloud, update)
    SPEC.write_text(spec.replace("  networking:", "  deletionProtection: true\n  networking:"))
    assert "a value has changed that no resource holds" in refused(cloud, update)

    SPEC.unlink()
    assert "cannot read" in refused(cloud, update)
    moved = "# Moved.\n\n" + spec.replace("maxSize: 2", "maxSize:   '2'  # Enough.")
    assert "still holds" in update("--plan", PLAN, "-f", "-", input=moved).err
    applied = update("--plan", PLAN, "-f", "-", "--yes", "-o", "json", input=moved).json()
    assert applied["changes"] == reviewed["changes"]
    assert sorted(applied["result"]["done"]) == sorted(c["key"] for c in reviewed["changes"])
    assert "no longer a need to create it" in refused(cloud, update, reviewed["cluster"])


def test_a_change_in_the_cloud_is_shown(aws, update):
    ec2 = aws.client("ec2")
    update("-f", "-", *NETWORK, "--yes", input=labelled("red"))
    save(update, labelled("blue"), *NETWORK)
    ours = [{"Name": "tag:team", "Values": ["red"]}]
    [vpc] = ec2.describe_vpcs(Filters=ours)["Vpcs"]
    [subnet] = ec2.describe_subnets(Filters=ours)["Subnets"]

    ec2.create_tags(Resources=[vpc["VpcId"]], Tags=[{"Key": "team", "Value": "green"}])
    said = refused(aws, update)
    assert f'In the cloud:\n  {VPC}: tags.team: reviewed as "red" -> "blue", now "green"' in said
    checked = update("--plan", PLAN, code=1)
    assert "red -> blue" in checked.out
    assert "no longer holds" in checked.err

    ec2.create_tags(Resources=[vpc["VpcId"]], Tags=[{"Key": "team", "Value": "red"}])
    assert "still holds" in update("--plan", PLAN, "--detailed-exitcode", code=2).err

    ec2.delete_subnet(SubnetId=subnet["SubnetId"])
    twin = ec2.create_subnet(
        **{name: subnet[name] for name in ("VpcId", "CidrBlock", "AvailabilityZone")},
        TagSpecifications=[{"ResourceType": "subnet", "Tags": subnet["Tags"]}],
    )["Subnet"]
    assert f"it was {subnet['SubnetId']}, and is now {twin['SubnetId']}" in refused(aws, update)


@pytest.mark.slow
def test_a_newer_image_is_not_what_was_reviewed(aws, update):
    ec2 = aws.client("ec2")
    amd64 = ec2.describe_images(Filters=[{"Name": "architecture", "Values": ["x86_64"]}])["Images"]
    old, new = (image["ImageId"] for image in amd64[:2])
    publish = functools.partial(aws.client("ssm").put_parameter, Name="/node", Type="String")
    publish(Value=old)
    save(update, PUBLIC(("  role: Node\n", "  role: Node\n  image: ssm:/node\n")))
    publish(Value=new, Overwrite=True)
    assert f'image_id: reviewed as (none) -> "{old}", now (none) -> "{new}"' in refused(aws, update)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--phase", "cluster"), "--phase is not as it was"),
        (("--refresh-images",), "--refresh-images is not as it was"),
        (("--lifecycle-overrides", "VPC=Ignore"), "--lifecycle-overrides is not as it was"),
        (("other.example.com",), "The plan is for dev.example.com"),
        (("--target", "terraform"), "not for --target terraform"),
        (("--save-plan", "other.plan"), "Leave out --yes and --plan"),
        ((), "came from standard input"),
    ],
)
def test_flags_that_contradict_the_file_are_usage_errors(update, flags, message):
    assert message in update("--plan", FIXTURE, "--yes", *flags, code=1).err


def test_format_1_opens(aws, update):
    elsewhere = PUBLIC(("10.10.0.0/16", "10.10.0.0/17"))
    result = update("--plan", FIXTURE, "-f", "-", "--state", "state", input=elsewhere, code=1)
    assert f"+ {VPC}" in result.out
    assert f"{VPC}: cidr" in result.err


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-20], "is damaged"),
        (lambda text: text.replace("10.10.0.0/16", "10.11.0.0/16"), "is damaged"),
        (lambda text: json.dumps(json.loads(text)["plan"]), "is not a saved plan"),
        (lambda text: "[]", "is not a saved plan"),
        (lambda text: '{"format": 2}', "Upgrade boatyard"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(update, spoil, message):
    PLAN.write_text(spoil(FIXTURE.read_text()))
    assert message in update("--plan", PLAN, "--yes", code=1).err


def test_a_plan_does_not_overwrite_its_spec(aws, update):
    SPEC.write_text(PUBLIC())
    assert "would overwrite" in update("-f", ".", *NETWORK, "--save-plan", SPEC, code=1).err
    assert SPEC.read_text() == PUBLIC()
