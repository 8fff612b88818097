"""The sandbox's network load balancers behave as AWS's do."""

import pytest


@pytest.fixture
def elb(aws):
    return aws.client("elbv2")


@pytest.fixture
def create(elb, subnets, gateway):
    def create(**settings):
        if "SubnetMappings" not in settings:
            settings["Subnets"] = subnets
        return elb.create_load_balancer(Name="api", Type="network", **settings)["LoadBalancers"][0]

    return create


def arn(balancer):
    return {"LoadBalancerArn": balancer["LoadBalancerArn"]}


def test_a_name_is_taken_once(elb, create, vpc, refused):
    assert create()["LoadBalancerArn"] == create()["LoadBalancerArn"]
    with refused("DuplicateLoadBalancerName"):
        create(Scheme="internal")
    elb.create_target_group(Name="api", Protocol="TCP", Port=1, VpcId=vpc)
    with refused("DuplicateTargetGroupName"):
        elb.create_target_group(Name="api", Protocol="TCP", Port=2, VpcId=vpc)


def test_a_new_balancer_has_a_new_dns_name(elb, create):
    first = create()
    elb.delete_load_balancer(**arn(first))
    assert create()["DNSName"] != first["DNSName"]


def test_a_balancer_holds_what_it_uses(ec2, elb, create, vpc, subnets, group, gateway, refused):
    balancer = create(SecurityGroups=[group])
    assert balancer["SecurityGroups"] == [group]
    steps = [
        lambda: ec2.delete_security_group(GroupId=group),
        lambda: ec2.delete_subnet(SubnetId=subnets[1]),
        lambda: ec2.detach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc),
    ]
    for step in steps:
        with refused("DependencyViolation"):
            step()
    elb.delete_load_balancer(**arn(balancer))
    for step in steps:
        step()


def test_subnets_and_groups_can_change(ec2, elb, create, vpc, subnets, group, refused):
    balancer = arn(create(SecurityGroups=[group]))
    other = ec2.create_security_group(VpcId=vpc, GroupName="other", Description="d")["GroupId"]
    assert elb.set_security_groups(**balancer, SecurityGroups=[other])["SecurityGroupIds"] == [
        other
    ]
    with refused("InvalidSecurityGroup"):
        elb.set_security_groups(**balancer, SecurityGroups=["sg-0123456789abcdef0"])
    with refused("SubnetNotFound"):
        elb.set_subnets(**balancer, Subnets=["subnet-0123456789abcdef0"])
    zones = elb.set_subnets(**balancer, Subnets=subnets[:1])["AvailabilityZones"]
    assert [zone["SubnetId"] for zone in zones] == subnets[:1]
    ec2.delete_subnet(SubnetId=subnets[1])
    ec2.delete_security_group(GroupId=group)


def test_a_balancer_made_without_groups_gets_none(elb, create, group, refused):
    with refused("InvalidConfigurationRequest"):
        elb.set_security_groups(**arn(create()), SecurityGroups=[group])


def test_a_mapping_keeps_its_address(ec2, create, subnets):
    address = {"AllocationId": ec2.allocate_address()["AllocationId"]}
    [zone] = create(SubnetMappings=[{"SubnetId": subnets[0], **address}])["AvailabilityZones"]
    assert zone["LoadBalancerAddresses"] == [address]


def test_attributes_are_kept_and_protection_holds(elb, create, refused):
    balancer = arn(create())
    protected = {"Key": "deletion_protection.enabled", "Value": "true"}
    elb.modify_load_balancer_attributes(**balancer, Attributes=[protected])
    attributes = elb.describe_load_balancer_attributes(**balancer)["Attributes"]
    assert protected in attributes
    assert {"Key": "access_logs.s3.enabled", "Value": "false"} in attributes
    with refused("OperationNotPermitted"):
        elb.delete_load_balancer(**balancer)


def test_a_target_group_stays_while_a_listener_forwards_to_it(elb, create, vpc, refused):
    balancer = arn(create())
    made = elb.create_target_group(Name="api", Protocol="TCP", Port=443, VpcId=vpc)
    target = {"TargetGroupArn": made["TargetGroups"][0]["TargetGroupArn"]}
    elb.create_listener(
        **balancer, Protocol="TCP", Port=443, DefaultActions=[{"Type": "forward", **target}]
    )
    [group] = elb.describe_target_groups()["TargetGroups"]
    assert group["LoadBalancerArns"] == [*balancer.values()]
    with refused("ResourceInUse"):
        elb.delete_target_group(**target)
    elb.delete_load_balancer(**balancer)
    assert elb.describe_target_groups()["TargetGroups"][0]["LoadBalancerArns"] == []
    elb.delete_target_group(**target)


def test_a_balancer_has_a_network_arn_and_its_tags(elb, create):
    tags = [{"Key": "owner", "Value": "me"}]
    name = create(Tags=tags)["LoadBalancerArn"]
    assert ":loadbalancer/net/api/" in name
    assert elb.describe_tags(ResourceArns=[name])["TagDescriptions"][0]["Tags"] == tags


def test_a_port_has_one_listener(elb, create, vpc, refused):
    made = elb.create_target_group(Name="api", Protocol="TCP", Port=443, VpcId=vpc)
    forward = {"Type": "forward", "TargetGroupArn": made["TargetGroups"][0]["TargetGroupArn"]}
    request = arn(create()) | {"Port": 443, "DefaultActions": [forward]}
    [listener] = elb.create_listener(**request, Protocol="TCP")["Listeners"]
    assert "SslPolicy" not in listener
    assert elb.create_listener(**request, Protocol="TCP")["Listeners"] == [listener]
    with refused("DuplicateListener"):
        elb.create_listener(**request, Protocol="UDP")


def test_a_target_groups_name_may_hold_two_hyphens_together(elb, vpc):
    tags = [{"Key": "team", "Value": "a"}]
    elb.create_target_group(Name="tcp--a", Protocol="TCP", Port=443, VpcId=vpc, Tags=tags)
    (group,) = elb.describe_target_groups(Names=["tcp--a"])["TargetGroups"]
    assert "/tcp--a/" in group["TargetGroupArn"]
    (described,) = elb.describe_tags(ResourceArns=[group["TargetGroupArn"]])["TagDescriptions"]
    assert described["Tags"] == tags
