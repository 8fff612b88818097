"""A cluster with a group that Karpenter manages, and the add-ons that reach into AWS."""

from tests.support.scenarios import Scenario
from tests.support.specs import edited

ADDONS = """\
  karpenter: {enabled: true}
  snapshotController: {enabled: true, installDefaultClass: true}
  authentication: {aws: {backendMode: CRD}}
  networking:
    amazonvpc: {}
"""
POOL = """\
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: pool
  labels: {kops.k8s.io/cluster: dev.example.com}
spec:
  role: Node
  manager: Karpenter
"""
KARPENTER = edited("aws-public", ("  networking:\n    cilium: {}\n", ADDONS)) + POOL

SCENARIOS = {"aws-karpenter": Scenario("aws-public", source=KARPENTER)}
