"""Error classes, retries and paging, through boto3 and a server with scripted replies."""

import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from boatyard.clouds import errors
from boatyard.clouds.aws import Aws, classify
from boatyard.clouds.connections import sharing_clients


class Scripted(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.requests.append(f"{self.path} {sent}")
        status, body = self.server.replies.pop(0)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.requests, server.replies = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "testing")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
        yield server
        server.shutdown()


def refusal(status, code):
    error = f"<Error><Code>{code}</Code><Message>No.</Message></Error>"
    return status, f"<ErrorResponse>{error}</ErrorResponse>"


def zones(name, rest="<IsTruncated>false</IsTruncated>"):
    listed = f"<HostedZones><HostedZone><Name>{name}</Name></HostedZone></HostedZones>"
    return 200, f"<ListHostedZonesResponse>{listed}{rest}</ListHostedZonesResponse>"


def zone_names():
    listed = Aws("us-east-1").route53.all("list_hosted_zones", "HostedZones")
    return [zone["Name"] for zone in listed]


@pytest.mark.parametrize(
    ("status", "code", "expected"),
    [
        (400, "Throttling", errors.Throttled),
        (400, "PriorRequestNotComplete", errors.Throttled),
        (503, "RequestLimitExceeded", errors.Throttled),
        (400, "AccessDeniedException", errors.AccessDenied),
        (403, "InvalidClientTokenId", errors.SetupError),
        (400, "NoSuchHostedZone", errors.NotFound),
        (400, "DependencyViolation", errors.InUse),
        (400, "InvalidInput", errors.CloudError),
        (502, "NeverSeenBefore", errors.Unavailable),
    ],
)
def test_errors_are_classed_by_code(server, monkeypatch, status, code, expected):
    monkeypatch.setenv("BOATYARD_RETRY_SECONDS", "0")
    server.replies = [refusal(status, code)]
    with pytest.raises(expected, match=code) as raised:
        zone_names()
    assert raised.type is expected


NOT_PERMITTED = "You do not have permission to access the specified resource."
NOT_VALIDATED = "AWS was not able to validate the provided access credentials"


@pytest.mark.parametrize(
    ("call", "code", "message", "expected"),
    [
        ("ec2:ReleaseAddress", "AuthFailure", NOT_PERMITTED, errors.InUse),
        ("ec2:ReleaseAddress", "AuthFailure", NOT_VALIDATED, errors.SetupError),
        ("ec2:DescribeVpcs", "AuthFailure", NOT_VALIDATED, errors.SetupError),
        ("ec2:CreateNatGateway", "AuthFailure", NOT_PERMITTED, errors.AccessDenied),
        (
            "ec2:DeleteNetworkInterface",
            "InvalidParameterValue",
            "Network interface 'eni-1' is currently in use.",
            errors.InUse,
        ),
        ("elbv2:SetSecurityGroups", "InvalidSecurityGroup", "No.", errors.NotFound),
        ("elbv2:SetSubnets", "InvalidSubnet", "Not enough IP space available", errors.CloudError),
        (
            "elbv2:SetSubnets",
            "ValidationError",
            "The Availability Zone 'a' is already associated with the load balancer.",
            errors.NotReady,
        ),
        ("autoscaling:CreateAutoScalingGroup", "ServiceLinkedRoleFailure", "No.", errors.NotReady),
        ("autoscaling:CreateAutoScalingGroup", "ValidationError", "Max bound", errors.CloudError),
    ],
)
def test_where_one_code_has_several_meanings_the_message_decides(call, code, message, expected):
    assert type(classify(call, {"Error": {"Code": code, "Message": message}})) is expected


def test_bad_credentials_stop_the_release_of_an_address_at_once(server):
    error = f"<Error><Code>AuthFailure</Code><Message>{NOT_VALIDATED}</Message></Error>"
    server.replies = [(401, f"<Response><Errors>{error}</Errors></Response>")]
    with pytest.raises(errors.SetupError, match=r"refused the credentials \(AuthFailure\)"):
        Aws("us-east-1").ec2.release_address(AllocationId="eipalloc-1")
    assert len(server.requests) == 1


def test_of_two_errors_with_status_400_only_throttling_is_retried(server):
    server.replies = [refusal(400, "Throttling"), refusal(400, "InvalidInput"), zones("a.")]
    with pytest.raises(errors.CloudError, match="InvalidInput"):
        zone_names()
    assert len(server.requests) == 2


