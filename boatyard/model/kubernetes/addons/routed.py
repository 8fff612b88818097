"""The network plugins that use no tunnel, and so need something of AWS on every node.

kindnet gets no VPC routes for pods. The user installs the CustomResourceDefinitions that its
`adminNetworkPolicies` and `baselineAdminNetworkPolicies` need.
"""

import json
from collections.abc import Iterator

from boatyard.model.aws import common
from boatyard.model.aws.statements import Statement, allow, arn, born_owned, owned
from boatyard.model.kubernetes.addons.common import Addon, Chart, Object, Values
from boatyard.model.kubernetes.addons.daemons import daemon, rule
from boatyard.model.kubernetes.addons.iam import actions, cluster_tag
from boatyard.spec.kinds.host import FileAsset, Hook
from boatyard.spec.pins import fixed
from boatyard.spec.spec import Spec

VPC_VERSION = fixed("aws-vpc-cni")


def needs_source_check_off(spec: Spec) -> bool:
    """Whether an EC2 instance must carry packets from and to addresses that are not its own."""
    networking = spec.cluster.networking
    calico = networking.calico
    asked = calico and (calico.aws_src_dst_check == "Disable" or calico.returns_directly)
    return spec.cloud == "aws" and bool(networking.routes_directly or asked)


def node_statements(spec: Spec) -> Iterator[Statement]:
    if needs_source_check_off(spec):
        # It turns off the check of sources and destinations, and may change nothing else.
        only = {"Null": {"ec2:Attribute/SourceDestCheck": "false"}}
        yield allow("ec2:ModifyInstanceAttribute", when=owned(spec) | only)
    if not spec.cluster.networking.amazonvpc:
        return
    reads = """DescribeInstanceTypes DescribeNetworkInterfaces DescribeSecurityGroups
        DescribeSubnets DescribeTags"""
    writes = """AssignIpv6Addresses AssignPrivateIpAddresses AttachNetworkInterface
        CreateNetworkInterface DeleteNetworkInterface DetachNetworkInterface
        ModifyNetworkInterfaceAttribute UnassignPrivateIpAddresses"""
    on_instances = "AttachNetworkInterface DetachNetworkInterface ModifyNetworkInterfaceAttribute"
    interfaces = arn(spec, "ec2", "network-interface/*")
    network = {"ArnLike": {"ec2:Vpc": arn(spec, "ec2", f"vpc/{common.vpc(spec)}")}}
    # A worker must not be able to take the address of a control-plane node.
    not_members = {"Null": {"aws:ResourceTag/k8s.io/role/control-plane": "true"}}
    members = {"StringEquals": {"aws:ResourceTag/node.k8s.amazonaws.com/no_manage": "true"}}
    yield allow(*actions("ec2", reads))
    yield allow(*actions("ec2", writes), when=network)
    yield allow(*actions("ec2", on_instances), on=arn(spec, "ec2", "instance/*"), when=owned(spec))
    yield allow("ec2:CreateNetworkInterface", on=interfaces, when=born_owned(spec))
    yield allow("ec2:CreateTags", on=interfaces, when=network | not_members)
    creating = {"ec2:CreateAction": "CreateNetworkInterface"}
    yield allow("ec2:CreateTags", on=interfaces, when=born_owned(spec, creating))
    taking = actions("ec2", "DeleteNetworkInterface DetachNetworkInterface")
    yield allow(*taking, on=interfaces, when=members) | {"Effect": "Deny"}


def on_host(spec: Spec) -> tuple[list[FileAsset], list[Hook]]:
    """Return the files and hooks that keep systemd and cloud-init from disturbing the plugin."""
    networking = spec.cluster.networking
    attaches = networking.amazonvpc or (networking.cilium and networking.cilium.ipam == "eni")
    if not (attaches or networking.kindnet):
        return [], []
    # systemd would drop the plugin's routes, and change its links' hardware addresses.
    files = {
        "/etc/systemd/networkd.conf.d/boatyard.conf": (
            "[Network]\nManageForeignRoutes=no\nManageForeignRoutingPolicyRules=no\n"
        ),
        "/etc/systemd/network/90-boatyard.link": (
            "[Match]\nDriver=veth\n\n[Link]\nMACAddressPolicy=none\n"
        ),
    }
    if attaches:
        # cloud-init would give each new interface addresses and routes. It reads this at each one.
        files["/etc/cloud/cloud.cfg.d/99-boatyard-no-hotplug.cfg"] = (
            "#cloud-config\nupdates:\n  network:\n    when: [boot-new-instance]\n"
        )
    unit = "Type=oneshot\nExecStart=/usr/bin/systemctl --no-block try-restart systemd-networkd"
    assets = [FileAsset(path=path, content=text, mode="0644") for path, text in files.items()]
    return assets, [Hook(name="boatyard-networkd", before=["kubelet.service"], manifest=unit)]


