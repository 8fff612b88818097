# Apply crds.yaml first. Set the image, the state store and the cloud credentials:
# see docs/guides/watch-for-drift.md.
apiVersion: v1
kind: Namespace
metadata:
  name: boatyard
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: boatyard, namespace: boatyard}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: boatyard-controller}
rules:
  # patch is for the finalizer.
  - apiGroups: [boatyard.io]
    resources: [clusters, containerclusters]
    verbs: [get, list, watch, patch]
  - apiGroups: [boatyard.io]
    resources: [instancegroups, sshcredentials, containernodepools]
    verbs: [list, watch]
  - apiGroups: [boatyard.io]
    resources:
      - clusters/status
      - containerclusters/status
      - instancegroups/status
      - sshcredentials/status
      - containernodepools/status
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # To see that groups are vanishing only because their namespace is being deleted.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: boatyard-controller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: boatyard-controller}
subjects:
  - {kind: ServiceAccount, name: boatyard, namespace: boatyard}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: boatyard-leases, namespace: boatyard}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: boatyard-leases, namespace: boatyard}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: boatyard-leases}
subjects:
  - {kind: ServiceAccount, name: boatyard, namespace: boatyard}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: boatyard, namespace: boatyard}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: boatyard}
  template:
    metadata:
      labels: {app.kubernetes.io/name: boatyard}
    spec:
      serviceAccountName: boatyard
      # Calls that are running get to finish.
      terminationGracePeriodSeconds: 300
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: boatyard:0.2.0
          args: [controller, --yes, --log-format=json, "--listen=0.0.0.0:9090"]
          env:
            - name: BOATYARD_STATE_STORE
              valueFrom:
                configMapKeyRef: {name: boatyard, key: state}
            - {name: HOME, value: /tmp}
          ports:
            - {name: metrics, containerPort: 9090}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            initialDelaySeconds: 30
            timeoutSeconds: 10
          resources:
            requests: {cpu: 250m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
