# Three zones, private subnets behind NAT gateways, and a control plane that survives the loss of a zone.
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  name: prod.example.com
spec:
  cloudProvider: aws
  kubernetesVersion: 1.34.3
  configBase: s3://example-clusters/prod.example.com
  networkCIDR: 10.20.0.0/16
  networking:
    cilium: {}
  api:
    loadBalancer: {class: Network, type: Public, crossZoneLoadBalancing: true}
  kubernetesApiAccess: [203.0.113.0/24, "2001:db8::/32"]
  sshAccess: [10.20.0.0/16]
  cloudLabels:
    team: platform
  iam:
    allowContainerRegistry: true
  additionalPolicies:
    node: |
      [{"Effect": "Allow", "Action": ["s3:GetObject"], "Resource": ["arn:aws:s3:::example-assets/*"]}]
  subnets:
    - {name: us-east-1a, zone: us-east-1a, type: Private, cidr: 10.20.32.0/19}
    - {name: us-east-1b, zone: us-east-1b, type: Private, cidr: 10.20.64.0/19}
    - {name: us-east-1c, zone: us-east-1c, type: Private, cidr: 10.20.96.0/19}
    - {name: utility-us-east-1a, zone: us-east-1a, type: Utility, cidr: 10.20.0.0/22}
    - {name: utility-us-east-1b, zone: us-east-1b, type: Utility, cidr: 10.20.4.0/22}
    - {name: utility-us-east-1c, zone: us-east-1c, type: Utility, cidr: 10.20.8.0/22}
  etcdClusters:
    - name: main
      etcdMembers:
        - {name: a, instanceGroup: control-plane-a}
        - {name: b, instanceGroup: control-plane-b}
        - {name: c, instanceGroup: control-plane-c}
    - name: events
      etcdMembers:
        - {name: a, instanceGroup: control-plane-a}
        - {name: b, instanceGroup: control-plane-b}
        - {name: c, instanceGroup: control-plane-c}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: control-plane-a
  labels: {kops.k8s.io/cluster: prod.example.com}
spec:
  role: ControlPlane
  machineType: m6i.large
  minSize: 1
  maxSize: 1
  subnets: [us-east-1a]
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: control-plane-b
  labels: {kops.k8s.io/cluster: prod.example.com}
spec:
  role: ControlPlane
  machineType: m6i.large
  minSize: 1
  maxSize: 1
  subnets: [us-east-1b]
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: control-plane-c
  labels: {kops.k8s.io/cluster: prod.example.com}
spec:
  role: ControlPlane
  machineType: m6i.large
  minSize: 1
  maxSize: 1
  subnets: [us-east-1c]
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: nodes
  labels: {kops.k8s.io/cluster: prod.example.com}
spec:
  role: Node
  machineType: m7g.xlarge
  minSize: 3
  maxSize: 12
  maxInstanceLifetime: 720h
  subnets: [us-east-1a, us-east-1b, us-east-1c]
  nodeLabels:
    example.com/pool: general
  additionalUserData:
    - name: motd.sh
      type: text/x-shellscript
      content: |
        #!/bin/sh
        echo "Welcome to ${HOSTNAME}" > /etc/motd
---
apiVersion: kops.k8s.io/v1alpha2
kind: SSHCredential
metadata:
  name: admin
  labels: {kops.k8s.io/cluster: prod.example.com}
spec:
  # Put your own key here.
  publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAINA0RCHf5AHXPoOZDm14QUDcTFDVz46Ob5h/k3NN3uJN