def _amazon_vpc(spec: Spec) -> Values:
    settings = spec.cluster.networking.amazonvpc
    assert settings
    tags = json.dumps(spec.cluster.cloud_labels | cluster_tag(spec), sort_keys=True)
    variables = {"CLUSTER_NAME": spec.name, "ADDITIONAL_ENI_TAGS": tags}
    # The chart's own images are in a registry that asks for credentials.
    public = "public.ecr.aws/eks/amazon-k8s-cni"
    entry = spec.cluster.built_in("aws-vpc-cni")
    version = ((entry and entry.version) or VPC_VERSION).removeprefix("v")
    return {
        "env": variables | {each.name: each.value for each in settings.env},
        "image.override": settings.image_name or f"{public}:v{version}",
        "init.image.override": settings.init_image_name or f"{public}-init:v{version}",
        "nodeAgent.enabled": bool(settings.network_policy_agent_image),
        "nodeAgent.image.override": settings.network_policy_agent_image,
        "tolerations": [{"operator": "Exists"}],
    }


def _kindnet(spec: Spec) -> list[Object]:
    settings = spec.cluster.networking.kindnet
    assert settings
    image = f"registry.k8s.io/networking/kindnet:{settings.version}"
    inside = [spec.cluster.pod_cidr, spec.cluster.service_cluster_ip_range]
    flags = {
        "hostname-override": "$(NODE_NAME)",
        "network-policy": settings.network_policies,
        "admin-network-policy": settings.admin_network_policies or None,
        "baseline-admin-network-policy": settings.baseline_admin_network_policies or None,
        "dns-caching": settings.dns_caching,
        "nat64": settings.nat64,
        "fastpath-threshold": settings.fast_path_threshold,
        "masquerading": settings.masquerade.enabled,
        "no-masquerade-cidr": ",".join(sorted(settings.masquerade.non_masquerade_cidrs or inside)),
        "v": settings.log_level,
    }
    folders = {
        "config": "/etc/cni/net.d",
        "state": "/var/lib/cni-kindnet",
        "nri": "/var/run/nri",
        "netns": "/var/run/netns",
    }
    facts = {"NODE_NAME": "spec.nodeName", "HOST_IP": "status.hostIP", "POD_IP": "status.podIP"}
    copy = "cat /opt/cni/bin/cni-kindnet > /host/cni-kindnet && chmod 0755 /host/cni-kindnet"
    installer = {
        "name": "install",
        "image": image,
        "command": ["sh", "-c", copy],
        "volumeMounts": [{"name": "programs", "mountPath": "/host"}],
    }
    agent = {
        "name": "kindnet",
        "image": image,
        "command": ["/bin/kindnetd"],
        "args": [
            f"--{flag}={json.dumps(value) if isinstance(value, bool) else value}"
            for flag, value in flags.items()
            if value is not None
        ],
        "env": [{"name": k, "valueFrom": {"fieldRef": {"fieldPath": v}}} for k, v in facts.items()],
        "resources": {"requests": {"cpu": "100m", "memory": "50Mi"}},
        "securityContext": {"privileged": True},
        "volumeMounts": [
            {"name": name, "mountPath": path, "mountPropagation": "HostToContainer"}
            for name, path in folders.items()
        ],
    }
    rules = [
        rule("", "nodes", "get list patch watch"),
        rule("", "namespaces pods", "list watch"),
        rule("", "configmaps", "get"),
        rule("networking.k8s.io", "networkpolicies", "list watch"),
    ]
    if settings.admin_network_policies or settings.baseline_admin_network_policies:
        policies = "adminnetworkpolicies baselineadminnetworkpolicies"
        rules.append(rule("policy.networking.k8s.io", policies, "list watch"))
    pod = {"initContainers": [installer], "containers": [agent]}
    return daemon("kindnet", rules, folders | {"programs": "/opt/cni/bin"}, pod)


AMAZON_VPC = Addon(
    name="aws-vpc-cni",
    cloud="aws",
    settings=lambda spec: spec.cluster.networking.amazonvpc,
    chart=Chart("https://aws.github.io/eks-charts", "aws-vpc-cni"),
    service_account="aws-node",
    values=_amazon_vpc,
)
KINDNET = Addon(
    name="kindnet",
    cloud="aws",
    settings=lambda spec: spec.cluster.networking.kindnet,
    service_account="kindnet",
    objects=_kindnet,
)
