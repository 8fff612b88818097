"""Networks, subnetworks, routers, firewalls and addresses."""

import itertools
import re
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network

from boatyard.sandbox.google.compute import paths
from boatyard.sandbox.google.compute.locations import REGIONS
from boatyard.sandbox.google.compute.operations import writes
from boatyard.sandbox.google.compute.paths import LINK, bad_field, path_of, values
from boatyard.sandbox.google.compute.store import KINDS, PUBLIC_PROJECTS, SEEDS, Compute, Kind
from boatyard.sandbox.google.core import Json, Request
from boatyard.sandbox.google.errors import invalid

_PUBLIC_RANGES = {"IPV4": "198.18.0.0/15", "IPV6": "2001:db8::/64"}


def _range(field: str, text: str, *, strict: bool = True) -> IPv4Network | IPv6Network:
    try:
        return ip_network(text, strict)
    except ValueError:
        raise bad_field(field, text, "Must be a CIDR address range.") from None


def check_names(resource: Json, *fields: str) -> None:
    for field in fields:
        for name in values(resource, field):
            if not re.fullmatch(paths.NAME, name):
                raise bad_field(field, name, f"Must be a match of regex '(?:{paths.NAME})'")


def _seed(compute: Compute, project: str) -> None:
    if project not in PUBLIC_PROJECTS:
        compute.save(f"projects/{project}/global/networks/default", {"autoCreateSubnetworks": True})


def _subnetworks(compute: Compute, network: str) -> list[str]:
    return [p for p, r in compute.every("subnetworks").items() if r["network"] == LINK + network]


def _add_automatic_subnetworks(compute: Compute, path: str, network: Json) -> None:
    if network["autoCreateSubnetworks"] and not _subnetworks(compute, path):
        project = paths.project_of(path)
        for region, cidr in REGIONS.items():
            subnetwork = f"projects/{project}/regions/{region}/subnetworks/{network['name']}"
            compute.save(subnetwork, {"network": path, "ipCidrRange": cidr})


def _ranges(subnetwork: Json) -> list[IPv4Network | IPv6Network]:
    fields = ("ipCidrRange", "secondaryIpRanges.ipCidrRange")
    return [_range(field, text) for field in fields for text in values(subnetwork, field)]


def _complete_subnetwork(compute: Compute, path: str, subnetwork: Json) -> None:
    check_names(subnetwork, "secondaryIpRanges.rangeName")
    own = _ranges(subnetwork)
    siblings = set(_subnetworks(compute, path_of(subnetwork["network"]))) - {path}
    taken = [cidr for sibling in siblings for cidr in _ranges(compute.find(sibling))]
    for index, cidr in enumerate(own):
        if clash := next((other for other in taken + own[:index] if cidr.overlaps(other)), None):
            raise invalid(f"Invalid IPCidrRange: {cidr} conflicts with existing range {clash}.")
    subnetwork["gatewayAddress"] = str(own[0][1])
    if subnetwork["stackType"] != "IPV4_ONLY" and "ipv6AccessType" not in subnetwork:
        raise bad_field("ipv6AccessType", "", "It is required for a subnetwork with IPv6.")


@writes("subnetworks.expandIpCidrRange")
def _expand(compute: Compute, path: str, request: Request) -> None:
    old = compute.find(path)
    wider = _range("ipCidrRange", request.body.get("ipCidrRange", ""))
    if not (wider.overlaps(own := _ranges(old)[0]) and wider.prefixlen < own.prefixlen):
        raise bad_field("ipCidrRange", wider, "It must be a superset of the old range.")
    expanded = old | {"ipCidrRange": str(wider)}
    _complete_subnetwork(compute, path, expanded)
    compute.resources[path] = expanded
    compute.save(path, expanded)


def _complete_router(compute: Compute, path: str, router: Json) -> None:
    check_names(router, "nats.name")
    for nat in router.get("nats", []):
        mode = nat.get("sourceSubnetworkIpRangesToNat")
        if not mode or (mode == "LIST_OF_SUBNETWORKS") != ("subnetworks" in nat):
            why = "Subnetworks are listed if, and only if, it is LIST_OF_SUBNETWORKS."
            raise bad_field("nats.sourceSubnetworkIpRangesToNat", mode, why)


def _complete_firewall(compute: Compute, path: str, rule: Json) -> None:
    check_names(rule, "sourceTags", "targetTags")
    if ("allowed" in rule) == ("denied" in rule):
        raise bad_field("allowed", "", "Exactly one of allowed and denied must be specified.")
    for entry in rule.get("allowed") or rule["denied"]:
        if "ports" in entry and entry.get("IPProtocol") not in ("tcp", "udp", "sctp", "6", "17"):
            raise bad_field("allowed.ports", entry["ports"], "The protocol has no ports.")
    fields = ("sourceRanges", "destinationRanges")
    if len({_range(f, text, strict=False).version for f in fields for text in values(rule, f)}) > 1:
        raise bad_field("sourceRanges", "", "IPv4 and IPv6 cannot be mixed in one rule.")
    given = set(rule)
    accounts = given & {"sourceServiceAccounts", "targetServiceAccounts"}
    if accounts and given & {"sourceTags", "targetTags"}:
        raise bad_field("targetTags", "", "Tags and service accounts cannot be mixed.")
    if rule["direction"] == "EGRESS":
        rule.setdefault("destinationRanges", ["0.0.0.0/0"])
    elif not given & {"sourceRanges", "sourceTags", "sourceServiceAccounts"}:
        rule["sourceRanges"] = ["0.0.0.0/0"]


