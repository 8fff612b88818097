"""CoreDNS where it differs from kubeadm's, and the cache on each node.

kubeadm installs and upgrades CoreDNS. Once `kubeDNS` changes its Corefile or its pods, we write the
Deployment `coredns`, with the Corefile in the ConfigMap `boatyard-coredns`, and its image follows
`kubernetesVersion`. The spec's tolerations replace kubeadm's. Without those fields, kubeadm's
Deployment comes back. `externalCoreFile` replaces `upstreamNameservers` and `stubDomains`. The
cache sends the cluster's names to CoreDNS, and with `forwardToKubeDNS` all other names too.
"""

import hashlib
from collections.abc import Sequence

from boatyard.model.kubernetes.addons.common import (
    CONTROL_PLANE,
    SYSTEM,
    Addon,
    Object,
    config_map,
    if_enabled,
    resources,
)
from boatyard.model.kubernetes.addons.daemons import daemon
from boatyard.node.stand_ins import STANDS_IN
from boatyard.spec.kinds.cluster_dns import COREDNS_MEMORY_LIMIT, KubeDns, service_address
from boatyard.spec.pins import fixed, pinned
from boatyard.spec.spec import Spec

CACHE = "node-local-dns"
# Not kubeadm's `coredns`, so that its Corefile is still there when the settings are removed.
COREFILE = "boatyard-coredns"
# kops' port, which a Corefile that was written for kops has.
CACHE_HEALTH_PORT = 3989
_KUBEADMS_TOLERATIONS = [
    {"key": "CriticalAddonsOnly", "operator": "Exists"},
    {"key": CONTROL_PLANE, "effect": "NoSchedule"},
]


def _block(head: str, *lines: str) -> str:
    body = "".join(f"    {line}\n" for each in lines for line in each.splitlines())
    return f"{head} {{\n{body}}}\n"


def _forward(servers: Sequence[str]) -> str:
    return f"forward . {' '.join(servers) or '/etc/resolv.conf'}"


def _annotations(corefile: str, given: dict[str, str] | None) -> dict[str, str]:
    """Return a pod's annotations. The digest restarts pods whose Corefile has no `reload`."""
    digest = hashlib.sha256(corefile.encode()).hexdigest()[:16]
    return {**(given or {}), "boatyard.io/corefile-digest": digest}


def _corefile(dns: KubeDns, domain: str) -> str:
    reverse = "in-addr.arpa ip6.arpa"
    main = _block(
        ".:53",
        "errors",
        _block("health", "lameduck 5s"),
        "ready",
        _block(
            f"kubernetes {domain} {reverse}", "pods insecure", f"fallthrough {reverse}", "ttl 30"
        ),
        "prometheus :9153",
        _block(_forward(dns.upstream_nameservers), "max_concurrent 1000"),
        _block("cache 30", f"disable success {domain}", f"disable denial {domain}"),
        "loop",
        "reload",
        "loadbalance",
    )
    stubs = (
        _block(f"{name}:53", "errors", "prometheus :9153", "cache 30", _forward(servers))
        for name, servers in sorted(dns.stub_domains.items())
    )
    return main + "".join(stubs)


def _coredns(spec: Spec) -> list[Object]:
    """Return a Deployment that uses the Service and the permissions that kubeadm made."""
    dns = spec.cluster.kube_dns
    corefile = dns.external_core_file or _corefile(dns, spec.cluster.cluster_dns_domain)
    tag = pinned("coredns-image", spec.cluster.kubernetes_version)
    container = {
        "name": "coredns",
        "image": dns.core_dns_image or f"registry.k8s.io/coredns/coredns:{tag}",
        "args": ["-conf", "/etc/coredns/Corefile"],
        "resources": resources(
            dns, cpu_request="100m", memory_request="70Mi", memory_limit=COREDNS_MEMORY_LIMIT
        ),
        "ports": [
            {"name": "dns", "containerPort": 53, "protocol": "UDP"},
            {"name": "dns-tcp", "containerPort": 53, "protocol": "TCP"},
            {"name": "metrics", "containerPort": 9153, "protocol": "TCP"},
        ],
        "livenessProbe": {
            "httpGet": {"path": "/health", "port": 8080},
            "initialDelaySeconds": 60,
            "timeoutSeconds": 5,
            "failureThreshold": 5,
        },
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8181}},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"add": ["NET_BIND_SERVICE"], "drop": ["ALL"]},
            "readOnlyRootFilesystem": True,
        },
        "volumeMounts": [{"name": "config", "mountPath": "/etc/coredns", "readOnly": True}],
    }
    labels = {"k8s-app": "kube-dns"}
    spread = {"maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}
    tolerations = [one.model_dump(by_alias=True, exclude_none=True) for one in dns.tolerations]
    pod = {
        "serviceAccountName": "coredns",
        "priorityClassName": "system-cluster-critical",
        "dnsPolicy": "Default",
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "tolerations": tolerations or _KUBEADMS_TOLERATIONS,
        "affinity": dns.affinity,
        "topologySpreadConstraints": [
            {**spread, "topologyKey": key, "labelSelector": {"matchLabels": labels}}
            for key in ("topology.kubernetes.io/zone", "kubernetes.io/hostname")
        ],
        "containers": [container],
        "volumes": [{"name": "config", "configMap": {"name": COREFILE}}],
    }
    metadata = {"labels": labels, "annotations": _annotations(corefile, dns.pod_annotations)}
    deployment = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "coredns", "namespace": SYSTEM, "annotations": {STANDS_IN: "true"}},
        "spec": {
            **({"replicas": dns.replicas} if dns.replicas else {}),
            "selector": {"matchLabels": labels},
            "template": {"metadata": metadata, "spec": pod},
        },
    }
    return [config_map(COREFILE, {"Corefile": corefile}), deployment]


