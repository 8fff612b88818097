"""Every type keeps the tags that it was created with, and can be found by them."""

import pytest

DHCP = [{"Key": "domain-name", "Values": ["a"]}]
# The type's name in a tag specification: how to create one, how to list them, and under which key.
TYPES = {
    "vpc": ("create_vpc", lambda **_: {"CidrBlock": "10.1.0.0/16"}, "Vpcs"),
    "subnet": (
        "create_subnet",
        lambda vpc, n, **_: {"VpcId": vpc, "CidrBlock": f"10.0.1{n}.0/24"},
        "Subnets",
    ),
    "internet-gateway": ("create_internet_gateway", lambda **_: {}, "InternetGateways"),
    "egress-only-internet-gateway": (
        "create_egress_only_internet_gateway",
        lambda vpc, **_: {"VpcId": vpc},
        "EgressOnlyInternetGateways",
    ),
    "natgateway": (
        "create_nat_gateway",
        lambda subnet, **_: {"SubnetId": subnet, "ConnectivityType": "private"},
        "NatGateways",
    ),
    "elastic-ip": ("allocate_address", lambda **_: {}, "Addresses"),
    "route-table": ("create_route_table", lambda vpc, **_: {"VpcId": vpc}, "RouteTables"),
    "security-group": (
        "create_security_group",
        lambda vpc, n, **_: {"VpcId": vpc, "GroupName": f"n{n}", "Description": "d"},
        "SecurityGroups",
    ),
    "security-group-rule": (
        "authorize_security_group_ingress",
        lambda group, n, **_: {"GroupId": group, "IpProtocol": "-1", "CidrIp": f"10.{n}.0.0/16"},
        "SecurityGroupRules",
    ),
    "dhcp-options": (
        "create_dhcp_options",
        lambda **_: {"DhcpConfigurations": DHCP},
        "DhcpOptions",
    ),
    "volume": (
        "create_volume",
        lambda **_: {"AvailabilityZone": "us-east-1a", "Size": 1},
        "Volumes",
    ),
    "key-pair": (
        "create_key_pair",
        lambda n, **_: {"KeyName": f"n{n}", "KeyType": "ed25519"},
        "KeyPairs",
    ),
    "launch-template": (
        "create_launch_template",
        lambda n, **_: {"LaunchTemplateName": f"name{n}", "LaunchTemplateData": {"KeyName": "k"}},
        "LaunchTemplates",
    ),
    "network-interface": (
        "create_network_interface",
        lambda subnet, **_: {"SubnetId": subnet},
        "NetworkInterfaces",
    ),
}
NAME_FILTERS = {
    "security-group": ("group-name", "n1"),
    "key-pair": ("key-name", "n1"),
    "launch-template": ("launch-template-name", "name1"),
}


def tags(n):
    return [{"Key": "Name", "Value": f"n{n}"}, {"Key": f"owner/{n}", "Value": ""}]


def create_three(ec2, kind, **context):
    create, arguments, _ = TYPES[kind]
    for n in range(3):
        specifications = [{"ResourceType": kind, "Tags": tags(n)}]
        getattr(ec2, create)(**arguments(n=n, **context), TagSpecifications=specifications)


def names(resources):
    found = [tag for each in resources for tag in each.get("Tags", each.get("TagSet", []))]
    return sorted(tag["Value"] for tag in found if tag["Key"] == "Name")


@pytest.mark.parametrize("kind", TYPES)
def test_ec2_filters_match_any_of_their_values(ec2, vpc, subnets, group, kind):
    create_three(ec2, kind, vpc=vpc, subnet=subnets[0], group=group)
    key = TYPES[kind][2]
    [describe] = [m for m, api in ec2.meta.method_to_api_mapping.items() if api == f"Describe{key}"]

    def found(name, *values):
        return names(getattr(ec2, describe)(Filters=[{"Name": name, "Values": values}])[key])

    assert found("tag-key", "owner/0", "owner/2", "absent") == ["n0", "n2"]
    assert found("tag-key", "absent", "missing") == []
    assert found("tag:Name", "n1", "n2") == ["n1", "n2"]
    if kind in NAME_FILTERS:
        assert found(*NAME_FILTERS[kind], "absent") == ["n1"]
    if kind == "security-group-rule":
        assert found("group-id", group, "sg-0123456789abcdef0") == ["n0", "n1", "n2"]


def test_interfaces_are_found_by_any_of_their_groups(ec2, vpc, subnets, group):
    other = ec2.create_security_group(VpcId=vpc, GroupName="other", Description="d")["GroupId"]
    ec2.create_network_interface(SubnetId=subnets[0], Groups=[group, other])
    filters = [{"Name": "group-id", "Values": [group, "sg-0123456789abcdef0"]}]
    assert len(ec2.describe_network_interfaces(Filters=filters)["NetworkInterfaces"]) == 1


def test_the_tagging_api_lists_what_moto_leaves_out(aws, ec2):
    for kind in ("dhcp-options", "elastic-ip", "key-pair", "launch-template"):
        create_three(ec2, kind)
    aws.client("events").put_rule(Name="rule", ScheduleExpression="rate(1 day)", Tags=tags(1))
    found = aws.client("resourcegroupstaggingapi").get_resources(TagFilters=[{"Key": "owner/1"}])
    arns = [each["ResourceARN"] for each in found["ResourceTagMappingList"]]
    assert sorted(arn.split(":")[5].split("/")[0] for arn in arns) == [
        "dhcp-options",
        "elastic-ip",
        "key-pair",
        "launch-template",
        "rule",
    ]
