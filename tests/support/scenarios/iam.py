"""An existing profile, a boundary, attached policies, and roles for service accounts."""

import json

from tests.support.scenarios import EXAMPLES, Scenario

READER, BOUNDARY = (f"arn:aws:iam::123456789012:policy/{name}" for name in ("reader", "boundary"))
PROFILE = "  iam: {profile: 'arn:aws:iam::123456789012:instance-profile/team/workers'}\n"
FIELDS = f"""\
  externalPolicies: {{master: ['{READER}']}}
  certManager: {{enabled: true}}
  podIdentityWebhook: {{enabled: true}}
  serviceAccountIssuerDiscovery:
    discoveryStore: s3://example-discovery/dev
    enableAWSOIDCProvider: true
    additionalAudiences: [sts.amazonaws.com]
  iam:
    permissionsBoundary: {BOUNDARY}
    useServiceAccountExternalPermissions: true
    serviceAccountExternalPermissions:
      - {{name: report, namespace: team-*, aws: {{policyARNs: ['{READER}']}}}}
      - name: shop
        namespace: web
        aws: {{inlinePolicy: '[{{"Effect": "Allow", "Action": "sqs:*", "Resource": "*"}}]'}}
"""
SOURCE = (
    (EXAMPLES / "aws-public.yaml")
    .read_text()
    .replace("  etcdClusters:\n", f"{FIELDS}  etcdClusters:\n")
    .replace("  role: Node\n", f"  role: Node\n{PROFILE}")
)


def with_policies_and_profile(server, text):
    iam = server.client("iam")
    statement = {"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}
    document = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    for name in ("reader", "boundary"):
        iam.create_policy(PolicyName=name, PolicyDocument=document)
    iam.create_instance_profile(InstanceProfileName="workers", Path="/team/")
    server.client("s3").create_bucket(Bucket="example-discovery")
    return text


SCENARIOS = {"aws-identities": Scenario("aws-public", with_policies_and_profile, SOURCE)}
