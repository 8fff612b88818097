# The smallest cluster: one public subnet, with the API behind a load balancer at api.dev.example.com.
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  name: dev.example.com
spec:
  cloudProvider: aws
  kubernetesVersion: 1.34.3
  configBase: s3://example-clusters/dev.example.com
  networkCIDR: 10.10.0.0/16
  networking:
    cilium: {}
  api:
    loadBalancer: {class: Network, type: Public}
  kubernetesApiAccess: [203.0.113.0/24]
  sshAccess: [203.0.113.0/24]
  subnets:
    - {name: us-east-1a, zone: us-east-1a, type: Public, cidr: 10.10.0.0/20}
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
  labels: {kops.k8s.io/cluster: dev.example.com}
spec:
  role: ControlPlane
  machineType: t3.medium
  minSize: 1
  maxSize: 1
  subnets: [us-east-1a]
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: nodes
  labels: {kops.k8s.io/cluster: dev.example.com}
spec:
  role: Node
  machineType: t3.large
  minSize: 1
  maxSize: 2
  subnets: [us-east-1a]
