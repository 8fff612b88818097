"""Makes moto behave as AWS is documented to. Importing this package applies every correction.

No correction has been compared with a real account. Their tests, in plain boto3, are in
tests/unit/sandbox/. These differences from AWS remain, beside those in docs/reference/sandbox.md:

- Requests are served one at a time.
- An instance refresh replaces every instance at once, and takes no preferences or desired
  configuration.
- The tagging API does not list IAM resources.
- A region that moto does not know gets a server error, where AWS has no endpoint for it.
- moto launches no instances in a warm pool, and lacks `CompleteLifecycleAction`.
  tests/unit/node/test_warm_pool.py checks that request against botocore's model instead.
"""

from boatyard.sandbox.aws.corrections import (  # noqa: F401
    autoscaling,
    buckets,
    console,
    dependencies,
    iam,
    instance_types,
    instances,
    ipv6,
    launch_templates,
    listings,
    load_balancers,
    network,
    new_resources,
    oidc,
    quotas,
    route53,
    security_groups,
    slow_deletions,
    source_check,
    tags,
    volumes_and_keys,
)

# isort: split
# Last, so that a listing is cut into pages after the others have filtered it.
from boatyard.sandbox.aws.corrections import ec2_requests  # noqa: F401
