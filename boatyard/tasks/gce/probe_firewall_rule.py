from dataclasses import dataclass

from boatyard.tasks.gce.base import IngressTask
from boatyard.tasks.gce.firewall_rule import FirewallRule


@dataclass(frozen=True, kw_only=True)
class ProbeFirewallRule(FirewallRule, IngressTask):
    """Lets Google's probes and proxies in. It is a kind so as to have a lifecycle of its own."""

    for_probes = True