def _cache_corefile(spec: Spec, address: str) -> str:
    dns, cache = spec.cluster.kube_dns, spec.cluster.kube_dns.node_local_dns
    service = service_address(spec.cluster.service_cluster_ip_range)
    # Over TCP, so that no answer is lost to a race in the node's connection tracking.
    to_coredns = _block(_forward([service]), "force_tcp")
    host = f"[{address}]" if ":" in address else address

    def zone(name: str, *lines: str) -> str:
        return _block(
            f"{name}:53", "errors", "reload", "loop", f"bind {address}", "prometheus :9253", *lines
        )

    forwards = {".": to_coredns}
    if not cache.forward_to_kube_dns:
        forwards = {
            **dict.fromkeys(("in-addr.arpa", "ip6.arpa"), to_coredns),
            **{name: _forward(servers) for name, servers in sorted(dns.stub_domains.items())},
            ".": _forward(dns.upstream_nameservers),
        }
    own = zone(
        spec.cluster.cluster_dns_domain,
        _block("cache", "success 9984 30", "denial 9984 5"),
        to_coredns,
        f"health {host}:{CACHE_HEALTH_PORT}",
    )
    others = (zone(name, "cache 30", forward) for name, forward in forwards.items())
    return "".join([own, *others])


def _cache(spec: Spec) -> list[Object]:
    cache = spec.cluster.kube_dns.node_local_dns
    address = spec.cluster.kube_dns.local_address(spec.cluster.is_ipv6)
    assert address
    corefile = cache.external_core_file or _cache_corefile(spec, address)
    corefile = "\n".join(filter(None, (corefile, cache.additional_config)))
    default_image = f"registry.k8s.io/dns/k8s-dns-node-cache:{fixed('node-local-dns-image')}"
    container = {
        "name": "node-cache",
        "image": cache.image or default_image,
        # Kubelets name its address, so it needs no rules, and works with any kind of kube-proxy.
        "args": [
            f"-localip={address}",
            "-conf=/etc/Corefile",
            "-upstreamsvc=kube-dns",
            "-setupiptables=false",
        ],
        "resources": resources(cache, cpu_request="25m", memory_request="5Mi"),
        "securityContext": {"capabilities": {"add": ["NET_ADMIN"]}},
        "ports": [{"name": "metrics", "containerPort": 9253}],
        "livenessProbe": {
            "httpGet": {"host": address, "path": "/health", "port": CACHE_HEALTH_PORT},
            "initialDelaySeconds": 60,
            "timeoutSeconds": 5,
        },
        "volumeMounts": [{"name": "config", "mountPath": "/etc/coredns"}],
    }
    # The program writes /etc/Corefile from this file.
    source = {"name": CACHE, "items": [{"key": "Corefile", "path": "Corefile.base"}]}
    pod = {
        "dnsPolicy": "Default",
        "automountServiceAccountToken": False,
        "containers": [container],
        "volumes": [{"name": "config", "configMap": source}],
    }
    account, *_, daemons = daemon(CACHE, [], {}, pod)
    annotations = _annotations(corefile, cache.pod_annotations)
    daemons["spec"]["template"]["metadata"]["annotations"] = annotations
    return [config_map(CACHE, {"Corefile": corefile}), account, daemons]


COREDNS = Addon(
    name="coredns",
    settings=lambda spec: spec.cluster.kube_dns.changes_coredns or spec.cluster.built_in("coredns"),
    service_account="coredns",
    objects=_coredns,
)
NODE_CACHE = Addon(
    name=CACHE,
    settings=lambda spec: if_enabled(spec.cluster.kube_dns.node_local_dns),
    service_account=CACHE,
    objects=_cache,
)
