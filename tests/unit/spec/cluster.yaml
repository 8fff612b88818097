apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  name: shop.example.com
spec:
  cloudProvider: aws
  kubernetesVersion: 1.34.3
  configBase: s3://clusters/shop.example.com
  networkCIDR: 10.0.0.0/16
  subnets:
    - {name: a, zone: eu-west-1a, type: Public, cidr: 10.0.32.0/19}
    - {name: b, zone: eu-west-1b, type: Public, cidr: 10.0.64.0/19}
  etcdClusters:
    - name: main
      etcdMembers: [{name: a, instanceGroup: control}]
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: control
spec:
  role: Master
  subnets: [a]
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: nodes
  labels: {kops.k8s.io/cluster: shop.example.com}
spec:
  role: Node
  minSize: 2
  maxSize: 4
  subnets: [a, b]
  associatePublicIp: true
