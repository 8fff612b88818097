"""The packages, files and hooks that the boot program sets up before it runs kubeadm.

A network plugin with no tunnel needs more of the host. systemd-networkd is told to keep others'
routes and rules, which it would drop when it restarts. Where the plugin attaches interfaces,
cloud-init's network hotplug is turned off, since from Ubuntu 24.04 it adds routes for each. With
kindnet, the boot program turns off EC2's source and destination check, and kindnet's own call for
that still logs a refusal on control-plane nodes.

A hook's `manifest` is its unit's `[Service]` section, or with `useRawManifest` the whole unit. An
`execContainer` runs on the host's network, and its `command` and `environment` are passed as is.
"""

import base64
import re
from typing import Any

from boatyard.model.kubernetes import containerd, egress_proxy, images, system_services
from boatyard.model.kubernetes.addons import alias_ranges, authenticator, routed
from boatyard.node.packages import NVIDIA_TOOLKIT
from boatyard.spec.defaults import warm_pool_of
from boatyard.spec.group_addons import nvidia
from boatyard.spec.kinds.group import InstanceGroup, Role
from boatyard.spec.kinds.host import ExecContainer, FileAsset, Hook, unit_name
from boatyard.spec.spec import Spec

SYSCTLS = (
    "net.ipv4.ip_forward=1",
    "net.bridge.bridge-nf-call-iptables=1",
    "net.bridge.bridge-nf-call-ip6tables=1",
    "fs.inotify.max_user_instances=8192",
    "fs.inotify.max_user_watches=524288",
    # With protectKernelDefaults, the kubelet exits unless it finds these.
    "vm.overcommit_memory=1",
    "kernel.panic=10",
    "kernel.panic_on_oops=1",
)
IPV6_SYSCTLS = (
    # Or forwarding would make the kernel ignore the advertisements that give the default route.
    "net.ipv6.conf.all.accept_ra=2",
    "net.ipv6.conf.all.forwarding=1",
)
# The host's resolver may have an IPv4 address, which an IPv6 pod cannot reach.
IPV6_RESOLVER = FileAsset(
    name="resolver", path="/etc/kubernetes/resolv.conf", content="nameserver fd00:ec2::253\n"
)
_MOUNT_TOOLS = ("nvme-cli", "xfsprogs")
_CTR = ("/usr/bin/ctr", "--namespace", "k8s.io")
_HOST_FOLDERS = {"/": "/rootfs", "/var/run/dbus": "/var/run/dbus", "/run/systemd": "/run/systemd"}


def settings(spec: Spec, group: InstanceGroup) -> dict[str, Any]:
    """Return a group's host settings. Where the cluster sets the same, the group wins."""
    cluster = spec.cluster
    files = cluster.file_assets + group.file_assets
    assets = {file.destination: file for file in files if _applies(file, group)}
    if cluster.is_ipv6:
        assets.setdefault(IPV6_RESOLVER.destination, IPV6_RESOLVER)
    hooks = _users_hooks(spec, group)
    for files, units in (
        routed.on_host(spec),
        alias_ranges.on_host(spec),
        authenticator.on_host(spec, group),
        system_services.on_host(spec, group),
    ):
        assets = {file.destination: file for file in files} | assets
        hooks = {unit_name(unit.name): unit for unit in units} | hooks
    gpu = nvidia(cluster, group)
    wanted = [*([gpu.package, NVIDIA_TOOLKIT] if gpu else []), *cluster.packages, *group.packages]
    wanted = [*system_services.packages(spec, group), *wanted]
    packages = {name.partition("=")[0]: name for name in wanted}
    if group.volume_mounts:
        packages = {name: name for name in _MOUNT_TOOLS} | packages
    repository, proxy = cluster.assets.file_repository, egress_proxy.variables(spec)
    mirror = images.mirror(cluster.assets)
    mirrored = images.mirrored_registries(cluster.assets, named_images(spec, group))
    return {
        "containerd": containerd.settings(
            cluster.containerd,
            group.containerd,
            bool(gpu),
            mirror,
            mirrored,
            cni_template=alias_ranges.TEMPLATE if cluster.networking.gce else "",
        ),
        "packages": sorted(packages.values()),
        "sysctlParameters": [
            *SYSCTLS,
            *(IPV6_SYSCTLS if cluster.is_ipv6 else ()),
            *cluster.sysctl_parameters,
            *group.sysctl_parameters,
        ],
        "fileAssets": [
            {"path": path, "mode": int(a.mode, 8), "base64": base64.b64encode(a.data()).decode()}
            for path, a in assets.items()
        ],
        "hooks": [_hook(name, hook) for name, hook in hooks.items() if not hook.disabled],
        "disabledUnits": [name for name, hook in hooks.items() if hook.disabled and hook.name],
        **({"fileRepository": repository} if repository else {}),
        **({"egressProxy": proxy} if proxy else {}),
        **_volume_mounts(group),
        **_warm_pool(spec, group),
        **({"blockPodMetadata": True} if _blocks_pod_metadata(spec, group) else {}),
        # A plugin's own call for this is refused on an instance with two interfaces.
        **({"sourceDestCheck": False} if routed.needs_source_check_off(spec) else {}),
    }