def free_address(compute: Compute, subnetwork: str | None, version: str = "IPV4") -> str:
    """Return an unused address in the subnetwork, or a public one."""
    cidr = compute.find(path_of(subnetwork))["ipCidrRange"] if subnetwork else None
    resources = compute.resources.values()
    taken = {one.get(field) for one in resources for field in ("address", "IPAddress")}
    taken |= {nic.get("networkIP") for one in resources for nic in one.get("networkInterfaces", ())}
    # The first host is the gateway.
    for host in itertools.islice(ip_network(cidr or _PUBLIC_RANGES[version]).hosts(), 1, None):
        if str(host) not in taken:
            return str(host)
    raise invalid(f"IP space of '{subnetwork}' is exhausted.")


def default_subnetwork(compute: Compute, path: str, network: str | None) -> str:
    """Return the link of an auto-mode network's subnetwork in the region of `path`."""
    network = path_of(network or f"projects/{paths.project_of(path)}/global/networks/default")
    if compute.find(network)["autoCreateSubnetworks"]:
        for subnetwork in _subnetworks(compute, network):
            if paths.region_of(subnetwork) == paths.region_of(path):
                return LINK + subnetwork
    raise bad_field("subnetwork", "", "A subnetwork must be specified for this network.")


def _complete_address(compute: Compute, path: str, address: Json) -> None:
    if address["addressType"] == "INTERNAL" and paths.region_of(path):
        address.setdefault("purpose", "GCE_ENDPOINT")
        if "subnetwork" not in address:
            address["subnetwork"] = default_subnetwork(compute, path, None)
    subnetwork = address.get("subnetwork")
    if subnetwork and address["addressType"] == "EXTERNAL":
        raise bad_field("subnetwork", subnetwork, "An external address has no subnetwork.")
    if not (ip := address.get("address")):
        version = "IPV6" if address.get("ipVersion") == "IPV6" else "IPV4"
        address["address"] = free_address(compute, subnetwork, version)
        return
    _range("address", ip)
    if subnetwork and ip_address(ip) not in _ranges(compute.find(path_of(subnetwork)))[0]:
        raise bad_field("address", ip, "It is outside the range of the subnetwork.")
    for other, held in compute.every("addresses").items():
        if other != path and (held["address"], held.get("subnetwork")) == (ip, subnetwork):
            raise bad_field("address", ip, "Specified IP address is already reserved.")


def _rules_at(compute: Compute, path: str, address: Json) -> list[str]:
    return [
        where
        for where, rule in compute.every("forwardingRules").items()
        if (rule["IPAddress"], rule.get("subnetwork"))
        == (address["address"], address.get("subnetwork"))
    ]


def _address_status(compute: Compute, path: str, address: Json) -> Json:
    users = [LINK + user for user in compute.users(path)]
    return {"status": "IN_USE" if users else "RESERVED", "users": users}


SEEDS.append(_seed)
KINDS["networks"] = Kind(
    "Network",
    # Without it the request is for a legacy network, which can no longer be created.
    required=["autoCreateSubnetworks"],
    defaults={
        "routingConfig": {},
        "routingConfig.routingMode": "REGIONAL",
        "routingConfig.bgpBestPathSelectionMode": "LEGACY",
        "networkFirewallPolicyEnforcementOrder": "AFTER_CLASSIC_FIREWALL",
    },
    immutable=["autoCreateSubnetworks", "description"],
    stored=_add_automatic_subnetworks,
    derived=lambda c, path, _: {"subnetworks": [LINK + s for s in _subnetworks(c, path)]},
    parts=lambda c, path, r: _subnetworks(c, path) if r["autoCreateSubnetworks"] else [],
)
KINDS["subnetworks"] = Kind(
    "Subnetwork",
    required=["network", "ipCidrRange"],
    defaults={
        "privateIpGoogleAccess": False,
        "privateIpv6GoogleAccess": "DISABLE_GOOGLE_ACCESS",
        "purpose": "PRIVATE",
        "stackType": "IPV4_ONLY",
    },
    references={"network": "networks"},
    immutable=["network", "ipCidrRange", "description"],
    complete=_complete_subnetwork,
)
KINDS["routers"] = Kind(
    "Router",
    required=["network"],
    defaults={
        "encryptedInterconnectRouter": False,
        "nats.type": "PUBLIC",
        "nats.endpointTypes": ["ENDPOINT_TYPE_VM"],
        "nats.enableEndpointIndependentMapping": False,
        "nats.subnetworks.sourceIpRangesToNat": ["ALL_IP_RANGES"],
    },
    references={
        "network": "networks",
        "nats.subnetworks.name": "subnetworks",
        "nats.natIps": "addresses",
    },
    immutable=["network"],
    complete=_complete_router,
)
KINDS["firewalls"] = Kind(
    "Firewall",
    defaults={
        "description": "",
        "network": "global/networks/default",
        "priority": 1000,
        "direction": "INGRESS",
        "disabled": False,
        "logConfig": {"enable": False},
    },
    references={"network": "networks"},
    immutable=["network", "direction"],
    complete=_complete_firewall,
)
KINDS["routes"] = Kind(
    "Route",
    required=["network", "destRange"],
    defaults={"description": "", "priority": 1000},
    references={"network": "networks"},
)
KINDS["addresses"] = Kind(
    "Address",
    defaults={"description": "", "addressType": "EXTERNAL", "networkTier": "PREMIUM"},
    references={"network": "networks", "subnetwork": "subnetworks"},
    labels_on_insert=False,
    complete=_complete_address,
    derived=_address_status,
    users=_rules_at,
)
