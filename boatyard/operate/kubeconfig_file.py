"""The user's kubeconfig file, which holds other clusters' credentials too.

It is replaced atomically, with mode 0600. Other entries and comments stay, a symbolic link stays a
link, and JSON stays JSON.
"""

import io
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from boatyard.errors import BoatyardError

Config = dict[str, Any]

_SECTIONS = {"clusters": "cluster", "users": "user", "contexts": "context"}
# kubectl refuses either of these beside `certificate-authority-data`.
_OTHER_TRUST = ("certificate-authority", "insecure-skip-tls-verify")


def default_path() -> Path:
    listed = filter(None, os.environ.get("KUBECONFIG", "").split(os.pathsep))
    return Path(next(listed, "~/.kube/config"))


def merge_into(path: Path, new: Config) -> Config:
    """Add or refresh one cluster's entries, and return what the file then holds."""
    try:
        path = Path(os.path.expanduser(path))
        target = Path(os.path.realpath(path))
        if os.path.lexists(target) and not target.is_file():
            raise BoatyardError(f"{path} is not a regular file. Name one with --kubeconfig.")
        target.parent.mkdir(0o700, parents=True, exist_ok=True)
        with _locked(path):
            old = target.read_bytes() if target.exists() else b""
            config = _parse(path, old)
            _merge(config, new)
            _replace(target, _dump(config, as_json=old.lstrip().startswith(b"{")))
    except OSError as error:
        raise BoatyardError(
            f"cannot write {path}: {error.strerror}. Name another file with --kubeconfig."
        ) from None
    return config


def has_credentials(config: Config) -> bool:
    user = _entry(config, "contexts", config["current-context"])["user"]
    return any(entry["name"] == user for entry in config.get("users") or ())


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """kubectl's own lock, so that neither loses the other's change."""
    lock = Path(f"{path}.lock")
    try:
        lock.touch(0o600, exist_ok=False)
    except FileExistsError:
        raise BoatyardError(
            f"another program is writing {path}. Try again, or if none is, remove {lock}."
        ) from None
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 2**30
    return yaml


def _parse(path: Path, data: bytes) -> Config:
    try:
        config = _yaml().load(data)
    except (YAMLError, ValueError, RecursionError) as error:
        # The parser's own message quotes the line, which may hold a credential.
        mark = getattr(error, "problem_mark", None)
        fault = f"line {mark.line + 1} is not valid YAML" if mark else "it is not valid YAML"
    else:
        if config is None:
            config = {"apiVersion": "v1", "kind": "Config"}
        if not (fault := _fault(config)):
            return config  # type: ignore[no-any-return]
    raise BoatyardError(
        f"{path} is not a kubeconfig: {fault}. It was left as it is. "
        "Repair it, or name another file with --kubeconfig."
    )


def _fault(config: object) -> str:
    if not isinstance(config, dict):
        return "it is not a map"
    if config.get("kind", "Config") != "Config" or (
        config and not config.keys() & {"kind", "current-context", *_SECTIONS}
    ):
        return "its kind is not Config"
    for section, body in _SECTIONS.items():
        entries = config.get(section) or []
        if not isinstance(entries, list) or not all(
            isinstance(entry, dict) and "name" in entry and isinstance(entry.get(body) or {}, dict)
            for entry in entries
        ):
            return f"`{section}` is not a list of named entries"
    return ""


def _merge(config: Config, new: Config) -> None:
    """Settings such as a cluster's `proxy-url` and a context's `namespace` stay."""
    name = new["current-context"]
    cluster = _entry(config, "clusters", name)
    for key in _OTHER_TRUST:
        cluster.pop(key, None)
    if "certificate-authority-data" not in _entry(new, "clusters", name):
        cluster.pop("certificate-authority-data", None)
    cluster.update(_entry(new, "clusters", name))
    # Inside `{...}`, some YAML parsers refuse a bare URL.
    cluster["server"] = DoubleQuotedScalarString(cluster["server"])
    context = _entry(config, "contexts", name)
    context["cluster"] = name
    context.setdefault("user", name)
    if new["users"]:
        context["user"] = name
        user = _entry(config, "users", name)
        user.clear()
        user.update(_entry(new, "users", name))
    config["current-context"] = name


def _entry(config: Config, section: str, name: str) -> Config:
    """The body of the named entry, which is added if it is missing."""
    entries = config[section] = config.get(section) or []
    entry = next((entry for entry in entries if entry["name"] == name), None)
    if entry is None:
        entries.append(entry := {"name": name})
    body: Config = entry.get(_SECTIONS[section]) or {}
    entry[_SECTIONS[section]] = body
    return body


def _dump(config: Config, *, as_json: bool) -> bytes:
    if as_json:
        return f"{json.dumps(config, indent=2, default=str)}\n".encode()
    stream = io.BytesIO()
    _yaml().dump(config, stream)
    return stream.getvalue()


def _replace(target: Path, data: bytes) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with open(descriptor, "wb") as file:  # mkstemp's mode is 0600
            # Under sudo, the file stays its owner's.
            with suppress(FileNotFoundError, PermissionError):
                os.fchown(descriptor, target.stat().st_uid, target.stat().st_gid)
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, target)
    finally:
        Path(temporary).unlink(missing_ok=True)
