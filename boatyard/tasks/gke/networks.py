"""The networks and subnetworks that a GKE cluster's own documents describe.

Left out, `routingMode` is REGIONAL, `autoCreateSubnetworks` is true, `stackType` is IPV4_ONLY, and
`networkFirewallPolicyEnforcementOrder` is AFTER_CLASSIC_FIREWALL. `description`, `mtu` and the
other IPv6 fields stay as they are. A resource that exists without the mark stops the plan.
"""

import contextlib
import dataclasses
from collections.abc import Iterator, Set
from dataclasses import dataclass
from ipaddress import IPv4Network
from typing import Annotated, Any, ClassVar, Literal, Self

from boatyard.clouds.errors import AccessDenied
from boatyard.clouds.google import Google, Json
from boatyard.tasks.gce.base import LINK, MARK, ComputeTask, mark, owner_in, relative, until_fresh
from boatyard.tasks.gce.blockers import CALLS, users_of_network
from boatyard.tasks.gke.cluster import ContainerCluster
from boatyard.tasks.gke.node_pool import ContainerNodePool
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.owner import Owner
from boatyard.tasks.review import Concern, Refusal
from boatyard.tasks.rules import CIDR, KEY, SUBSET, RefTo
from boatyard.tasks.task import Found, Scope
from boatyard.tasks.terraform import Block, Resource

# The names of the flow logs' settings in Terraform, which the task also uses, and in the API.
FLOW_LOGS = {
    "aggregation_interval": "aggregationInterval",
    "filter_expr": "filterExpr",
    "flow_sampling": "flowSampling",
    "metadata": "metadata",
    "metadata_fields": "metadataFields",
}


@dataclass(frozen=True, kw_only=True)
class _NetworkPart(ComputeTask):
    """It is never replaced under its name, since the cluster and others may be running in it."""

    phase = Phase.NETWORK
    outlives = (ContainerCluster, ContainerNodePool)
    # The mark alone says whose it is. This also puts it in the ledger, which says where to look,
    # so that a cluster that has none makes no call.
    marked = False
    fixed: ClassVar[tuple[str, ...]]
    """The fields that Google cannot change."""

    project: Annotated[str, KEY]
    owner: str | None = None
    """It is compared, so that someone else's never passes for ours."""
    note: str | None = None
    """The spec's description, which follows the mark."""

    @classmethod
    def declared(cls, part: Literal["reads", "writes"]) -> set[str]:
        return {f"compute.{cls.collection}.get"} if part == "reads" else super().declared(part)

    def with_mark(self, owner: Owner) -> Self:
        text = f"{mark(owner)} {self.note}" if self.note else mark(owner)
        return dataclasses.replace(self, owner=owner.id, description=text)

    @classmethod
    def read(cls, item: Json) -> dict[str, Any]:
        text = item.get("description", "")
        return {"owner": owner_in(text) or "", "note": MARK.sub("", text, 1).removeprefix(" ")}

    @classmethod
    def discover(cls, google: Google, scope: Scope) -> Iterator[Found[Self]]:
        def get(link: str) -> Any:
            _, project, *region, collection, name = link.split("/")
            where = {"region": region[1]} if len(region) > 1 else {}
            where |= {"project": project, collection.removesuffix("s"): name}
            return google.compute.get(f"{collection}.get", **where)

        wanted = {task.known()["id"] for task in scope.wanted(cls)}
        links = wanted | {cls(**fields).known()["id"] for fields in scope.remembered(cls)}
        items = scope.each(get, sorted(links))
        if scope.deletes_cluster:
            # The ledger lacks what Terraform made, and may be another state store's.
            for link in sorted(cls._used_by_cluster(scope) - links):
                with contextlib.suppress(AccessDenied):
                    items.append(get(link))
        for found in filter(None, map(cls.found, filter(None, items))):
            if found.owner == scope.owner.id or found.id in wanted:
                yield found

    @classmethod
    def _used_by_cluster(cls, scope: Scope) -> set[str]:
        field = cls.collection.removesuffix("s")
        links = (getattr(found.task, field) for found in scope.found(ContainerCluster))
        return {link for link in links if link and link.startswith("projects/")}

    def review(self, before: Self | None) -> Iterator[Concern]:
        if before and before.owner != self.owner:
            yield self.if_foreign()
        for name in ("note", *self.fixed) if before else ():
            old, new = getattr(before, name), getattr(self, name)
            if None not in (old, new) and old != new:
                field = "description" if name == "note" else name
                yield _needs_another(f"its {field} from {old!r} to {new!r}")

    def if_foreign(self) -> Refusal:
        return Refusal(
            f"To use it as it is, remove the {self.kind()} document and name it by external: "
            f"{self.known()['id']}. It is then only looked up, and never changed or deleted."
        )

    @classmethod
    def blockers(cls, google: Google, found: Found[Any]) -> Iterator[str]:
        return users_of_network(google, found.id)


