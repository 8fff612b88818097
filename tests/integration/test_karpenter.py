"""A cluster whose machines Karpenter launches. Plain boto3 stands in for Karpenter."""

import json

import pytest

from boatyard.node import layout
from tests.support.scenarios.karpenter import KARPENTER

NAME = "dev.example.com"


@pytest.mark.slow
def test_its_machines_outlast_an_update_and_go_with_the_cluster(aws, boatyard):
    boatyard("update", "cluster", "-f", "-", "--yes", input=KARPENTER)
    ec2, s3 = aws.client("ec2"), aws.client("s3")
    body = s3.get_object(Bucket="example-clusters", Key=f"{NAME}/boatyard/{layout.ADDONS}")["Body"]
    (given,) = (each["spec"] for each in json.load(body) if each["kind"] == "EC2NodeClass")
    tags = [{"Key": key, "Value": value} for key, value in given["tags"].items()]
    ec2.create_launch_template(
        LaunchTemplateName="karpenter.k8s.aws/1",
        LaunchTemplateData={"ImageId": given["amiSelectorTerms"][0]["id"]},
        TagSpecifications=[{"ResourceType": "launch-template", "Tags": tags}],
    )
    (instance,) = ec2.run_instances(
        MinCount=1,
        MaxCount=1,
        ImageId=given["amiSelectorTerms"][0]["id"],
        SubnetId=given["subnetSelectorTerms"][0]["id"],
        SecurityGroupIds=[each["id"] for each in given["securityGroupSelectorTerms"]],
        IamInstanceProfile={"Name": given["instanceProfile"]},
        TagSpecifications=[{"ResourceType": "instance", "Tags": tags}],
    )["Instances"]

    assert boatyard("update", "cluster", NAME, "-o", "json").json()["changes"] == []
    assert "pool" not in boatyard("rolling-update", "cluster", NAME, "--cloudonly").out
    boatyard("delete", "cluster", NAME, "--yes")
    (after,) = ec2.describe_instances(InstanceIds=[instance["InstanceId"]])["Reservations"]
    assert after["Instances"][0]["State"]["Name"] == "terminated"
    assert ec2.describe_launch_templates()["LaunchTemplates"] == []
