"""The sandbox's launch templates, auto-scaling groups and instances behave as AWS's do."""

import pytest

NAME = {"AutoScalingGroupName": "nodes"}
TEMPLATE = {"LaunchTemplateName": "nodes"}
HOOK = {"LifecycleHookName": "drain", "LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING"}


def tags(**pairs):
    return [{"Key": key, "Value": value} for key, value in pairs.items()]


@pytest.fixture
def scaling(aws):
    return aws.client("autoscaling")


@pytest.fixture
def data(ec2, image, group):
    data = {
        "ImageId": image,
        "InstanceType": "t3.medium",
        "IamInstanceProfile": {"Name": "nodes"},
        "UserData": "aGVsbG8=",
        "Monitoring": {"Enabled": False},
        "MetadataOptions": {"HttpTokens": "required", "HttpPutResponseHopLimit": 1},
        "BlockDeviceMappings": [
            {"DeviceName": "/dev/sda1", "Ebs": {"VolumeSize": 64, "Encrypted": True}},
            {"DeviceName": "/dev/sdc", "VirtualName": "ephemeral0"},
        ],
        "NetworkInterfaces": [
            {"DeviceIndex": 0, "AssociatePublicIpAddress": True, "Groups": [group]}
        ],
        "TagSpecifications": [{"ResourceType": "volume", "Tags": tags(on="disk")}],
    }
    ec2.create_launch_template(
        **TEMPLATE,
        LaunchTemplateData=data,
        VersionDescription="first",
        TagSpecifications=[{"ResourceType": "launch-template", "Tags": tags(on="template")}],
    )
    return data


@pytest.fixture
def create_group(scaling, subnets, data):
    def create(size=0, **settings):
        if "MixedInstancesPolicy" not in settings:
            settings["LaunchTemplate"] = TEMPLATE | {"Version": "$Latest"}
        scaling.create_auto_scaling_group(
            **NAME, MinSize=size, MaxSize=size, VPCZoneIdentifier=",".join(subnets), **settings
        )

    return create


def described(scaling):
    [group] = scaling.describe_auto_scaling_groups()["AutoScalingGroups"]
    return group


def latest_versions(ec2):
    return ec2.describe_launch_template_versions(Versions=["$Latest"])["LaunchTemplateVersions"]


def test_template_data_comes_back_as_given(ec2, data):
    [version] = latest_versions(ec2)
    assert (version["LaunchTemplateData"], version["VersionDescription"]) == (data, "first")
    change = {"InstanceType": "t3.large"}
    ec2.create_launch_template_version(
        **TEMPLATE, SourceVersion="1", LaunchTemplateData=change, VersionDescription="second"
    )
    [version] = latest_versions(ec2)
    assert version["LaunchTemplateData"] == data | change
    assert version["VersionDescription"] == "second"


def test_a_templates_tags_can_change(ec2, data):
    [template] = ec2.describe_launch_templates()["LaunchTemplates"]
    ec2.create_tags(Resources=[template["LaunchTemplateId"]], Tags=tags(on="later"))
    assert ec2.describe_launch_templates()["LaunchTemplates"][0]["Tags"] == tags(on="later")


def test_no_template_is_left_out_of_a_listing(ec2):
    for n in range(17):
        ec2.create_launch_template(LaunchTemplateName=f"t-{n}", LaunchTemplateData={"KeyName": "k"})
    assert len(latest_versions(ec2)) == 17
    pages = ec2.get_paginator("describe_launch_templates").paginate(MaxResults=10)
    assert [len(page["LaunchTemplates"]) for page in pages] == [10, 7]


def test_a_group_has_a_unique_name_and_is_found_by_its_tags(scaling, create_group, refused):
    create_group(Tags=tags(owner="me"))
    with refused("AlreadyExists"):
        create_group()
    for keys, count in ((["owner", "absent"], 1), (["absent"], 0)):
        found = scaling.describe_auto_scaling_groups(Filters=[{"Name": "tag-key", "Values": keys}])
        assert len(found["AutoScalingGroups"]) == count


