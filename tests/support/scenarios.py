"""Specs that between them make a task of every kind, each with what it needs to exist first."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def unchanged(client, text):
    return text


def _network(ec2, cidr):
    vpc = ec2.create_vpc(CidrBlock=cidr)["Vpc"]["VpcId"]
    ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
    gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    return vpc


def with_shared_group(client, text):
    ec2 = client("ec2")
    vpc = _network(ec2, "10.40.0.0/16")
    group = ec2.create_security_group(GroupName="office", Description="Ours", VpcId=vpc)["GroupId"]
    ec2.authorize_security_group_ingress(
        GroupId=group, IpProtocol="tcp", FromPort=9100, ToPort=9100, CidrIp="10.0.0.0/8"
    )
    return text.replace("vpc-0123456789abcdef0", vpc).replace("sg-0123456789abcdef0", group)


def with_shared_subnet(client, text):
    """Also with an existing key pair, and an image that a parameter names."""
    ec2 = client("ec2")
    vpc = _network(ec2, "10.10.0.0/16")
    subnet = ec2.create_subnet(VpcId=vpc, CidrBlock="10.10.0.0/20", AvailabilityZone="us-east-1a")
    ec2.create_key_pair(KeyName="operators")
    amd64 = ec2.describe_images(Filters=[{"Name": "architecture", "Values": ["x86_64"]}])["Images"]
    client("ssm").put_parameter(Name="/images/node", Type="String", Value=amd64[0]["ImageId"])
    return (
        text.replace("  subnets:\n", f"  networkID: {vpc}\n  sshKeyName: operators\n  subnets:\n")
        .replace("type: Public, cidr:", f"type: Public, id: {subnet['Subnet']['SubnetId']}, cidr:")
        .replace("  role: Node\n", "  role: Node\n  image: ssm:/images/node\n")
    )


@dataclass(frozen=True)
class Scenario:
    example: str
    prepare: Callable = unchanged
    """Makes what the spec shares, and returns the spec with their ids in it."""

    @property
    def text(self):
        return (EXAMPLES / f"{self.example}.yaml").read_text()


AWS_SCENARIOS = {
    **{path.stem: Scenario(path.stem) for path in sorted(EXAMPLES.glob("aws-*.yaml"))},
    "aws-shared-security-group": Scenario("aws-shared-security-group", with_shared_group),
    "aws-shared-subnet": Scenario("aws-public", with_shared_subnet),
}
