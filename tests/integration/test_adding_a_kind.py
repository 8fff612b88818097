"""The example in docs/internals/adding-a-kind.md, added to a copy of the package as it says.

The code that runs is the page's in release 0.1, which must work unedited. Today's page differs from
it only in where one function is imported from.
"""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support import manual
from tests.support.manual import ROOT
from tests.support.terraform import Terraform

PAGE = ROOT / "docs/internals/adding-a-kind.md"
RELEASED = ROOT / "tests/fixtures/released/adding-a-kind-0.1.md"
KEY = "VPCEndpoint/s3.dev.example.com"
PRIVATE_SUBNET = "    - {name: private, zone: us-east-1a, type: Private, cidr: 10.10.16.0/20}\n"


@pytest.fixture
def extended(tmp_path):
    """Runs a verb of the extended boatyard on a cluster with a private subnet."""
    shutil.copytree(ROOT / "boatyard", tmp_path / "boatyard")
    for code in manual.blocks(RELEASED, "python"):
        (tmp_path / code.partition("\n")[0].removeprefix("# ")).write_text(code)
    builders = tmp_path / "boatyard/model/aws/builders.py"
    for diff in manual.blocks(RELEASED, "diff"):
        lines = diff.splitlines(keepends=True)
        old = "".join(line[1:] for line in lines if not line.startswith("+"))
        assert old in builders.read_text()
        builders.write_text(builders.read_text().replace(old, "".join(one[1:] for one in lines)))
    spec = (ROOT / "examples/aws-public.yaml").read_text()
    spec = spec.replace("  etcdClusters:\n", f"{PRIVATE_SUBNET}  etcdClusters:\n")
    (tmp_path / "cluster.yaml").write_text(spec)

    def run(verb, *flags):
        done = subprocess.run(
            [sys.executable, "-m", "boatyard", verb, "cluster", "-f", "cluster.yaml", *flags],
            cwd=tmp_path,
            env={**os.environ, "BOATYARD_STATE_STORE": str(tmp_path / "state")},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_page_shows_the_code_that_is_run():
    for language in ("python", "diff"):
        released = manual.blocks(RELEASED, language)
        moved = [code.replace("spec.egress", "spec.kinds.egress") for code in released]
        assert manual.blocks(PAGE, language) == moved


@pytest.mark.slow
def test_the_kind_is_created_left_alone_mended_and_deleted(aws, extended):
    ec2 = aws.client("ec2")

    def apply(verb):
        plan = json.loads(extended(verb, "--yes", "-o", "json"))
        return {change["key"]: change["action"] for change in plan["changes"]}

    def endpoints():
        listed = ec2.describe_vpc_endpoints()["VpcEndpoints"]
        return [one for one in listed if one["State"].lower() != "deleted"]

    assert apply("update")[KEY] == "create"
    [made] = endpoints()
    [table] = ec2.describe_route_tables(RouteTableIds=made["RouteTableIds"])["RouteTables"]
    assert {"Key": "Name", "Value": "private-us-east-1a.dev.example.com"} in table["Tags"]
    assert made["ServiceName"] == "com.amazonaws.us-east-1.s3"

    aws.forget_calls()
    assert apply("update") == {}
    assert aws.writes() == []

    ec2.modify_vpc_endpoint(
        VpcEndpointId=made["VpcEndpointId"], RemoveRouteTableIds=made["RouteTableIds"]
    )
    assert apply("update") == {KEY: "update"}
    assert endpoints() == [made]

    assert apply("delete")[KEY] == "delete"
    assert endpoints() == []


@pytest.mark.slow
def test_terraform_accepts_the_kind(aws, extended, tmp_path):
    extended("update", "--target", "terraform", "--out", "out")
    text = (tmp_path / "out/kubernetes.tf").read_text()
    assert 'resource "aws_vpc_endpoint" "s3-dev-example-com"' in text
    assert "[aws_route_table.private-us-east-1a-dev-example-com.id]" in text
    Terraform(aws, tmp_path / "out").validate()