def test_a_listing_follows_markers_and_repeats_a_throttled_page(server):
    server.replies = [
        zones("a.", "<IsTruncated>true</IsTruncated><NextMarker>two</NextMarker>"),
        refusal(400, "Throttling"),
        # Route 53 echoes the marker that it was asked with.
        zones("b.", "<IsTruncated>false</IsTruncated><Marker>two</Marker>"),
    ]
    assert zone_names() == ["a.", "b."]
    assert ["marker=two" in request for request in server.requests] == [False, True, True]


def test_a_listing_goes_on_past_an_empty_page(server):
    pages = [
        "<vpcSet/><nextToken>two</nextToken>",
        "<vpcSet><item><vpcId>v</vpcId></item></vpcSet>",
    ]
    server.replies = [(200, f"<DescribeVpcsResponse>{p}</DescribeVpcsResponse>") for p in pages]
    assert list(Aws("us-east-1").ec2.all("describe_vpcs", "Vpcs")) == [{"VpcId": "v"}]
    assert "NextToken=two" in server.requests[1]


def test_a_listing_follows_the_tokens_that_botocore_names(server):
    def records(name, rest):
        listed = f"<ResourceRecordSet><Name>{name}</Name></ResourceRecordSet>"
        return 200, f"<Reply><ResourceRecordSets>{listed}</ResourceRecordSets>{rest}</Reply>"

    more = "<NextRecordName>b.</NextRecordName><NextRecordType>A</NextRecordType>"
    server.replies = [
        records("a.", f"<IsTruncated>true</IsTruncated>{more}"),
        records("b.", "<IsTruncated>false</IsTruncated>"),
    ]
    route53 = Aws("us-east-1").route53
    listed = route53.all("list_resource_record_sets", "ResourceRecordSets", HostedZoneId="Z1")
    assert [record["Name"] for record in listed] == ["a.", "b."]
    assert "name=b.&type=A" in server.requests[1]


def test_a_listing_without_a_paginator_follows_its_marker(server):
    def sets(name, rest):
        listed = f"<DelegationSets><DelegationSet><Id>{name}</Id></DelegationSet></DelegationSets>"
        return 200, f"<Reply>{listed}{rest}</Reply>"

    server.replies = [
        sets("a", "<IsTruncated>true</IsTruncated><NextMarker>two</NextMarker>"),
        sets("b", "<IsTruncated>false</IsTruncated><Marker>two</Marker>"),
    ]
    listed = Aws("us-east-1").route53.all("list_reusable_delegation_sets", "DelegationSets")
    assert [each["Id"] for each in listed] == ["a", "b"]
    assert "marker=two" in server.requests[1]


def test_a_listing_that_repeats_its_token_fails(server):
    server.replies = 2 * [zones("a.", "<IsTruncated>true</IsTruncated><NextMarker>x</NextMarker>")]
    with pytest.raises(errors.CloudError, match="same next token"):
        zone_names()


@pytest.mark.parametrize(
    "written", ["2026-03-04T05:06:07.000Z", "2026-03-04T06:06:07+01:00", "1772600767"]
)
def test_a_time_is_read_in_each_of_its_forms(server, written):
    entry = f"<Contents><Key>a</Key><LastModified>{written}</LastModified></Contents>"
    server.replies = [(200, f"<ListBucketResult>{entry}</ListBucketResult>")]
    [listed] = Aws("us-east-1").s3.list_objects_v2(Bucket="some-bucket")["Contents"]
    assert listed["LastModified"] == datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC)


def test_the_clusters_of_a_fleet_share_the_accounts_limits():
    stop = threading.Event()
    with sharing_clients():
        first, second = Aws("us-east-1", stop), Aws("us-east-1", stop)
        elsewhere, unstoppable = Aws("eu-west-1", stop), Aws("us-east-1")
    assert first.ec2._limiter is second.ec2._limiter is not elsewhere.ec2._limiter
    assert first.route53._limiter is elsewhere.route53._limiter
    # A lock is released through a client that Ctrl-C does not stop.
    assert first.s3._limiter is not unstoppable.s3._limiter


def test_credentials_are_fetched_once_in_a_run_and_anew_in_the_next(server, monkeypatch, tmp_path):
    fetches, script, config = tmp_path / "fetches", tmp_path / "fetch.sh", tmp_path / "config"
    keys = '{"Version": 1, "AccessKeyId": "a", "SecretAccessKey": "b"}'
    script.write_text(f"printf x >> {fetches}; echo '{keys}'")
    config.write_text(f"[default]\ncredential_process = sh {script}\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(config))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")

    for so_far in ("x", "xx"):
        with sharing_clients():
            Aws("us-east-1").make_client("s3")
            with sharing_clients():
                Aws("us-east-1").make_client("sts")
        assert fetches.read_text() == so_far
