# A private, regional GKE cluster with one node pool beside its default one. Try it with:
#   boatyard sandbox run -- boatyard update cluster -f examples/gke.yaml --yes
apiVersion: container.cnrm.cloud.google.com/v1beta1
kind: ContainerCluster
metadata:
  name: orchard
  namespace: platform
  annotations:
    cnrm.cloud.google.com/project-id: example-project
spec:
  location: europe-west4
  nodeLocations: [europe-west4-c, europe-west4-a, europe-west4-b]
  minMasterVersion: "1.34"
  initialNodeCount: 1
  defaultMaxPodsPerNode: 64
  enableIntranodeVisibility: true
  loggingService: logging.googleapis.com/kubernetes
  monitoringService: monitoring.googleapis.com/kubernetes
  networkRef:
    external: projects/example-project/global/networks/default
  subnetworkRef:
    name: default
  ipAllocationPolicy:
    clusterIpv4CidrBlock: 10.64.0.0/17
    servicesIpv4CidrBlock: 10.65.0.0/22
  networkPolicy:
    enabled: true
  addonsConfig:
    networkPolicyConfig:
      disabled: false
  clusterAutoscaling:
    enabled: false
    autoscalingProfile: BALANCED
  masterAuth:
    clientCertificateConfig:
      issueClientCertificate: false
  masterAuthorizedNetworksConfig:
    cidrBlocks:
      - {displayName: vpn, cidrBlock: 203.0.113.77/30}
      - {displayName: office, cidrBlock: 198.51.100.0/24}
      - {displayName: build, cidrBlock: 192.0.2.9/32}
  privateClusterConfig:
    enablePrivateNodes: true
    enablePrivateEndpoint: false
    masterIpv4CidrBlock: 172.16.0.5/28
  nodeConfig:
    machineType: e2-standard-4
    diskSizeGb: 80
    diskType: pd-balanced
    imageType: cos_containerd
    metadata:
      team: platform
    oauthScopes:
      - https://www.googleapis.com/auth/monitoring
      - https://www.googleapis.com/auth/logging.write
    shieldedInstanceConfig:
      enableIntegrityMonitoring: true
---
apiVersion: container.cnrm.cloud.google.com/v1beta1
kind: ContainerNodePool
metadata:
  name: batch
  namespace: platform
spec:
  location: europe-west4
  clusterRef:
    name: orchard
  autoscaling:
    minNodeCount: 1
    maxNodeCount: 5
  management:
    autoRepair: true
    autoUpgrade: true
  nodeConfig:
    machineType: e2-standard-8