def _needs_another(change: str) -> Refusal:
    return Refusal(
        f"Google cannot change {change}. Put that back, or use another name: a cluster that "
        "moves to the new one is replaced."
    )


@dataclass(frozen=True, kw_only=True)
class ComputeNetwork(_NetworkPart):
    """A VPC network that is built before the cluster, and deleted with it."""

    collection, path = "networks", "global/networks"
    terraform_type = "google_compute_network"
    writes = f"compute.networks.patch {CALLS}"
    fixed = ("automatic_subnets", "mtu", "internal_ipv6", "internal_ipv6_range")

    automatic_subnets: bool | None = None
    mtu: int | None = None
    internal_ipv6: bool | None = None
    internal_ipv6_range: Annotated[str | None, CIDR] = None
    routing_mode: str | None = None
    firewall_order: str | None = None

    @classmethod
    def read(cls, item: Json) -> dict[str, Any]:
        return super().read(item) | {
            "automatic_subnets": item.get("autoCreateSubnetworks", False),
            "mtu": item.get("mtu", 1460),
            "internal_ipv6": item.get("enableUlaInternalIpv6", False),
            "internal_ipv6_range": item.get("internalIpv6Range", ""),
            "routing_mode": item.get("routingConfig", {}).get("routingMode"),
            "firewall_order": item.get("networkFirewallPolicyEnforcementOrder"),
        }

    def body(self) -> Json:
        return {
            "autoCreateSubnetworks": self.automatic_subnets,
            "mtu": self.mtu,
            "enableUlaInternalIpv6": self.internal_ipv6,
            "internalIpv6Range": self.internal_ipv6_range,
            "routingConfig": {"routingMode": self.routing_mode},
            "networkFirewallPolicyEnforcementOrder": self.firewall_order,
        }

    def update(self, google: Google, found: Found[Self], changed: Set[str]) -> None:
        if "routing_mode" in changed:
            self.call(google, "patch", body={"routingConfig": {"routingMode": self.routing_mode}})
        if "firewall_order" in changed:
            body = {"networkFirewallPolicyEnforcementOrder": self.firewall_order}
            self.call(google, "patch", body=body)

    def terraform(self) -> Resource:
        return self.resource(
            auto_create_subnetworks=self.automatic_subnets,
            mtu=self.mtu,
            enable_ula_internal_ipv6=self.internal_ipv6,
            internal_ipv6_range=self.internal_ipv6_range,
            routing_mode=self.routing_mode,
            network_firewall_policy_enforcement_order=self.firewall_order,
        )


