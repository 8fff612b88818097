"""The proxy, judged by what the real SDKs make of it."""

from dataclasses import replace

import pytest
from botocore.exceptions import ClientError, ConnectionClosedError
from googleapiclient.errors import HttpError

from boatyard.sandbox.proxy import Faults
from tests.support.aws import Aws
from tests.support.google import Google
from tests.support.proxy import proxied
from tests.support.scenarios import PROJECT


@pytest.fixture
def far(aws):
    with proxied(aws) as proxy:
        yield proxy, Aws(proxy.rewritten(aws.environment))


def code(call, **arguments):
    with pytest.raises(ClientError) as raised:
        call(**arguments)
    return raised.value.response["Error"]["Code"]


def test_each_aws_protocol_is_named_and_throttled_in_its_own_form(far):
    proxy, cloud = far
    proxy.faults = Faults(throttle=1)
    assert code(cloud.client("ec2").describe_vpcs) == "RequestLimitExceeded"
    assert code(cloud.client("iam").delete_role, RoleName="a") == "Throttling"
    assert code(cloud.client("route53").list_hosted_zones) == "Throttling"
    assert code(cloud.client("events").list_rules) == "ThrottlingException"
    assert code(cloud.client("s3").put_object, Bucket="abc", Key="a/b") == "SlowDown"
    assert [(str(call), call.is_write) for call in proxy.calls] == [
        ("ec2:DescribeVpcs", False),
        ("iam:DeleteRole", True),
        ("route53:ListHostedZones", False),
        ("events:ListRules", False),
        ("s3:PutObject", True),
    ]


def test_the_last_write_before_a_cut_takes_effect_and_no_later_one(aws, far):
    proxy, cloud = far
    queues = cloud.client("sqs")
    seen = []
    proxy.cut_after(2, lambda: seen.extend(aws.client("sqs").list_queues()["QueueUrls"]))
    queues.create_queue(QueueName="a")
    for name in "bc":
        with pytest.raises(ConnectionClosedError):
            queues.create_queue(QueueName=name)
    proxy.reconnect()
    assert len(seen) == 2
    assert queues.list_queues()["QueueUrls"] == seen


def test_a_new_aws_resource_is_invisible(aws, far):
    proxy, cloud = far
    ec2 = cloud.client("ec2")
    before = ec2.describe_vpcs()["Vpcs"]
    proxy.faults = Faults(invisible_seconds=600)
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    assert ec2.describe_vpcs()["Vpcs"] == before
    assert code(ec2.describe_vpcs, VpcIds=[vpc]) == "InvalidVpcID.NotFound"
    assert aws.client("ec2").describe_vpcs(VpcIds=[vpc])["Vpcs"]


def test_a_new_google_resource_is_invisible(google):
    with proxied(google, invisible_seconds=600) as proxy:
        networks = Google(proxy.rewritten(google.environment)).client("compute").networks()
        before = networks.list(project=PROJECT).execute()
        body = {"name": "new", "autoCreateSubnetworks": False}
        google.finish(networks.insert(project=PROJECT, body=body).execute())
        assert networks.list(project=PROJECT).execute() == before
        with pytest.raises(HttpError, match="404"):
            networks.get(project=PROJECT, network="new").execute()
        proxy.faults = replace(proxy.faults, throttle=1)
        with pytest.raises(HttpError, match="rateLimitExceeded"):
            networks.list(project=PROJECT).execute()
    assert [str(call) for call in proxy.writes] == ["compute:networks.insert"]


def test_a_recording_is_replayed_without_the_cloud(aws, far):
    proxy, cloud = far
    queues = cloud.client("sqs")
    url = queues.create_queue(QueueName="a")["QueueUrl"]
    proxy.record()
    queues.list_queues()
    aws.reset()
    proxy.replay()
    assert queues.list_queues()["QueueUrls"] == [url]
    assert code(queues.list_queues, QueueNamePrefix="b") == "Unrecorded"
    assert aws.calls() == []
