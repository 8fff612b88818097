"""An IPv6 cluster with a subnet of each type, and one in a further range of the network."""

from tests.support.scenarios import Scenario, new_vpc
from tests.support.specs import edited

SUBNETS = """\
    - {name: utility, zone: us-east-1a, type: Utility, cidr: 10.10.0.0/20, ipv6CIDR: /64#0}
    - {name: public, zone: us-east-1a, type: Public, cidr: 10.10.16.0/20, ipv6CIDR: /64#1}
    - {name: dual, zone: us-east-1a, type: DualStack, cidr: 10.11.0.0/20, ipv6CIDR: /64#2}
    - {name: only, zone: us-east-1a, type: Private, ipv6CIDR: /64#1a}
"""
TEXT = edited(
    "aws-public",
    ("    - {name: us-east-1a, zone: us-east-1a, type: Public, cidr: 10.10.0.0/20}\n", SUBNETS),
    ("  networking:", "  additionalNetworkCIDRs: [10.11.0.0/16]\n  networking:"),
    ("  networking:", "  nonMasqueradeCIDR: ::/0\n  networking:"),
    ("maxSize: 1\n  subnets: [us-east-1a]", "maxSize: 1\n  subnets: [dual]"),
    ("subnets: [us-east-1a]", "subnets: [only]"),
)


def in_shared_network(server, text):
    ec2 = server.client("ec2")
    vpc = new_vpc(ec2, "10.10.0.0/16")
    ec2.associate_vpc_cidr_block(VpcId=vpc, CidrBlock="10.11.0.0/16")
    ec2.associate_vpc_cidr_block(VpcId=vpc, AmazonProvidedIpv6CidrBlock=True)
    ec2.create_egress_only_internet_gateway(VpcId=vpc)
    return text.replace("  networking:", f"  networkID: {vpc}\n  networking:")


SCENARIOS = {
    "aws-ipv6": Scenario("aws-public", source=TEXT),
    "aws-shared-ipv6": Scenario("aws-public", in_shared_network, TEXT),
}
