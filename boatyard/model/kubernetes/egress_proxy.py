"""The environment variables that send a program's requests through `egressProxy`.

The stub and the boot program read them from `/etc/boatyard/boot.json`, and systemd's services from
`/etc/boatyard/proxy.env`. kubeadm copies its own into the control plane's pods and kube-proxy, and
the add-ons get them through their values. In an IPv6 cluster, no IPv6 address uses the proxy.
"""

from collections.abc import Iterable, Iterator
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

from boatyard.spec.spec import Spec

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_METADATA = {
    "aws": ("169.254.169.254", "fd00:ec2::254"),
    "gce": ("169.254.169.254", "metadata.google.internal"),
}
# A shared network's ranges are not in the spec, and a new subnet should roll no node.
_PRIVATE = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")


def variables(spec: Spec, also_excluded: Iterable[str] = ()) -> dict[str, str]:
    """Return the variables by their lower-case names. Without a proxy there are none."""
    if not (proxy := spec.cluster.egress_proxy):
        return {}
    url = proxy.http_proxy.url
    excluded = [*_excluded(spec), *also_excluded, *proxy.excluded]
    return {"http_proxy": url, "https_proxy": url, "no_proxy": ",".join(dict.fromkeys(excluded))}


def _excluded(spec: Spec) -> Iterator[str]:
    cluster, ranges = spec.cluster, _ranges(spec)
    yield from (*_LOOPBACK, *_METADATA[spec.cloud], *ranges)
    # The API server calls webhooks as NAME.NAMESPACE.svc.
    yield from (".svc", f".{cluster.cluster_dns_domain}", f"api.internal.{spec.name}")
    yield from filter(None, (cluster.master_internal_name, cluster.master_public_name))
    # The boot program fetches files with Python, which matches no ranges.
    host = urlsplit(cluster.assets.file_repository or "").hostname or ""
    if _is_in(host, ranges):
        yield host


def _ranges(spec: Spec) -> list[str]:
    cluster = spec.cluster
    network = (
        [cluster.network_cidr, *cluster.additional_network_cidrs]
        if spec.cloud == "aws"
        else [subnet.cidr for subnet in cluster.subnets if subnet.cidr]
    )
    own = {*network, cluster.pod_cidr, cluster.service_cluster_ip_range}
    others = [cidr for cidr in own if not all(_is_in(end, _PRIVATE) for end in _ends(cidr))]
    # Amazon chooses the nodes' IPv6 range. A range matches addresses alone, and no name.
    return [*_PRIVATE, *sorted(others), *(["::/0"] if cluster.is_ipv6 else [])]


def _ends(cidr: str) -> tuple[str, str]:
    network = ip_network(cidr)
    return str(network[0]), str(network[-1])


def _is_in(host: str, ranges: Iterable[str]) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return False
    return any(address in ip_network(cidr) for cidr in ranges)
