"""Makes in the sandbox whatever a spec names, and gives the spec back with the real ids in it.

The spec then differs from the original in these ways:

- Its image is the sandbox's build of the same release.
- If it names something inside a VPC, such as a security group, that VPC becomes its `networkID`.
- A `dnsZone` that cannot hold the cluster's records becomes the cluster's name.
"""

import json
import re
from functools import cached_property
from ipaddress import ip_network
from urllib.parse import urlsplit

from ruamel.yaml import YAML

ANY_POLICY = json.dumps(
    {
        "Version": "2012-10-17",
        "Statement": [{"Effect": "Allow", "Action": "ec2:DescribeRegions", "Resource": "*"}],
    }
)
EC2_TRUST = json.dumps(
    {
        "Version": "2012-10-17",
        "Statement": [
            {
                "Effect": "Allow",
                "Principal": {"Service": "ec2.amazonaws.com"},
                "Action": "sts:AssumeRole",
            }
        ],
    }
)


def documents_of(text):
    return [each for each in YAML(typ="safe").load_all(text) if each]


def cluster_of(documents):
    return next(each["spec"] for each in documents if each["kind"] == "Cluster")


def prepare(server, documents):
    """The spec's text. `server` is the local cloud that the spec is for."""
    cluster = cluster_of(documents)
    name = next(each["metadata"]["name"] for each in documents if each["kind"] == "Cluster")
    if "dnsZone" in cluster and not f".{name}".endswith(f".{cluster['dnsZone']}"):
        cluster["dnsZone"] = name  # No zone takes a record outside its own name.
    maker = {"aws": OnAws, "gce": OnGoogle}[cluster["cloudProvider"]](server, cluster)
    made = {}

    def visit(key, value):
        if isinstance(value, dict):
            return {name: visit(name, each) for name, each in value.items()}
        if isinstance(value, list):
            return [visit(key, each) for each in value]
        if isinstance(value, str):
            for pattern, make in maker.rules().items():
                if re.fullmatch(pattern, f"{key}={value}"):
                    if (pattern, value) not in made:
                        made[pattern, value] = make(value) or value
                    return made[pattern, value]
        return value

    documents = visit("", documents)
    maker.finish(cluster_of(documents))
    return "\n---\n".join(json.dumps(each, indent=1, default=str) for each in documents)


def _bucket_name(value):
    return urlsplit(value).netloc or value


