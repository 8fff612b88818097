"""Who can reach a resource, and what a policy allows: the facts behind a plan's risks."""

import ipaddress
import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from boatyard.tasks.values import spell

# No one organisation holds more than this, so a shorter prefix takes in strangers.
WIDEST_OWN_PREFIX = {4: 8, 6: 16}
PRIVATE_IPV6 = ipaddress.IPv6Network("fc00::/7")


def is_internet(peer: str) -> bool:
    try:
        network = ipaddress.ip_network(peer)
    except ValueError:
        return False  # A group, a prefix list, or a range that is known only after the apply.
    is_private = isinstance(network, ipaddress.IPv6Network) and network.subnet_of(PRIVATE_IPV6)
    return network.prefixlen < WIDEST_OWN_PREFIX[network.version] and not is_private


class Clause(NamedTuple):
    """One action on one resource, of the many that a statement stands for."""

    action: str
    resource: str
    principal: str
    conditions: frozenset[str]

    def covers(self, other: "Clause") -> bool:
        return (
            self.conditions <= other.conditions
            and _matches(self.action.lower(), other.action.lower())
            and _matches(self.resource, other.resource)
            and (self.principal == other.principal or self.principal == "*")
        )


def gained(before: Mapping[str, Any], after: Mapping[str, Any], effect: str) -> list[Clause]:
    """The clauses with that effect that one canonical policy has, and the one before it lacked."""
    old = dict.fromkeys(_clauses(before, effect))
    new = (one for one in dict.fromkeys(_clauses(after, effect)) if one not in old)
    return [one for one in new if not any(earlier.covers(one) for earlier in old)]


def _clauses(policy: Mapping[str, Any], effect: str) -> Iterator[Clause]:
    for statement in policy.get("Statement", ()):
        if statement.get("Effect") == effect:
            conditions = frozenset(
                spell([operator, name, values])
                for operator, tests in statement.get("Condition", {}).items()
                for name, values in tests.items()
            )
            parts = (_listed(statement, name) for name in ("Action", "Resource", "Principal"))
            for action, resource, principal in itertools.product(*parts):
                yield Clause(action, resource, principal, conditions)


def _listed(statement: Mapping[str, Any], name: str) -> list[str]:
    if excepted := statement.get(f"Not{name}"):
        # Only `*` and the same exceptions cover this, so a change to them always counts.
        return [f"all but {', '.join(_names(excepted))}"]
    return _names(statement.get(name)) or [""]


def _names(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [name for names in value.values() for name in _names(names)]
    return [value] if isinstance(value, str) else list(map(str, value or ()))


def _matches(pattern: str, text: str) -> bool:
    """Whether all that `text` stands for fits the pattern. Both may hold IAM's wildcards."""
    if pattern == "*" or pattern == text:
        return True
    if text.startswith("all but ") or not {"*", "?"} & set(pattern):
        return False
    regex = re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "[^*]")
    return re.fullmatch(regex, text, re.DOTALL) is not None