@dataclass(frozen=True, kw_only=True)
class ComputeSubnetwork(_NetworkPart):
    """A subnetwork that is built before the cluster, and deleted with it."""

    collection, path = "subnetworks", "regions/{location}/subnetworks"
    terraform_type = "google_compute_subnetwork"
    writes = f"""
        compute.subnetworks.patch expandIpCidrRange setPrivateIpGoogleAccess
        {CALLS} compute.networks.updatePolicy
    """
    fixed = ("network", "ipv6_access")

    location: Annotated[str, KEY] = ""
    network: Annotated[str | None, LINK, RefTo(ComputeNetwork)] = None
    cidr: Annotated[str | None, CIDR] = None
    secondary_ranges: Annotated[dict[str, str], SUBSET] = dataclasses.field(default_factory=dict)
    """By name. GKE adds its own for a cluster or a pool that names none."""
    google_access: bool | None = None
    ipv6_google_access: str | None = None
    stack_type: str | None = None
    ipv6_access: str | None = None
    flow_logs: dict[str, Any] | None = None
    """Empty for off."""

    @classmethod
    def read(cls, item: Json) -> dict[str, Any]:
        logs = {"filterExpr": "true", "flowSampling": 0.0} | item.get("logConfig", {})
        logs["metadataFields"] = sorted(logs.get("metadataFields", ()))
        ranges = item.get("secondaryIpRanges", ())
        return super().read(item) | {
            "network": relative(item["network"]),
            "cidr": item.get("ipCidrRange"),
            "secondary_ranges": {one["rangeName"]: one["ipCidrRange"] for one in ranges},
            "google_access": item.get("privateIpGoogleAccess", False),
            "ipv6_google_access": item.get("privateIpv6GoogleAccess"),
            "stack_type": item.get("stackType", "IPV4_ONLY"),
            "ipv6_access": item.get("ipv6AccessType"),
            "flow_logs": {n: logs.get(api) for n, api in FLOW_LOGS.items() if logs.get("enable")},
        }

    def body(self) -> Json:
        logs = {FLOW_LOGS[name]: value for name, value in (self.flow_logs or {}).items()}
        return {
            "network": self.network,
            "ipCidrRange": self.cidr,
            "secondaryIpRanges": [
                {"rangeName": name, "ipCidrRange": cidr}
                for name, cidr in self.secondary_ranges.items()
            ],
            "privateIpGoogleAccess": self.google_access,
            "privateIpv6GoogleAccess": self.ipv6_google_access,
            "stackType": self.stack_type,
            "ipv6AccessType": self.ipv6_access,
            "logConfig": {"enable": bool(logs), **logs},
        }

    def claims(self) -> Iterator[str]:
        for cidr in (self.cidr, *self.secondary_ranges.values()):
            yield f"the range {cidr} of {self.network}"

    def review(self, before: Self | None) -> Iterator[Concern]:
        yield from super().review(before)
        if not before:
            return
        old, new = before.cidr, self.cidr
        if old and new and not IPv4Network(old).subnet_of(IPv4Network(new)):
            yield _needs_another(f"its range to {new}, which does not hold {old}")
        for name, old in before.secondary_ranges.items():
            if (new := self.secondary_ranges.get(name, old)) != old:
                yield _needs_another(f"the secondary range {name} from {old} to {new}")

    def update(self, google: Google, found: Found[Self], changed: Set[str]) -> None:
        """Google takes one kind of change in a call. What is removed may make room for the rest."""
        body, old = self.body(), found.task.secondary_ranges.keys()
        if removed := old - self.secondary_ranges.keys():
            until_fresh(lambda: self._edit_ranges(google, removed, []))
        if "cidr" in changed:
            self.call(google, "expandIpCidrRange", body={"ipCidrRange": self.cidr})
        if added := [one for one in body["secondaryIpRanges"] if one["rangeName"] not in old]:
            names = {one["rangeName"] for one in added}
            until_fresh(lambda: self._edit_ranges(google, names, added))
        if "google_access" in changed:
            access = {"privateIpGoogleAccess": self.google_access}
            self.call(google, "setPrivateIpGoogleAccess", body=access)
        for fields, names_in_api in (
            (("stack_type", "ipv6_access"), ("stackType", "ipv6AccessType")),
            (("ipv6_google_access",), ("privateIpv6GoogleAccess",)),
            (("flow_logs",), ("logConfig",)),
        ):
            if not changed.isdisjoint(fields):
                self.rewrite(google, "patch", {n: body[n] for n in names_in_api if body[n]})

    def _edit_ranges(self, google: Google, without: Set[str], added: list[Json]) -> None:
        now = self.call(google, "get")
        others = [r for r in now.get("secondaryIpRanges", ()) if r["rangeName"] not in without]
        body = {"secondaryIpRanges": others + added, "fingerprint": now["fingerprint"]}
        self.call(google, "patch", body=body)

    def terraform(self) -> Resource:
        return self.resource(
            network=self.network,
            ip_cidr_range=self.cidr,
            secondary_ip_range=[
                Block(range_name=name, ip_cidr_range=cidr)
                for name, cidr in self.secondary_ranges.items()
            ],
            private_ip_google_access=self.google_access,
            private_ipv6_google_access=self.ipv6_google_access,
            stack_type=self.stack_type,
            ipv6_access_type=self.ipv6_access,
            log_config=Block(self.flow_logs) if self.flow_logs else None,
        )
