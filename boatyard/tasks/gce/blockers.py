"""What holds on to a network or a subnetwork. Google's own error names only the first."""

from collections.abc import Iterator

from boatyard.clouds.google import Google
from boatyard.tasks.gce.base import owner_in, relative

GLOBAL_USERS = ("firewalls", "routes")
LOCAL_USERS = ("addresses", "forwardingRules", "instances", "routers", "subnetworks")
METHODS = [f"{n}.list" for n in GLOBAL_USERS] + [f"{n}.aggregatedList" for n in LOCAL_USERS]
CALLS = " ".join(f"compute.{method}" for method in METHODS)


def users_of_network(google: Google, link: str) -> Iterator[str]:
    for method in METHODS:
        for item in google.compute.all(method):
            holders = (item, *item.get("networkInterfaces", ()))
            used = {
                relative(h.get(name, "")) for h in holders for name in ("network", "subnetwork")
            }
            # Google's own routes go with their network.
            if link in used and not item["name"].startswith("default-route-"):
                description = item.get("description") or "no description"
                owner = owner_in(description) or "unknown"
                yield f"{relative(item['selfLink'])} ({description}; owner {owner})"
