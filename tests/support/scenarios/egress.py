"""A cluster whose zones each leave by another way, with its API's name in a private zone."""

from tests.support.scenarios import Scenario
from tests.support.specs import edited

SUBNET = "    - {name: us-east-1a, zone: us-east-1a, type: Public, cidr: 10.10.0.0/20}\n"
PRIVATE_SUBNETS = """\
    - {name: a, zone: us-east-1a, type: Private, cidr: 10.10.16.0/20, publicIP: 198.51.100.7}
    - {name: b, zone: us-east-1b, type: Private, cidr: 10.10.32.0/20, egress: i-router}
    - {name: c, zone: us-east-1c, type: Private, cidr: 10.10.48.0/20, egress: External}
    - name: d
      zone: us-east-1d
      type: Private
      cidr: 10.10.64.0/20
      egress: tgw-hub
      additionalRoutes:
        - {cidr: 192.168.0.0/24, target: nat-office}
        - {cidr: pl-office, target: tgw-hub}
"""
SPEC = edited(
    "aws-public",
    (SUBNET, SUBNET + PRIVATE_SUBNETS),
    ("  subnets:\n", "  topology: {dns: {type: Private}}\n  subnets:\n"),
    ("kubernetesApiAccess: [", "kubernetesApiAccess: [pl-office, "),
)


def with_ways_out(server, text):
    """The sandbox lets a route lead into another VPC, which spares making the cluster's first."""
    ec2 = server.client("ec2")
    vpc = ec2.create_vpc(CidrBlock="10.99.0.0/16")["Vpc"]["VpcId"]
    subnet = ec2.create_subnet(VpcId=vpc, CidrBlock="10.99.0.0/24")["Subnet"]["SubnetId"]
    server.client("route53").create_hosted_zone(
        Name="example.com",
        CallerReference="office",
        HostedZoneConfig={"PrivateZone": True},
        VPC={"VPCId": vpc, "VPCRegion": "us-east-1"},
    )
    image = ec2.describe_images()["Images"][0]["ImageId"]
    router = ec2.run_instances(ImageId=image, MinCount=1, MaxCount=1, SubnetId=subnet)
    address = ec2.allocate_address(Domain="vpc")["AllocationId"]
    gateway = ec2.create_nat_gateway(SubnetId=subnet, AllocationId=address)
    office = ec2.create_managed_prefix_list(
        PrefixListName="office", MaxEntries=1, AddressFamily="IPv4"
    )
    ids = {
        "198.51.100.7": ec2.allocate_address(Domain="vpc")["PublicIp"],
        "i-router": router["Instances"][0]["InstanceId"],
        "tgw-hub": ec2.create_transit_gateway()["TransitGateway"]["TransitGatewayId"],
        "nat-office": gateway["NatGateway"]["NatGatewayId"],
        "pl-office": office["PrefixList"]["PrefixListId"],
    }
    for placeholder, real in ids.items():
        text = text.replace(placeholder, real)
    return text


SCENARIOS = {"aws-ways-out": Scenario("aws-public", with_ways_out, SPEC)}
