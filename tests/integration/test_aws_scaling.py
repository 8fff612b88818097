import base64
import gzip

import pytest

from boatyard.clouds.aws import Aws
from boatyard.tasks.aws.autoscaling_group import AutoscalingGroup
from tests.support.scenarios.groups import KEY, MIXED, NODES, spec, with_balancers


@pytest.mark.slow
def test_two_groups_trade_their_settings_and_others_additions_stay(aws, boatyard, tmp_path):
    path, scaling = tmp_path / "cluster.yaml", aws.client("autoscaling")

    def update(text, *flags):
        path.write_text(text)
        return boatyard("update", "cluster", "-f", path, "-o", "json", *flags).json()["changes"]

    def group(name):
        names = [f"{name}.dev.example.com"]
        reply = scaling.describe_auto_scaling_groups(AutoScalingGroupNames=names)
        return reply["AutoScalingGroups"][0]

    warm = with_balancers(aws, NODES)
    update(spec(warm, other=MIXED), "--yes")
    nodes = group("nodes")
    assert nodes["WarmPoolConfiguration"]["MaxGroupPreparedCapacity"] == 3
    assert nodes["NewInstancesProtectedFromScaleIn"]
    assert (nodes["LoadBalancerNames"], len(nodes["TargetGroupARNs"])) == (["shop"], 1)
    data = aws.client("ec2").describe_launch_template_versions(
        LaunchTemplateName="nodes.dev.example.com"
    )["LaunchTemplateVersions"][0]["LaunchTemplateData"]
    assert b"#cloud-config" in gzip.decompress(base64.b64decode(data["UserData"]))
    assert [disk["Ebs"]["KmsKeyId"] for disk in data["BlockDeviceMappings"]] == [KEY, KEY]

    mixed = AutoscalingGroup(
        name="other.dev.example.com", min_size=1, max_size=2, subnets=(), launch_template=""
    )
    fleet = mixed.fleet(Aws("us-east-1"))
    assert fleet.template.name == mixed.name
    assert [machine.is_current for machine in fleet.machines] == [True]

    aws.client("elb").create_load_balancer(
        LoadBalancerName="theirs",
        Listeners=[{"Protocol": "TCP", "LoadBalancerPort": 80, "InstancePort": 80}],
        AvailabilityZones=["us-east-1a"],
    )
    which = {"AutoScalingGroupName": "nodes.dev.example.com"}
    scaling.attach_load_balancers(**which, LoadBalancerNames=["theirs"])
    scaling.suspend_processes(**which, ScalingProcesses=["ScheduledActions"])
    traded = spec(MIXED.partition("  externalLoadBalancers")[0], other=warm)
    update(traded, "--yes")
    nodes, other = group("nodes"), group("other")
    assert (nodes["LoadBalancerNames"], nodes["TargetGroupARNs"]) == (["theirs"], [])
    assert [one["ProcessName"] for one in nodes["SuspendedProcesses"]] == ["ScheduledActions"]
    assert nodes["MixedInstancesPolicy"]["InstancesDistribution"]["SpotMaxPrice"] == "0.10"
    assert "WarmPoolConfiguration" not in nodes
    assert "MixedInstancesPolicy" not in other
    assert other["WarmPoolConfiguration"]["MinSize"] == 1
    assert update(traded) == []
