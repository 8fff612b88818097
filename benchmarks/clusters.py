"""The benchmark's cluster and its GCE twin: three zones, a load balancer, no DNS, any size."""

HEADS = {
    "aws": """\
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  name: {name}
spec:
  cloudProvider: aws
  kubernetesVersion: 1.34.3
  configBase: s3://example-clusters/{name}
  networkCIDR: 10.20.0.0/16
  networking:
    cilium: {{}}
  topology:
    dns: {{type: None}}
  api:
    loadBalancer: {{class: Network, type: Public}}
  kubernetesApiAccess: [203.0.113.0/24]
  sshAccess: [203.0.113.0/24]
  subnets:
    - {{name: us-east-1a, zone: us-east-1a, type: Public, cidr: 10.20.32.0/19}}
    - {{name: us-east-1b, zone: us-east-1b, type: Public, cidr: 10.20.64.0/19}}
    - {{name: us-east-1c, zone: us-east-1c, type: Public, cidr: 10.20.96.0/19}}
""",
    "gce": """\
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  name: {name}
spec:
  cloudProvider: gce
  project: example-project
  kubernetesVersion: 1.34.3
  configBase: gs://example-clusters/{name}
  networking:
    cilium: {{}}
  topology:
    dns: {{type: None}}
  api:
    loadBalancer: {{type: Public}}
  kubernetesApiAccess: [203.0.113.0/24]
  sshAccess: [203.0.113.0/24]
  subnets:
    - {{name: us-central1, region: us-central1, type: Public, cidr: 10.0.16.0/20}}
""",
}
ETCD = """\
  etcdClusters:
    - name: main
      etcdMembers: [{name: a, instanceGroup: control-plane}]
    - name: events
      etcdMembers: [{name: a, instanceGroup: control-plane}]
"""
GROUP = """\
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: {group}
  labels:
    kops.k8s.io/cluster: {name}
spec:
  role: {role}
  machineType: {machine}
  minSize: {size}
  maxSize: 1
  nodeLabels:
    example.com/pool: {group}
  {place}
"""
MACHINES = {"aws": "m6i.large", "gce": "e2-standard-2"}
PLACES = {
    "aws": "subnets: [us-east-1{zone}]",
    "gce": "subnets: [us-central1]\n  zones: [us-central1-{zone}]",
}


def spec(cloud, groups, name="bench.example.com"):
    """One control-plane group, and node groups for the rest. No two boot alike."""

    def group(number):
        return GROUP.format(
            name=name,
            group=f"nodes-{number}" if number else "control-plane",
            role="Node" if number else "ControlPlane",
            machine=MACHINES[cloud],
            size=1,
            place=PLACES[cloud].format(zone="abc"[number % 3]),
        )

    return HEADS[cloud].format(name=name) + ETCD + "".join(map(group, range(groups)))
