"""What each program on a cluster's machines may do in AWS.

Most reads cannot be narrowed to a resource. Writes reach only what has the cluster's tag.
"""

from collections.abc import Callable, Iterator

from boatyard.model.aws import termination
from boatyard.model.aws.statements import Statement, allow, arn, born_owned, owned
from boatyard.model.builder import Build
from boatyard.spec.group import Role

Needs = Callable[[Build], Iterator[Statement]]


def _of(service: str, actions: str) -> list[str]:
    return [f"{service}:{action}" for action in actions.split()]


def machine(b: Build) -> Iterator[Statement]:
    yield allow("ec2:DescribeInstances", "ec2:DescribeRegions")


def container_registry(b: Build) -> Iterator[Statement]:
    if b.spec.cluster.iam.allow_container_registry:
        pulls = """BatchCheckLayerAvailability BatchGetImage DescribeRepositories
            GetAuthorizationToken GetDownloadUrlForLayer GetRepositoryPolicy ListImages"""
        yield allow(*_of("ecr", pulls))


def cloud_controller(b: Build) -> Iterator[Statement]:
    """Nodes' addresses, pods' routes, and the security groups of Services."""
    spec = b.spec
    reads = """DescribeAvailabilityZones DescribeInstances DescribeInstanceTopology
        DescribeRouteTables DescribeSecurityGroups DescribeSubnets DescribeVpcs"""
    writes = """AuthorizeSecurityGroupIngress CreateRoute DeleteRoute DeleteSecurityGroup
        ModifyInstanceAttribute RevokeSecurityGroupIngress"""
    groups = arn(spec, "ec2", "security-group/*")
    yield allow(*_of("ec2", reads))
    yield allow(*_of("ec2", writes), when=owned(spec))
    # The call is checked against the new group and against its network, which gets no tag.
    yield allow("ec2:CreateSecurityGroup", on=groups, when=born_owned(spec))
    yield allow("ec2:CreateSecurityGroup", on=arn(spec, "ec2", "vpc/*"))
    creating = {"ec2:CreateAction": "CreateSecurityGroup"}
    yield allow("ec2:CreateTags", on=groups, when=born_owned(spec, creating))


def service_load_balancers(b: Build) -> Iterator[Statement]:
    """The cloud controller's load balancers, for Services of that type."""
    spec, elb = b.spec, "elasticloadbalancing"
    reads = """DescribeListeners DescribeLoadBalancerAttributes DescribeLoadBalancerPolicies
        DescribeLoadBalancers DescribeTargetGroupAttributes DescribeTargetGroups
        DescribeTargetHealth"""
    creations = "CreateListener CreateLoadBalancer CreateTargetGroup"
    writes = """AddTags ApplySecurityGroupsToLoadBalancer AttachLoadBalancerToSubnets
        ConfigureHealthCheck CreateListener CreateLoadBalancerListeners CreateLoadBalancerPolicy
        DeleteListener DeleteLoadBalancer DeleteLoadBalancerListeners DeleteTargetGroup
        DeregisterInstancesFromLoadBalancer DeregisterTargets DetachLoadBalancerFromSubnets
        ModifyListener ModifyLoadBalancerAttributes ModifyTargetGroup ModifyTargetGroupAttributes
        RegisterInstancesWithLoadBalancer RegisterTargets SetLoadBalancerPoliciesForBackendServer
        SetLoadBalancerPoliciesOfListener"""
    yield allow(*_of(elb, reads))
    yield allow(*_of(elb, writes), when=owned(spec))
    # A listener is made on a load balancer that exists, so it is among the writes.
    yield allow(f"{elb}:CreateLoadBalancer", f"{elb}:CreateTargetGroup", when=born_owned(spec))
    creating = {f"{elb}:CreateAction": creations.split()}
    yield allow(f"{elb}:AddTags", when=born_owned(spec, creating))
    # An account's first load balancer makes the role that the service itself uses.
    for_balancers = {"StringEquals": {"iam:AWSServiceName": f"{elb}.amazonaws.com"}}
    yield allow("iam:CreateServiceLinkedRole", when=for_balancers)


def ebs_csi_driver(b: Build) -> Iterator[Statement]:
    spec = b.spec
    reads = """DescribeAvailabilityZones DescribeInstances DescribeSnapshots DescribeTags
        DescribeVolumes DescribeVolumesModifications DescribeVolumeStatus"""
    volumes, snapshots = arn(spec, "ec2", "volume/*"), arn(spec, "ec2", "snapshot/*")
    yield allow(*_of("ec2", reads))
    yield allow("ec2:AttachVolume", "ec2:DetachVolume", "ec2:ModifyVolume", when=owned(spec))
    # etcd's volumes have the cluster's tag too, but not the driver's.
    drivers = {"aws:ResourceTag/ebs.csi.aws.com/cluster": "true"}
    yield allow("ec2:DeleteSnapshot", "ec2:DeleteVolume", when=owned(spec, drivers))
    # Each creation is checked against what it makes and against what it copies.
    for action, made, source in (
        ("ec2:CreateVolume", volumes, snapshots),
        ("ec2:CreateSnapshot", snapshots, volumes),
    ):
        yield allow(action, on=made, when=born_owned(spec))
        yield allow(action, on=source, when=owned(spec))
    creating = {"ec2:CreateAction": ["CreateSnapshot", "CreateVolume"]}
    yield allow("ec2:CreateTags", on=[snapshots, volumes], when=born_owned(spec, creating))


def termination_handler(b: Build) -> Iterator[Statement]:
    if termination.has_queue(b.spec):
        reads = _of("autoscaling", "DescribeAutoScalingInstances DescribeTags")
        yield allow(*reads, "ec2:DescribeInstances")
        yield allow("autoscaling:CompleteLifecycleAction", when=owned(b.spec))
        yield allow("sqs:DeleteMessage", "sqs:ReceiveMessage", on=termination.queue_arn(b))


NEEDS: dict[Role, list[Needs]] = {
    Role.CONTROL_PLANE: [
        machine,
        container_registry,
        cloud_controller,
        service_load_balancers,
        ebs_csi_driver,
        termination_handler,
    ],
    Role.NODE: [machine, container_registry],
}
