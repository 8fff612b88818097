"""In an account that is full of other things, ours are found on whichever page they are."""

import json
from collections import defaultdict

import pytest
from botocore.exceptions import ClientError

from tests.support.comparable import things
from tests.support.edits import Draft
from tests.support.specs import actions

pytestmark = pytest.mark.slow

NAME, PROJECT = "dev.example.com", "example-project"
CROWD = [f"a{number:03}" for number in range(150)]
# What the cluster's own target group is called, but for the hash.
LOOK_ALIKES = [f"tcp-dev-example-com-{number:06}" for number in range(25)]
TRUST = {
    "Effect": "Allow",
    "Principal": {"Service": "ec2.amazonaws.com"},
    "Action": "sts:AssumeRole",
}


def crowd_aws(aws):
    ec2, iam, elb = aws.client("ec2"), aws.client("iam"), aws.client("elbv2")
    subnet = ec2.describe_subnets()["Subnets"][0]
    machine = {"ImageId": ec2.describe_images()["Images"][0]["ImageId"], "InstanceType": "t3.micro"}
    ec2.create_launch_template(LaunchTemplateName="crowd", LaunchTemplateData=machine)
    trust = json.dumps({"Version": "2012-10-17", "Statement": [TRUST]})
    for name in CROWD:
        aws.client("route53").create_hosted_zone(Name=f"{name}.example.com", CallerReference=name)
        iam.create_role(RoleName=f"{name}.b.{NAME}", AssumeRolePolicyDocument=trust)
        iam.create_instance_profile(InstanceProfileName=f"{name}.b.{NAME}")
        aws.client("autoscaling").create_auto_scaling_group(
            AutoScalingGroupName=f"{name}.{NAME}",
            LaunchTemplate={"LaunchTemplateName": "crowd", "Version": "1"},
            MinSize=0,
            MaxSize=0,
            VPCZoneIdentifier=subnet["SubnetId"],
        )
    for name in LOOK_ALIKES:
        elb.create_target_group(Name=name, Protocol="TCP", Port=443, VpcId=subnet["VpcId"])


def crowd_google(google):
    zones, accounts = google.client("dns").managedZones(), google.client("iam").projects()
    for name in CROWD:
        zone = {"name": name, "dnsName": f"{name}.example.com.", "description": ""}
        zones.create(project=PROJECT, body=zone).execute()
    for name in CROWD[:10]:
        account = {"accountId": f"{name}-crowd"}
        accounts.serviceAccounts().create(name=f"projects/{PROJECT}", body=account).execute()


def live_and_leave(boatyard, server, path, draft):
    """Apply and delete the cluster. Return what the account held in between, by type."""
    before = things(server.snapshot())
    path.write_text(draft.text())
    command = "cluster", "-f", path, "-o", "json"
    boatyard("update", *command, "--yes")
    assert actions(boatyard("update", *command).json()) == {}
    ours = defaultdict(list)
    for kind, text in things(server.snapshot()) - before:
        ours[kind].append(json.loads(text))
    boatyard("delete", *command, "--yes")
    assert things(server.snapshot()) == before
    return ours


def test_aws(boatyard, aws, tmp_path):
    neighbour = tmp_path / "neighbour.yaml"
    neighbour.write_text(Draft("aws", f"b.{NAME}").text())
    boatyard("update", "cluster", "-f", neighbour, "--yes", "--phase", "network")
    crowd_aws(aws)
    dns, iam, elb = aws.client("route53"), aws.client("iam"), aws.client("elbv2")
    zone = dns.create_hosted_zone(Name=NAME, CallerReference=NAME)["HostedZone"]
    assert zone["Id"] not in [one["Id"] for one in dns.list_hosted_zones()["HostedZones"]]
    assert iam.list_roles(MaxItems=1000)["IsTruncated"]
    assert iam.list_instance_profiles(MaxItems=1000)["IsTruncated"]
    arns = [group["TargetGroupArn"] for group in elb.describe_target_groups()["TargetGroups"]]
    with pytest.raises(ClientError, match="ValidationError"):
        elb.describe_tags(ResourceArns=arns)

    ours = live_and_leave(boatyard, aws, tmp_path / "cluster.yaml", Draft("aws", NAME))

    assert {one["Zone"] for one in ours["Records"]} == {zone["Id"]}
    assert {one["TargetGroupName"][:-6] for one in ours["TargetGroups"]} >= {LOOK_ALIKES[0][:-6]}


def test_google(boatyard, google, tmp_path):
    neighbour = tmp_path / "neighbour.yaml"
    neighbour.write_text(Draft("gce", f"b.{NAME}").text())
    boatyard("update", "cluster", "-f", neighbour, "--yes")
    crowd_google(google)
    zone = {"name": "zone-of-dev", "dnsName": f"{NAME}.", "description": ""}
    google.client("dns").managedZones().create(project=PROJECT, body=zone).execute()
    google.set_page_size(1)

    ours = live_and_leave(boatyard, google, tmp_path / "cluster.yaml", Draft("gce", NAME))

    assert f"api.{NAME}." in {one["name"] for one in ours[f"{PROJECT}/zone-of-dev"]}
