"""Puts the fault-injecting proxy between boatyard and a local cloud.

    with proxied(aws, seed=1, throttle=0.2, fail=0.1, invisible_seconds=2) as proxy:
        boatyard("update", "cluster", "-f", spec, "--yes")
    assert "throttled" in {call.fate for call in proxy.calls}

The test's own clients, such as `aws.client("ec2")`, still go straight to the cloud.
"""

from contextlib import contextmanager

import pytest

from boatyard.sandbox.proxy import Faults, Proxy


@contextmanager
def proxied(cloud, **faults):
    """`cloud` is the `aws` or `google` fixture, and `faults` are the fields of `Faults`."""
    with Proxy(cloud.url, Faults(**faults)) as proxy, pytest.MonkeyPatch.context() as patch:
        for name, value in proxy.rewritten(cloud.environment).items():
            patch.setenv(name, value)
        yield proxy
