"""Spot, mixed and warm groups, with extra volumes and other people's load balancers."""

from tests.support.scenarios import Scenario
from tests.support.specs import edited

TARGETS = "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/shop/0123456789abcdef"
KEY = "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab"

NODES = f"""\
  warmPool: {{minSize: 1, maxSize: 3, enableLifecycleHook: true}}
  compressUserData: true
  cpuCredits: standard
  tenancy: dedicated
  instanceProtection: true
  suspendProcesses: [AZRebalance]
  rootVolumeEncryptionKey: {KEY}
  rootVolumeOptimization: true
  volumes: [{{device: /dev/xvdd, size: 20, key: "{KEY}"}}]
  volumeMounts: [{{device: /dev/xvdd, path: /data, filesystem: xfs}}]
  externalLoadBalancers: [{{loadBalancerName: shop}}, {{targetGroupArn: "{TARGETS}"}}]
"""
MIXED = """\
  maxPrice: "0.10"
  capacityRebalance: true
  mixedInstancesPolicy: {instances: [m5.xlarge, m5.large], onDemandAboveBase: 0}
  externalLoadBalancers: [{loadBalancerName: shop}]
"""
SIZED = """\
  mixedInstancesPolicy:
    spotAllocationStrategy: capacity-optimized
    instanceRequirements: {cpu: {min: 2, max: 8}, memory: {min: 4Gi}, excludedInstanceTypes: [t2.*]}
"""
SPOT = '  maxPrice: "0.2"\n'


def spec(nodes="", **others):
    """The public example, with these lines in `nodes` and a further group for each keyword."""
    text = edited("aws-public")
    group = text.rpartition("---\n")[2]
    more = (group.replace("name: nodes", f"name: {name}") + lines for name, lines in others.items())
    return "---\n".join([text + nodes, *more])


def with_balancers(server, text):
    ec2 = server.client("ec2")
    vpc = ec2.describe_vpcs(Filters=[{"Name": "is-default", "Values": ["true"]}])["Vpcs"][0]
    server.client("elb").create_load_balancer(
        LoadBalancerName="shop",
        Listeners=[{"Protocol": "TCP", "LoadBalancerPort": 80, "InstancePort": 80}],
        AvailabilityZones=["us-east-1a"],
    )
    made = server.client("elbv2").create_target_group(
        Name="shop", Protocol="TCP", Port=80, VpcId=vpc["VpcId"]
    )
    return text.replace(TARGETS, made["TargetGroups"][0]["TargetGroupArn"])


SOURCE = spec(NODES, mixed=MIXED, sized=SIZED, spot=SPOT)
SCENARIOS = {"aws-scaling": Scenario("aws-public", with_balancers, SOURCE)}