def named_images(spec: Spec, group: InstanceGroup) -> list[str]:
    """Return the images that the spec names for the group's hooks, warm pool and etcd."""
    hooks = [hook for hook in _users_hooks(spec, group).values() if not hook.disabled]
    pool = warm_pool_of(spec.cluster, group)
    etcds = spec.cluster.etcd_clusters if group.role is Role.CONTROL_PLANE else []
    return [
        *(hook.exec_container.image for hook in hooks if hook.exec_container),
        *(pool.additional_images if pool else ()),
        *(etcd.image for etcd in etcds if etcd.image),
    ]


def _users_hooks(spec: Spec, group: InstanceGroup) -> dict[str, Hook]:
    hooks = [hook for hook in spec.cluster.hooks + group.hooks if _applies(hook, group)]
    return {unit_name(hook.name or f"boatyard-hook-{n}"): hook for n, hook in enumerate(hooks)}


def _applies(item: FileAsset | Hook, group: InstanceGroup) -> bool:
    return not item.roles or group.role in item.roles


def _blocks_pod_metadata(spec: Spec, group: InstanceGroup) -> bool:
    """Whether the group's machines must keep pods away from GCE's metadata server."""
    # AWS has a hop limit for this. Workloads may rely on an account that the user chose.
    own_account = spec.cluster.cloud_config.gce_service_account
    return spec.cloud == "gce" and (group.role is not Role.NODE or not own_account)


def _volume_mounts(group: InstanceGroup) -> dict[str, Any]:
    mounts = [
        {
            "device": mount.device if mount.device.startswith("/") else f"/dev/{mount.device}",
            "path": mount.path.rstrip("/"),
            "filesystem": mount.filesystem,
            "formatOptions": mount.format_options,
            "mountOptions": mount.mount_options,
        }
        # A folder is mounted before any that lies inside it.
        for mount in sorted(group.volume_mounts, key=lambda mount: mount.path)
    ]
    return {"volumeMounts": mounts} if mounts else {}


def _warm_pool(spec: Spec, group: InstanceGroup) -> dict[str, Any]:
    if not (pool := warm_pool_of(spec.cluster, group)):
        return {}
    settings = {
        "hookOf": f"{group.name}.{spec.name}" if pool.enable_lifecycle_hook else "",
        "images": sorted(set(map(images.full_name, pool.additional_images))),
        "mirrors": containerd.MIRRORS,
    }
    return {"warmPool": settings}


def _hook(name: str, hook: Hook) -> dict[str, Any]:
    unit = hook.manifest if hook.use_raw_manifest else _unit(name, hook)
    before = " ".join(re.findall(r"^Before=(.*)", unit, re.MULTILINE)).split()
    return {"name": name, "unit": unit, "before": before}


def _unit(name: str, hook: Hook) -> str:
    requires = [unit_name(unit) for unit in hook.requires]
    lines = ["[Unit]", f"Description=Hook {name}"]
    lines += [f"{key}={unit}" for unit in requires for key in ("Requires", "After")]
    lines += [f"Before={unit_name(unit)}" for unit in hook.before]
    if hook.exec_container:
        lines += ["Wants=containerd.service", "After=containerd.service"]
    # Before the user's text, whose last line may end in a backslash.
    lines += ["", "[Install]", "WantedBy=multi-user.target", ""]
    lines.append(f"[{name.rpartition('.')[2].title()}]")
    lines += _container(name, hook.exec_container) if hook.exec_container else [hook.manifest]
    return "\n".join(lines).rstrip("\n") + "\n"


def _container(name: str, container: ExecContainer) -> list[str]:
    image = images.full_name(container.image)
    identifier = re.sub(r"[\W_]+", "-", name)[:64].strip("-")
    run = [*_CTR, "run", "--rm", "--privileged", "--net-host"]
    for source, target in _HOST_FOLDERS.items():
        run += ["--mount", f"type=bind,src={source},dst={target},options=rbind:rw"]
    for variable, value in container.environment.items():
        run += ["--env", f"{variable}={value}"]
    pull = [*_CTR, "images", "pull", "--hosts-dir", containerd.MIRRORS, image]
    return [
        "Type=oneshot",
        "RemainAfterExit=yes",
        # A reboot in mid-run leaves the container behind.
        f"ExecStartPre=-{_command([*_CTR, 'containers', 'delete', identifier])}",
        f"ExecStartPre={_command(pull)}",
        f"ExecStart={_command([*run, image, identifier, *container.command])}",
    ]


def _command(words: list[str]) -> str:
    return " ".join(
        word if re.fullmatch(r"[-\w/.,:=@]+", word) else _quoted(word) for word in words
    )


def _quoted(word: str) -> str:
    """Quote a word so that systemd expands nothing in it and passes it as one argument."""
    escaped = re.sub(r"""[\x00-\x1f\x7f"'\\]""", lambda found: f"\\x{ord(found[0]):02x}", word)
    return '"' + escaped.replace("%", "%%").replace("$", "$$") + '"'