def test_a_group_keeps_its_settings(scaling, create_group, refused):
    create_group(MaxInstanceLifetime=86400)
    assert described(scaling)["MaxInstanceLifetime"] == 86400
    assert described(scaling)["HealthCheckGracePeriod"] == 0
    change = {"MaxInstanceLifetime": 172800, "CapacityRebalance": True, "DefaultCooldown": 7}
    scaling.update_auto_scaling_group(**NAME, **change)
    assert change.items() <= described(scaling).items()
    with refused("ValidationError"):
        scaling.update_auto_scaling_group(**NAME, MaxInstanceLifetime=60)
    scaling.update_auto_scaling_group(**NAME, MaxInstanceLifetime=0)
    assert "MaxInstanceLifetime" not in described(scaling)


def test_metrics_are_enabled_and_disabled_one_by_one(scaling, create_group):
    create_group()
    for metric in ("GroupMinSize", "GroupMaxSize", "GroupTotalInstances"):
        scaling.enable_metrics_collection(**NAME, Granularity="1Minute", Metrics=[metric])
    scaling.disable_metrics_collection(**NAME, Metrics=["GroupMaxSize"])
    enabled = [each["Metric"] for each in described(scaling)["EnabledMetrics"]]
    assert enabled == ["GroupMinSize", "GroupTotalInstances"]


def test_a_mixed_policy_survives_an_update(scaling, create_group):
    template = {
        "LaunchTemplateSpecification": TEMPLATE,
        "Overrides": [{"InstanceType": "m5.large"}],
    }
    create_group(MixedInstancesPolicy={"LaunchTemplate": template})
    policy = described(scaling)["MixedInstancesPolicy"]
    scaling.update_auto_scaling_group(**NAME, MinSize=1, MaxSize=1)
    group = described(scaling)
    assert group["MixedInstancesPolicy"] == policy
    assert "LaunchTemplate" not in group
    assert [instance["InstanceType"] for instance in group["Instances"]] == ["m5.large"]


def test_hooks_invent_nothing_and_go_with_their_group(scaling, create_group, refused):
    with refused("ValidationError"):
        scaling.put_lifecycle_hook(**NAME, **HOOK)
    create_group(LifecycleHookSpecificationList=[HOOK])
    [hook] = scaling.describe_lifecycle_hooks(**NAME)["LifecycleHooks"]
    assert not hook.keys() & {"RoleARN", "NotificationTargetARN"}
    scaling.delete_auto_scaling_group(**NAME)
    create_group()
    assert scaling.describe_lifecycle_hooks(**NAME)["LifecycleHooks"] == []


def test_instances_follow_the_latest_template(aws, ec2, create_group, data, subnets, group):
    profile = aws.client("iam").create_instance_profile(InstanceProfileName="nodes")
    ec2.create_launch_template_version(**TEMPLATE, LaunchTemplateData=data | {"KeyName": "second"})
    create_group(2)
    instances = [i for r in ec2.describe_instances()["Reservations"] for i in r["Instances"]]
    assert [instance["SubnetId"] for instance in instances] == subnets
    for instance in instances:
        assert [each["GroupId"] for each in instance["SecurityGroups"]] == [group]
        assert instance["KeyName"] == "second"
        assert instance["IamInstanceProfile"]["Arn"] == profile["InstanceProfile"]["Arn"]
        assert instance["MetadataOptions"]["HttpTokens"] == "required"
        assert "PublicIpAddress" in instance
    volumes = ec2.describe_volumes()["Volumes"]
    assert [(v["Size"], v["Encrypted"], v["Tags"]) for v in volumes] == [
        (64, True, tags(on="disk"))
    ] * 2


