"""The seeded account, and the fixtures through which other tests look at it."""

import pytest


@pytest.mark.parametrize("region", ["us-east-1", "eu-west-2"])
def test_a_region_has_ubuntu_images(aws, region):
    name = "ubuntu/images/hvm-ssd-gp3/ubuntu-resolute-26.04-arm64-server-*"
    images = aws.client("ec2", region).describe_images(
        Owners=["099720109477"], Filters=[{"Name": "name", "Values": [name]}]
    )["Images"]
    assert [(i["Architecture"], i["RootDeviceName"]) for i in images] == [
        ("arm64", "/dev/sda1")
    ] * 2


def test_the_server_records_calls_and_tells_writes_from_reads(aws):
    zones = aws.client("route53").list_hosted_zones()["HostedZones"]
    assert [(z["Name"], z["Config"]["PrivateZone"]) for z in zones] == [("example.com.", False)]
    aws.client("ec2").create_internet_gateway()
    aws.client("s3").create_bucket(Bucket="bucket")
    aws.client("s3").put_object(Bucket="bucket", Key="a/b", Body=b"c")
    aws.client("s3").head_object(Bucket="bucket", Key="a/b")
    aws.client("s3").list_objects_v2(Bucket="bucket")
    aws.client("sqs").create_queue(QueueName="queue")
    assert aws.calls()[0] == ("route53", "ListHostedZones")
    assert aws.writes() == [
        ("ec2", "CreateInternetGateway"),
        ("s3", "CreateBucket"),
        ("s3", "PutObject"),
        ("sqs", "CreateQueue"),
    ]
    aws.forget_calls()
    assert aws.calls() == []


def test_a_snapshot_differs_only_while_something_is_there(aws):
    ec2, sqs = aws.client("ec2"), aws.client("sqs")
    before = aws.snapshot()
    assert aws.writes() == []
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    queue = sqs.create_queue(QueueName="queue")["QueueUrl"]
    during = aws.snapshot()
    assert {key for key in before if before[key] != during[key]} >= {"Vpcs", "Queues"}
    ec2.delete_vpc(VpcId=vpc)
    sqs.delete_queue(QueueUrl=queue)
    assert aws.snapshot() == before
