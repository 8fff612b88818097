"""A cluster with a group of the APIServer role."""

from tests.support.scenarios import Scenario
from tests.support.specs import edited

GROUP = """---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: servers}
spec:
  role: APIServer
  minSize: 1
  maxSize: 1
  subnets: [us-east-1a]
"""
TEXT = edited("aws-public") + GROUP

SCENARIOS = {"aws-api-server": Scenario("aws-public", source=TEXT)}
