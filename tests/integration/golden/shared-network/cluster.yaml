# An existing VPC, subnet and security group, and one subnet of our own beside them.
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  name: shop.example.com
spec:
  cloudProvider: aws
  kubernetesVersion: 1.34.3
  configBase: s3://example-clusters/shop.example.com
  networkID: vpc-0123456789abcdef0
  networkCIDR: 10.40.0.0/16
  networking:
    cni: {}
  topology:
    dns:
      type: None
  api:
    loadBalancer:
      class: Network
      type: Public
      additionalSecurityGroups: [sg-0123456789abcdef0]
  kubernetesApiAccess: [203.0.113.0/24]
  sshAccess: [203.0.113.0/24]
  subnets:
    - {name: us-east-1a, zone: us-east-1a, type: Public, cidr: 10.40.0.0/20, id: subnet-0123456789abcdef0}
    - {name: us-east-1b, zone: us-east-1b, type: Public, cidr: 10.40.16.0/20}
  etcdClusters:
    - name: main
      etcdMembers: [{name: a, instanceGroup: control-plane}]
    - name: events
      etcdMembers: [{name: a, instanceGroup: control-plane}]
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: control-plane
  labels: {kops.k8s.io/cluster: shop.example.com}
spec:
  role: Master
  machineType: t3.medium
  minSize: 1
  maxSize: 1
  subnets: [us-east-1a]
  additionalSecurityGroups: [sg-0123456789abcdef0]
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: nodes
  labels: {kops.k8s.io/cluster: shop.example.com}
spec:
  role: Node
  machineType: t3.large
  minSize: 2
  maxSize: 4
  subnets: [us-east-1a]
  additionalSecurityGroups: [sg-0123456789abcdef0]
