"""Holds the token `sandbox-as:EMAIL` to the IAM policies. Any other token has no limit.

A call is checked against the policies of the project, the bucket and the service account. It needs
its method's permission and those on what it names, such as `compute.subnetworks.use`. Conditions
may compare `resource.name` with `==` or `startsWith`, joined by `||`. Groups, deny policies and
OAuth scopes are not modelled.
"""

from boatyard.sandbox.google.access.check import check_call

__all__ = ["check_call"]
