"""Everything in an account as plain data, so that before and after can be compared."""

EC2_LISTINGS = {
    "describe_addresses": "Addresses",
    "describe_dhcp_options": "DhcpOptions",
    "describe_egress_only_internet_gateways": "EgressOnlyInternetGateways",
    "describe_internet_gateways": "InternetGateways",
    "describe_key_pairs": "KeyPairs",
    "describe_launch_templates": "LaunchTemplates",
    "describe_network_acls": "NetworkAcls",
    "describe_network_interfaces": "NetworkInterfaces",
    "describe_route_tables": "RouteTables",
    "describe_security_group_rules": "SecurityGroupRules",
    "describe_security_groups": "SecurityGroups",
    "describe_subnets": "Subnets",
    "describe_volumes": "Volumes",
    "describe_vpcs": "Vpcs",
}


def snapshot(client):
    """Return a list of things for each type of resource. `client` takes a service's name."""
    found = {}
    for service, read in READERS.items():
        found.update(read(client(service)))
    return _ordered(found)


def _ordered(value):
    if isinstance(value, dict):
        return {key: _ordered(value[key]) for key in sorted(value) if key != "ResponseMetadata"}
    if isinstance(value, list):
        return sorted(map(_ordered, value), key=repr)
    return value


def _all(client, operation, key, **arguments):
    if not client.can_paginate(operation):
        return getattr(client, operation)(**arguments).get(key, [])
    pages = client.get_paginator(operation).paginate(**arguments)
    return [item for page in pages for item in page.get(key, [])]


def _ec2(ec2):
    for operation, key in EC2_LISTINGS.items():
        yield key, _all(ec2, operation, key)
    # AWS goes on listing these two for a while after they are gone.
    gateways = _all(ec2, "describe_nat_gateways", "NatGateways")
    yield "NatGateways", [gateway for gateway in gateways if gateway["State"] != "deleted"]
    reservations = _all(ec2, "describe_instances", "Reservations")
    instances = [instance for each in reservations for instance in each["Instances"]]
    yield "Instances", [each for each in instances if each["State"]["Name"] != "terminated"]
    versions = "describe_launch_template_versions", "LaunchTemplateVersions"
    yield "LaunchTemplateVersions", _all(ec2, *versions, Versions=["$Latest"])


def _autoscaling(client):
    groups = _all(client, "describe_auto_scaling_groups", "AutoScalingGroups")
    for group in groups:
        name = {"AutoScalingGroupName": group["AutoScalingGroupName"]}
        group["Hooks"] = _all(client, "describe_lifecycle_hooks", "LifecycleHooks", **name)
    yield "AutoScalingGroups", groups


def _elbv2(elb):
    balancers = _all(elb, "describe_load_balancers", "LoadBalancers")
    for balancer in balancers:
        arn = {"LoadBalancerArn": balancer["LoadBalancerArn"]}
        balancer["Listeners"] = _all(elb, "describe_listeners", "Listeners", **arn)
        balancer["Attributes"] = elb.describe_load_balancer_attributes(**arn)["Attributes"]
        balancer["Tags"] = elb.describe_tags(ResourceArns=[*arn.values()])["TagDescriptions"]
    yield "LoadBalancers", balancers
    groups = _all(elb, "describe_target_groups", "TargetGroups")
    for group in groups:
        arn = group["TargetGroupArn"]
        group["Attributes"] = elb.describe_target_group_attributes(TargetGroupArn=arn)["Attributes"]
        group["Tags"] = elb.describe_tags(ResourceArns=[arn])["TagDescriptions"]
    yield "TargetGroups", groups


def _iam(iam):
    roles = _all(iam, "list_roles", "Roles")
    for role in roles:
        name = {"RoleName": role["RoleName"]}
        role["Tags"] = _all(iam, "list_role_tags", "Tags", **name)
        role["Attached"] = _all(iam, "list_attached_role_policies", "AttachedPolicies", **name)
        role["Inline"] = {
            policy: iam.get_role_policy(PolicyName=policy, **name)["PolicyDocument"]
            for policy in _all(iam, "list_role_policies", "PolicyNames", **name)
        }
    yield "Roles", roles
    profiles = _all(iam, "list_instance_profiles", "InstanceProfiles")
    for profile in profiles:
        profile |= iam.get_instance_profile(InstanceProfileName=profile["InstanceProfileName"])[
            "InstanceProfile"
        ]
    yield "InstanceProfiles", profiles
    yield "Policies", _all(iam, "list_policies", "Policies", Scope="Local")


def _route53(dns):
    zones = _all(dns, "list_hosted_zones", "HostedZones")
    for zone in zones:
        zone["Records"] = _all(
            dns, "list_resource_record_sets", "ResourceRecordSets", HostedZoneId=zone["Id"]
        )
    yield "HostedZones", zones


def _sqs(sqs):
    queues = [
        sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])
        | sqs.list_queue_tags(QueueUrl=url)
        for url in _all(sqs, "list_queues", "QueueUrls")
    ]
    yield "Queues", queues


def _events(events):
    rules = _all(events, "list_rules", "Rules")
    for rule in rules:
        rule["Targets"] = _all(events, "list_targets_by_rule", "Targets", Rule=rule["Name"])
        rule["Tags"] = events.list_tags_for_resource(ResourceARN=rule["Arn"])["Tags"]
    yield "EventRules", rules


def _s3(s3):
    objects = [
        {"Bucket": bucket["Name"], "Key": item["Key"], "ETag": item["ETag"]}
        for bucket in _all(s3, "list_buckets", "Buckets")
        for item in _all(s3, "list_objects_v2", "Contents", Bucket=bucket["Name"])
    ]
    yield "Objects", objects


READERS = {
    "ec2": _ec2,
    "autoscaling": _autoscaling,
    "elbv2": _elbv2,
    "iam": _iam,
    "route53": _route53,
    "sqs": _sqs,
    "events": _events,
    "s3": _s3,
}
