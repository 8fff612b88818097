"""Publishes the API's endpoint and the control plane's addresses, for instances to read.

A member's stable address is a second interface on AWS. On GCE it is the instance's own address, or
else an alias range. There, members and APIServer nodes also serve `:3990/healthz` for the public
balancer, which answers 200 while their API server is ready.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from boatyard.model.builder import Build
from boatyard.model.kubernetes import keys, objects
from boatyard.node import layout
from boatyard.spec.kinds.cluster import EtcdCluster, EtcdMember
from boatyard.spec.kinds.group import InstanceGroup, Role
from boatyard.spec.problems import Problem, SpecError
from boatyard.spec.spec import Spec

DNS = "dns"


def groups(spec: Spec) -> list[InstanceGroup]:
    members = (group for group in spec.groups if group.role is Role.CONTROL_PLANE)
    return sorted(members, key=lambda group: group.name)


def etcd_members(spec: Spec, group: InstanceGroup) -> Iterator[tuple[EtcdCluster, EtcdMember]]:
    """Yield the etcd members that run on the group's instance, each with its etcd cluster."""
    for cluster in spec.cluster.etcd_clusters:
        for member in cluster.etcd_members:
            if member.instance_group == group.name:
                yield cluster, member


def publish(
    b: Build,
    members: dict[str, dict[str, Any]],
    *,
    dns: dict[str, str] | None,
    public: str,
    private: str | None,
    also_named: Sequence[str] = (),
) -> list[str]:
    """Publish the endpoint and the members. Return the task keys that instances wait for.

    `private` is a balancer that nodes can reach from inside the network. Without one they go to
    the members: a public balancer would see them come from public addresses, which change and
    which kubernetesApiAccess does not list.
    """
    spec, at = b.spec, b.spec.cluster.at("api")
    if problems := list(_problems(spec)):
        raise SpecError(problems)
    internal_name = f"api.internal.{spec.name}"
    addresses = [member["address"] for member in members.values()]
    host = private or internal_name
    names = {internal_name, spec.cluster.master_public_name, host, public, *also_named}
    endpoint = {
        "host": host,
        "addresses": [] if private else addresses,
        "names": sorted(names),
        "public": public,
    }
    return [
        objects.publish_json(b, layout.ENDPOINT, endpoint, at),
        objects.publish_json(b, layout.MEMBERS, {**members, DNS: dns}, at),
        *keys.key_keys(spec),
    ]


def _problems(spec: Spec) -> Iterator[Problem]:
    for group in groups(spec):
        if group.max_size > 1:
            yield Problem(
                group.at("max_size" if group.given("max_size") else "min_size"),
                f"control-plane group {group.name!r} has one address and one set of etcd volumes, "
                "so it runs one instance; set minSize and maxSize to 1, and add a group for each "
                "further instance",
            )
        if group.name == DNS:
            yield Problem(group.at(), f"a control-plane group cannot be named {DNS!r}; rename it")
