"""Each folder in golden/ holds a spec, perhaps `arguments`, and what they must give.

`make golden` writes `terraform/` and `preview.txt` anew.

`arguments` has more arguments for `update cluster`. The preview is against a sandbox that holds
only what the spec shares.
"""

import os
import shutil
from pathlib import Path

import pytest

from boatyard.cloudup.terraform.manifest import MANIFEST

UPDATE = os.environ.get("UPDATE_GOLDEN") == "1"
SCENARIOS = sorted(path.parent for path in Path(__file__).parent.glob("golden/*/cluster.yaml"))
STALE = "If the change is meant, run `make golden` and review the diff."
VPC, SUBNET, GROUP = (f"{kind}-0123456789abcdef0" for kind in ("vpc", "subnet", "sg"))

each_scenario = pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda path: path.name)


def arguments(scenario):
    file = scenario / "arguments"
    return file.read_text().split() if file.exists() else []


def contents(folder):
    """Without the boot program, whose hash is in the other files."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyz")
    files = (path for path in files if path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def shared_network(ec2):
    """Make what a spec shares, and return the real id for each id that the spec writes."""
    vpc = ec2.create_vpc(CidrBlock="10.40.0.0/16")["Vpc"]["VpcId"]
    ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
    gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    subnet = ec2.create_subnet(VpcId=vpc, CidrBlock="10.40.0.0/20", AvailabilityZone="us-east-1a")
    group = ec2.create_security_group(VpcId=vpc, GroupName="shared", Description="Shared")
    return {
        VPC: vpc,
        SUBNET: subnet["Subnet"]["SubnetId"],
        GROUP: group["GroupId"],
        "igw-0123456789abcdef0": gateway,
    }


def replaced(text, pairs):
    for old, new in pairs:
        text = text.replace(old, new)
    return text


@each_scenario
def test_terraform(boatyard, scenario, tmp_path):
    target = ["--target", "terraform", "--out", tmp_path]
    boatyard("update", "cluster", "-f", scenario / "cluster.yaml", *target, *arguments(scenario))
    if UPDATE:
        shutil.rmtree(scenario / "terraform", ignore_errors=True)
        shutil.copytree(tmp_path, scenario / "terraform", ignore=shutil.ignore_patterns("*.pyz"))
    actual, expected = contents(tmp_path), contents(scenario / "terraform")
    assert actual["kubernetes.tf"].decode() == expected["kubernetes.tf"].decode(), STALE
    assert actual == expected, STALE


def aws_ids(aws, spec):
    """The sandbox draws its ids at random, so the expected text has fixed ones in their place."""
    ids = shared_network(aws.client("ec2")) if VPC in spec else {}
    (zone,) = aws.client("route53").list_hosted_zones()["HostedZones"]
    return ids | {"Z0123456789ABCDEF": zone["Id"].rpartition("/")[2]}


@each_scenario
def test_preview(boatyard, request, scenario):
    spec = (scenario / "cluster.yaml").read_text("utf-8")
    on_google = scenario.name.startswith(("gce", "gke"))
    server = request.getfixturevalue("google" if on_google else "aws")
    ids = {} if on_google else aws_ids(server, spec)

    given = replaced(spec, ids.items())
    result = boatyard("update", "cluster", "-f", "-", *arguments(scenario), input=given)
    preview = replaced(result.out, ((real, fixed) for fixed, real in ids.items()))
    if UPDATE:
        (scenario / "preview.txt").write_text(preview, "utf-8")
    assert preview == (scenario / "preview.txt").read_text("utf-8"), STALE
