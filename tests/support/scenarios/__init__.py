"""Specs that between them make a task of every kind, each with what it needs to exist first."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

EXAMPLES = Path(__file__).parents[3] / "examples"
SERVERS = {"aws": "aws_server", "gce": "google_server", "gke": "google_server"}
PROJECT, REGION = "example-project", "us-central1"


def unchanged(server, text):
    return text


def new_vpc(ec2, cidr):
    vpc = ec2.create_vpc(CidrBlock=cidr)["Vpc"]["VpcId"]
    ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
    gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
    return vpc


def with_shared_group(server, text):
    ec2 = server.client("ec2", "eu-west-1")
    vpc = new_vpc(ec2, "10.40.0.0/16")
    group = ec2.create_security_group(GroupName="office", Description="Ours", VpcId=vpc)["GroupId"]
    ec2.authorize_security_group_ingress(
        GroupId=group, IpProtocol="tcp", FromPort=9100, ToPort=9100, CidrIp="10.0.0.0/8"
    )
    return text.replace("vpc-0123456789abcdef0", vpc).replace("sg-0123456789abcdef0", group)


def with_shared_subnet(server, text):
    """Also with an existing key pair, and an image that a parameter names."""
    ec2 = server.client("ec2")
    vpc = new_vpc(ec2, "10.10.0.0/16")
    subnet = ec2.create_subnet(VpcId=vpc, CidrBlock="10.10.0.0/20", AvailabilityZone="us-east-1a")
    ec2.create_key_pair(KeyName="operators")
    amd64 = ec2.describe_images(Filters=[{"Name": "architecture", "Values": ["x86_64"]}])["Images"]
    server.client("ssm").put_parameter(
        Name="/images/node", Type="String", Value=amd64[0]["ImageId"]
    )
    return (
        text.replace("  subnets:\n", f"  networkID: {vpc}\n  sshKeyName: operators\n  subnets:\n")
        .replace("type: Public, cidr:", f"type: Public, id: {subnet['Subnet']['SubnetId']}, cidr:")
        .replace("  role: Node\n", "  role: Node\n  image: ssm:/images/node\n")
    )


def with_shared_network(server, text):
    """A network and a subnetwork of the project's own, and an account that exists."""
    compute = server.client("compute")
    network = {"name": "office", "autoCreateSubnetworks": False}
    server.finish(compute.networks().insert(project=PROJECT, body=network).execute())
    subnet = {"name": "floor", "network": "global/networks/office", "ipCidrRange": "10.0.16.0/20"}
    insert = compute.subnetworks().insert(project=PROJECT, region=REGION, body=subnet)
    server.finish(insert.execute())
    shared = "  networkID: office\n  cloudConfig: {gceServiceAccount: default}\n  subnets:\n"
    return text.replace("  subnets:\n", shared).replace("Public, cidr:", "Public, id: floor, cidr:")


def with_certificate(server, text):
    """Also with an address that someone has reserved."""
    compute = server.client("compute")
    certificate = {"name": "shop", "type": "MANAGED", "managed": {"domains": ["shop.example.com"]}}
    server.finish(compute.sslCertificates().insert(project=PROJECT, body=certificate).execute())
    server.finish(
        compute.globalAddresses().insert(project=PROJECT, body={"name": "shop"}).execute()
    )
    annotations = (
        "ingress.gcp.kubernetes.io/pre-shared-cert: shop, "
        "kubernetes.io/ingress.global-static-ip-name: shop"
    )
    return text.replace("{name: web,", f"{{name: web, annotations: {{{annotations}}},")


def with_ranges_and_account(server, text):
    """A subnetwork with named secondary ranges, and an account for the nodes."""
    ranges = {"pods": "10.64.0.0/17", "services": "10.65.0.0/22"}
    subnet = {
        "name": "orchard",
        "network": "global/networks/default",
        "ipCidrRange": "10.0.16.0/20",
        "secondaryIpRanges": [{"rangeName": n, "ipCidrRange": cidr} for n, cidr in ranges.items()],
    }
    subnets = server.client("compute").subnetworks()
    server.finish(subnets.insert(project=PROJECT, region="europe-west4", body=subnet).execute())
    accounts = server.client("iam").projects().serviceAccounts()
    account = accounts.create(name=f"projects/{PROJECT}", body={"accountId": "orchard"}).execute()
    names = "    clusterSecondaryRangeName: pods\n    servicesSecondaryRangeName: services\n"
    reference = f"    serviceAccountRef: {{external: {account['email']}}}\n"
    return (
        text.replace("    name: default\n", "    name: orchard\n")
        .replace("  ipAllocationPolicy:\n", f"  ipAllocationPolicy:\n{names}")
        .replace("  nodeConfig:\n", f"  nodeConfig:\n{reference}")
    )


@dataclass(frozen=True)
class Scenario:
    example: str
    prepare: Callable = unchanged
    """Makes what the spec shares, and returns the spec with their ids in it."""
    source: str = ""
    """The spec, if it is not the example itself. It has a group called `nodes`."""

    @property
    def platform(self):
        return self.example.partition("-")[0]

    @property
    def text(self):
        return self.source or (EXAMPLES / f"{self.example}.yaml").read_text()


SCENARIOS = {
    **{path.stem: Scenario(path.stem) for path in sorted(EXAMPLES.glob("*.yaml"))},
    "aws-shared-security-group": Scenario("aws-shared-security-group", with_shared_group),
    "aws-shared-subnet": Scenario("aws-public", with_shared_subnet),
    "gce-shared-network": Scenario("gce-public", with_shared_network),
    "gce-https": Scenario("gce-ingress", with_certificate),
    "gke-named-ranges": Scenario("gke", with_ranges_and_account),
}


def all_scenarios():
    """These, and the `SCENARIOS` of each module of this package."""
    found = dict(SCENARIOS)
    for module in pkgutil.iter_modules(__path__):
        found |= importlib.import_module(f"{__name__}.{module.name}").SCENARIOS
    return found