class OnAws:
    def __init__(self, server, cluster):
        self.cluster = cluster
        self.zone = next(each["zone"] for each in cluster["subnets"] if "zone" in each)
        self.region = self.zone[:-1]
        self.client = lambda service: server.client(service, self.region)
        self.ec2, self.iam = self.client("ec2"), self.client("iam")

    def rules(self):
        """By a pattern for `field=value`, what makes the thing and returns its new name."""
        return {
            r".*=vpc-\w+": lambda _: self.vpc,
            r".*=subnet-\w+": self.subnet,
            r".*=sg-[-\w]+": self.security_group,
            r".*=nat-\w+": self.nat_gateway,
            r".*=eipalloc-\w+": self.address,
            r".*=tgw-\w+": self.transit_gateway,
            r".*=pl-\w+": self.prefix_list,
            r".*=arn:aws:iam::\d+:policy/.+": self.policy,
            r".*=arn:aws:iam::\d+:instance-profile/.+": self.profile,
            r".*=arn:aws:kms:.+": self.kms_key,
            r".*=arn:aws:acm:.+": self.certificate,
            r".*=arn:aws:elasticloadbalancing:.+:targetgroup/.+": self.target_group,
            r"loadBalancerName=.+": self.classic_balancer,
            r"image=ubuntu/.+": self.image,
            r"sshKeyName=.+": self.key_pair,
            r"dnsZone=.+": self.hosted_zone,
            r"bucket=.+|\w+=s3://.+": self.bucket,
        }

    def finish(self, cluster):
        # A security group, say, can exist before the cluster only if the cluster's VPC does.
        if "vpc" in vars(self):
            cluster["networkID"] = self.vpc

    @cached_property
    def vpc(self):
        made = self.ec2.create_vpc(
            CidrBlock=self.cluster["networkCIDR"], AmazonProvidedIpv6CidrBlock=True
        )
        vpc = made["Vpc"]["VpcId"]
        for cidr in self.cluster.get("additionalNetworkCIDRs", ()):
            self.ec2.associate_vpc_cidr_block(VpcId=vpc, CidrBlock=cidr)
        self.ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
        gateway = self.ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
        self.ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
        if any("ipv6CIDR" in each for each in self.cluster["subnets"]):
            self.ec2.create_egress_only_internet_gateway(VpcId=vpc)
        return vpc

    @cached_property
    def spare_subnet(self):
        taken = [ip_network(each["cidr"]) for each in self.cluster["subnets"] if "cidr" in each]
        ranges = reversed(list(ip_network(self.cluster["networkCIDR"]).subnets(new_prefix=24)))
        free = next(one for one in ranges if not any(map(one.overlaps, taken)))
        return self._subnet(str(free), self.zone)

    def _subnet(self, cidr, zone):
        made = self.ec2.create_subnet(VpcId=self.vpc, CidrBlock=cidr, AvailabilityZone=zone)
        return made["Subnet"]["SubnetId"]

    def subnet(self, name):
        subnet = next(each for each in self.cluster["subnets"] if each.get("id") == name)
        return self._subnet(subnet["cidr"], subnet.get("zone", self.zone))

    def security_group(self, name):
        return self.ec2.create_security_group(
            GroupName=f"was-{name}", Description="Not the cluster's", VpcId=self.vpc
        )["GroupId"]

    def address(self, _):
        return self.ec2.allocate_address(Domain="vpc")["AllocationId"]

    def nat_gateway(self, name):
        subnet, address = self.spare_subnet, self.address(name)
        made = self.ec2.create_nat_gateway(SubnetId=subnet, AllocationId=address)
        return made["NatGateway"]["NatGatewayId"]

    def transit_gateway(self, _):
        gateway = self.ec2.create_transit_gateway()["TransitGateway"]["TransitGatewayId"]
        self.ec2.create_transit_gateway_vpc_attachment(
            TransitGatewayId=gateway, VpcId=self.vpc, SubnetIds=[self.spare_subnet]
        )
        return gateway

    def prefix_list(self, name):
        return self.ec2.create_managed_prefix_list(
            PrefixListName=name,
            AddressFamily="IPv4",
            MaxEntries=1,
            Entries=[{"Cidr": "203.0.113.0/24"}],
        )["PrefixList"]["PrefixListId"]

    def policy(self, arn):
        made = self.iam.create_policy(PolicyName=arn.split("/")[-1], PolicyDocument=ANY_POLICY)
        return made["Policy"]["Arn"]

    def profile(self, arn):
        name = arn.split("/")[-1]
        self.iam.create_role(RoleName=name, AssumeRolePolicyDocument=EC2_TRUST)
        made = self.iam.create_instance_profile(InstanceProfileName=name)
        self.iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=name)
        return made["InstanceProfile"]["Arn"]

    def kms_key(self, _):
        return self.client("kms").create_key()["KeyMetadata"]["Arn"]

    def certificate(self, _):
        return self.client("acm").request_certificate(DomainName="*.example.com")["CertificateArn"]

    def target_group(self, arn):
        return self.client("elbv2").create_target_group(
            Name=arn.split("/")[-2], Protocol="TCP", Port=80, VpcId=self.vpc
        )["TargetGroups"][0]["TargetGroupArn"]

    def classic_balancer(self, name):
        listener = {"Protocol": "TCP", "LoadBalancerPort": 80, "InstancePort": 80}
        self.client("elb").create_load_balancer(
            LoadBalancerName=name, Listeners=[listener], Subnets=[self.spare_subnet]
        )

    def image(self, name):
        """Only Canonical can publish under its name, so the sandbox's build stands in."""
        same_release = [{"Name": "name", "Values": [f"{name.rpartition('-')[0]}-*"]}]
        images = self.ec2.describe_images(Filters=same_release)["Images"]
        return max(each["Name"] for each in images)

    def key_pair(self, name):
        self.ec2.create_key_pair(KeyName=name)

    def hosted_zone(self, name):
        private = {}
        if self.cluster.get("topology", {}).get("dns", {}).get("type") == "Private":
            default = self.ec2.describe_vpcs(Filters=[{"Name": "is-default", "Values": ["true"]}])
            private = {
                "VPC": {"VPCRegion": self.region, "VPCId": default["Vpcs"][0]["VpcId"]},
                "HostedZoneConfig": {"PrivateZone": True},
            }
        self.client("route53").create_hosted_zone(Name=name, CallerReference=name, **private)

    def bucket(self, value):
        s3, name = self.client("s3"), _bucket_name(value)
        if name not in [each["Name"] for each in s3.list_buckets()["Buckets"]]:
            where = {"CreateBucketConfiguration": {"LocationConstraint": self.region}}
            s3.create_bucket(Bucket=name, **({} if self.region == "us-east-1" else where))


class OnGoogle:
    def __init__(self, server, cluster):
        self.server, self.project = server, cluster["project"]
        self.region = cluster["subnets"][0]["region"]
        server.add_project(self.project)

    def rules(self):
        return {r"image=ubuntu-os-cloud/.+": self.image, r"\w+=gs://.+": self.bucket}

    def finish(self, cluster):
        pass

    def image(self, name):
        project, _, stem = name.rpartition("-")[0].partition("/")
        images = self.server.client("compute").images().list(project=project).execute()["items"]
        return f"{project}/{max(each['name'] for each in images if each['name'].startswith(stem))}"

    def bucket(self, value):
        uniform = {"uniformBucketLevelAccess": {"enabled": True}}
        body = {"name": _bucket_name(value), "iamConfiguration": uniform}
        self.server.client("storage").buckets().insert(project=self.project, body=body).execute()
