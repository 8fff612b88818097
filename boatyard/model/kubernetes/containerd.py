"""containerd's version and configuration files.

The other fields apply on top of `configOverride`. The file is of version 3, or of version 2 for
containerd 1 or when `configAdditions` names only the old CRI plugin. `selinuxEnabled` sets
containerd's `enable_selinux`, and does not turn SELinux on in the image.
"""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import urlsplit

from boatyard.spec.kinds.host import CONTAINERD_VERSION, Containerd, Nri, toml_path

M = TypeVar("M", Containerd, Nri)

CONFIG = "/etc/containerd/config.toml"
MIRRORS = "/etc/containerd/certs.d"
_OLD_CRI = "io.containerd.grpc.v1.cri"
_NRI = 'plugins."io.containerd.nri.v1.nri"'
# By the file's version: the plugins that run containers and that pull images.
_PLUGINS = {
    2: (_OLD_CRI, _OLD_CRI),
    3: ("io.containerd.cri.v1.runtime", "io.containerd.cri.v1.images"),
}


def settings(
    cluster: Containerd,
    group: Containerd,
    nvidia: bool = False,
    mirror: str | None = None,
    mirrored: Sequence[str] = (),
    cni_template: str = "",
) -> dict[str, Any]:
    """Return the version and the files. `mirror` stands in for the `mirrored` registries."""
    merged = _merged(cluster, group)
    version = merged.version or CONTAINERD_VERSION
    files = {CONFIG: _config(merged, version, nvidia, bool(mirror), cni_template)}
    ours = _asset_mirrors(merged.registry_mirrors, mirror, mirrored) if mirror else {}
    for registry, mirrors in (merged.registry_mirrors | ours).items():
        folder = "_default" if registry == "*" else registry
        files[f"{MIRRORS}/{folder}/hosts.toml"] = _toml({"host": {m: _host(m) for m in mirrors}})
    return {"version": version, "files": files}


def _merged(cluster: M, group: M) -> M:
    def merge(shared: Any, own: Any) -> Any:
        if isinstance(own, Nri):
            return _merged(shared, own)
        if isinstance(own, dict):
            return shared | own
        return shared if own in (None, "") else own

    pairs = zip(cluster, group, strict=True)
    return cluster.model_copy(update={name: merge(a, b) for (name, a), (_, b) in pairs})


def _asset_mirrors(
    users: dict[str, list[str]], mirror: str, registries: Sequence[str]
) -> dict[str, list[str]]:
    """Return the URLs to try for each registry: the user's own, and then the mirror's."""
    host, _, prefix = mirror.partition("/")
    # The user's entry for the mirror's host says how to reach it, such as by plain HTTP.
    urls = users.get(host) or [f"https://{'registry-1.docker.io' if host == 'docker.io' else host}"]
    if prefix:
        roots = (url.rstrip("/") + ("" if _has_path(url) else "/v2") for url in urls)
        urls = [f"{root}/{prefix}" for root in roots]
    # containerd reads the file for `*` only if a registry has none of its own.
    return {name: [*users.get(name, users.get("*", ())), *urls] for name in registries}


def _config(
    given: Containerd, version: str, nvidia: bool, has_mirror: bool, cni_template: str
) -> str:
    config = tomllib.loads(given.config_override) or _default(given, version)
    runtime, images = _PLUGINS[2 if config.get("version", 2) in (1, 2) else 3]
    sandbox = "sandbox_image" if images == _OLD_CRI else "pinned_images.sandbox"
    changes = {
        "root": given.root,
        "state": given.state,
        "debug.level": given.log_level,
        f'plugins."{images}".{sandbox}': given.sandbox_image,
        f'plugins."{runtime}".enable_selinux': given.selinux_enabled,
        f'plugins."{runtime}".cni.conf_template': cni_template,
        f"{_NRI}.disable": None if given.nri.enabled is None else not given.nri.enabled,
        f"{_NRI}.plugin_registration_timeout": given.nri.plugin_registration_timeout,
        f"{_NRI}.plugin_request_timeout": given.nri.plugin_request_timeout,
    }
    if given.registry_mirrors:
        changes[f'plugins."{images}".registry.config_path'] = MIRRORS
    values: dict[str, Any] = {
        key: value for key, value in changes.items() if value not in (None, "")
    }
    if nvidia:
        values[f'plugins."{runtime}".containerd.runtimes.nvidia'] = {
            "runtime_type": "io.containerd.runc.v2",
            "options": {"BinaryName": "/usr/bin/nvidia-container-runtime", "SystemdCgroup": True},
        }
    values |= {key: _typed(text) for key, text in given.config_additions.items()}
    if given.config_override and not (values or has_mirror):
        return given.config_override
    for key, value in values.items():
        _put(config, toml_path(key), value)
    registry = ["plugins", images, "registry"]
    # containerd does not start with both a path and mirrors of the old kind.
    if has_mirror and not any(get(config, [*registry, key]) for key in ("config_path", "mirrors")):
        _put(config, [*registry, "config_path"], MIRRORS)
    return _toml(config)


def _default(given: Containerd, version: str) -> dict[str, Any]:
    # containerd 2 converts a file of version 2, but ignores the old keys in one of version 3.
    named = {step for key in given.config_additions for step in toml_path(key)}
    old = version.startswith("1.") or (_OLD_CRI in named and named.isdisjoint(_PLUGINS[3]))
    file_version = 2 if old else 3
    runc = {"runtime_type": "io.containerd.runc.v2", "options": {"SystemdCgroup": True}}
    runtime = {"containerd": {"runtimes": {"runc": runc}}}
    return {"version": file_version, "plugins": {_PLUGINS[file_version][0]: runtime}}


def _host(mirror: str) -> dict[str, Any]:
    return {"capabilities": ["pull", "resolve"], "override_path": _has_path(mirror)}


def _has_path(url: str) -> bool:
    return bool(urlsplit(url).path.strip("/"))


def _typed(text: str) -> Any:
    """Parse a value of `configAdditions` as a TOML boolean, integer or list, if it is one."""
    # kops' field holds only text and integers, so booleans and lists are written as text.
    if re.fullmatch(r"true|false|-?\d+|\[.*\]", text):
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"value = {text}")["value"]
    return text


def get(table: Any, path: Sequence[str]) -> Any:
    """Return the value at a path in a parsed configuration, or None."""
    for step in path:
        table = table.get(step) if isinstance(table, dict) else None
    return table


def _put(table: dict[str, Any], path: list[str], value: Any) -> None:
    for step in path[:-1]:
        if not isinstance(table.get(step), dict):
            table[step] = {}
        table = table[step]
    table[path[-1]] = value


def _toml(table: dict[str, Any]) -> str:
    return "\n".join(_lines(table, ())).lstrip() + "\n"


def _lines(table: dict[str, Any], path: Sequence[str]) -> Iterator[str]:
    inner = {key: value for key, value in table.items() if isinstance(value, dict)}
    if path and (not table or len(inner) < len(table)):
        yield f"\n[{'.'.join(map(_key, path))}]"
    yield from (f"{_key(k)} = {_value(value)}" for k, value in table.items() if k not in inner)
    for key, value in inner.items():
        yield from _lines(value, [*path, key])


def _key(key: str) -> str:
    return key if re.fullmatch(r"[-\w]+", key, re.ASCII) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(k)} = {_value(item)}" for k, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")
