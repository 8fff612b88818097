# A GCE cluster with an HTTP load balancer in front of two NodePort Services.
#   boatyard update cluster -f examples/gce-ingress.yaml --yes
# A copy with "blue" replaced by "green" gets a load balancer of its own in the same project.
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  name: blue.example.com
spec:
  cloudProvider: gce
  project: example-project
  kubernetesVersion: 1.34.3
  configBase: gs://example-clusters/blue.example.com
  networking:
    cni: {}
  topology:
    dns:
      type: None
  api:
    loadBalancer:
      type: Public
  kubernetesApiAccess: [203.0.113.0/24]
  sshAccess: [203.0.113.0/24]
  subnets:
    - {name: us-central1, region: us-central1, type: Public}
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
  labels: {kops.k8s.io/cluster: blue.example.com}
spec:
  role: Master
  machineType: e2-standard-2
  minSize: 1
  maxSize: 1
  subnets: [us-central1]
  zones: [us-central1-a]
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: nodes
  labels: {kops.k8s.io/cluster: blue.example.com}
spec:
  role: Node
  machineType: e2-standard-4
  minSize: 2
  maxSize: 2
  subnets: [us-central1]
  zones: [us-central1-a, us-central1-b]
---
apiVersion: v1
kind: Service
metadata: {name: storefront, namespace: shop}
spec:
  type: NodePort
  selector: {app: storefront}
  ports: [{name: http, port: 80, targetPort: 8080, nodePort: 30080}]
---
apiVersion: v1
kind: Service
metadata: {name: checkout, namespace: shop}
spec:
  type: NodePort
  selector: {app: checkout}
  ports: [{name: http, port: 80, targetPort: 8080, nodePort: 30081}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: shop}
spec:
  ingressClassName: gce
  defaultBackend:
    service: {name: storefront, port: {number: 80}}
  rules:
    - host: shop.example.com
      http:
        paths:
          - {path: /pay, pathType: Prefix, backend: {service: {name: checkout, port: {name: http}}}}
          - {path: /, pathType: Prefix, backend: {service: {name: storefront, port: {number: 80}}}}