def test_force_delete_leaves_nothing(aws, ec2, scaling, create_group, subnets, group, refused):
    before = aws.snapshot()
    create_group(2, NewInstancesProtectedFromScaleIn=True)
    with refused("ResourceInUse"):
        scaling.delete_auto_scaling_group(**NAME)
    with refused("DependencyViolation"):
        ec2.delete_subnet(SubnetId=subnets[1])
    with refused("DependencyViolation"):
        ec2.delete_security_group(GroupId=group)
    ids = [instance["InstanceId"] for instance in described(scaling)["Instances"]]
    scaling.delete_auto_scaling_group(**NAME, ForceDelete=True)
    ec2.terminate_instances(InstanceIds=ids)
    assert aws.snapshot() == before


def test_an_instance_reports_the_version_that_it_was_launched_from(
    ec2, scaling, create_group, data
):
    ec2.create_launch_template_version(**TEMPLATE, LaunchTemplateData=data)
    create_group(1)
    ec2.create_launch_template_version(**TEMPLATE, LaunchTemplateData=data)
    assert described(scaling)["Instances"][0]["LaunchTemplate"]["Version"] == "2"


def test_a_minimum_above_the_maximum_is_refused(scaling, create_group, refused):
    create_group()
    with refused("ValidationError"):
        scaling.update_auto_scaling_group(**NAME, MinSize=1)


def test_an_unknown_template_id_is_not_found(ec2, refused):
    with refused("InvalidLaunchTemplateId.NotFound"):
        ec2.delete_launch_template(LaunchTemplateId="lt-0123456789abcdef0")


def test_a_volume_has_a_default_throughput_and_cannot_shrink(ec2, refused):
    volume = ec2.create_volume(AvailabilityZone="us-east-1a", Size=20, VolumeType="gp3")
    assert volume["Throughput"] == 125
    with refused("InvalidParameterValue"):
        ec2.modify_volume(VolumeId=volume["VolumeId"], Size=10)


def test_a_key_pair_is_deleted_by_id(ec2):
    ec2.delete_key_pair(KeyPairId=ec2.create_key_pair(KeyName="k", KeyType="ed25519")["KeyPairId"])
    assert ec2.describe_key_pairs()["KeyPairs"] == []


def test_a_profiles_tags_are_not_in_the_listing(aws):
    iam = aws.client("iam")
    iam.create_instance_profile(InstanceProfileName="nodes", Tags=tags(owner="me"))
    assert "Tags" not in iam.list_instance_profiles()["InstanceProfiles"][0]
    assert iam.list_instance_profiles(PathPrefix="/other/")["InstanceProfiles"] == []
    assert iam.list_instance_profile_tags(InstanceProfileName="nodes")["Tags"] == tags(owner="me")


def test_a_refresh_replaces_the_instances(ec2, scaling, create_group, data, refused):
    create_group(2)
    ec2.create_launch_template_version(**TEMPLATE, LaunchTemplateData=data)
    started = scaling.start_instance_refresh(**NAME)["InstanceRefreshId"]
    [refresh] = scaling.describe_instance_refreshes(**NAME)["InstanceRefreshes"]
    assert (refresh["InstanceRefreshId"], refresh["Status"]) == (started, "Successful")
    assert [i["LaunchTemplate"]["Version"] for i in described(scaling)["Instances"]] == ["2", "2"]
    assert len(ec2.describe_volumes()["Volumes"]) == 2
    with refused("ValidationError"):
        scaling.start_instance_refresh(**NAME, Preferences={"SkipMatching": True})


def test_a_profile_cannot_lose_a_role_that_it_does_not_hold(aws, refused):
    iam = aws.client("iam")
    iam.create_instance_profile(InstanceProfileName="nodes")
    iam.create_role(RoleName="nodes", AssumeRolePolicyDocument="{}")
    with refused("NoSuchEntity"):
        iam.remove_role_from_instance_profile(InstanceProfileName="nodes", RoleName="nodes")
