"""A bastion, an API balancer with all its settings, and a security group that gets our rules."""

from tests.support.scenarios import Scenario, with_shared_group

CERTIFICATE = "arn:aws:acm:eu-west-1:123456789012:certificate/example"
SPEC = f"""\
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {{name: gate.example.com}}
spec:
  cloudProvider: aws
  kubernetesVersion: 1.34.3
  configBase: s3://example-clusters/gate.example.com
  networkID: vpc-0123456789abcdef0
  networkCIDR: 10.40.0.0/16
  networking: {{cilium: {{}}}}
  api:
    loadBalancer:
      type: Public
      sslCertificate: {CERTIFICATE}
      accessLog: {{bucket: example-clusters, bucketPrefix: Logs/api}}
      subnets: [{{name: a, allocationId: eipalloc-0123456789abcdef0}}]
  topology:
    bastion: {{bastionPublicName: bastion.gate.example.com}}
  kubernetesApiAccess: [203.0.113.0/24]
  sshAccess: [198.51.100.0/24]
  subnets:
    - {{name: a, zone: eu-west-1a, type: Public, cidr: 10.40.0.0/20}}
    - {{name: b, zone: eu-west-1b, type: Public, cidr: 10.40.16.0/20}}
  etcdClusters:
    - {{name: main, etcdMembers: [{{name: a, instanceGroup: control-plane}}]}}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {{name: control-plane, labels: {{kops.k8s.io/cluster: gate.example.com}}}}
spec: {{role: ControlPlane, subnets: [a]}}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {{name: bastions, labels: {{kops.k8s.io/cluster: gate.example.com}}}}
spec: {{role: Bastion, subnets: [a]}}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {{name: nodes, labels: {{kops.k8s.io/cluster: gate.example.com}}}}
spec:
  role: Node
  minSize: 1
  maxSize: 2
  subnets: [a]
  securityGroupOverride: sg-0123456789abcdef0
"""


def with_address_and_certificate(server, text):
    address = server.client("ec2", "eu-west-1").allocate_address(Domain="vpc")["AllocationId"]
    reply = server.client("acm", "eu-west-1").request_certificate(DomainName="api.gate.example.com")
    text = text.replace("eipalloc-0123456789abcdef0", address)
    return with_shared_group(server, text.replace(CERTIFICATE, reply["CertificateArn"]))


SCENARIOS = {
    "aws-balancers": Scenario("aws-public", with_address_and_certificate, source=SPEC),
}
