"""A secret as an object under `configBase`.

A secret is no task, so no plan shows or prunes it. Only the kubelet reads the Docker config, as
`config.json` in its `rootDir`, so the images of the sandbox, hooks and warm pools are pulled
without it. A worker asks for it every five minutes, and if there is none, S3 logs a denied request.
The control plane leaves alone a `cilium-ipsec-keys` that someone else made, and reports that.
"""

import json
import secrets
from contextlib import suppress
from dataclasses import dataclass, field

from boatyard.clouds.storage import Storage
from boatyard.node import layout


@dataclass(frozen=True)
class StoredSecret:
    version: str
    content: str | None = field(repr=False)
    """None if the object is damaged."""


def read(home: Storage, name: str) -> StoredSecret | None:
    if (stored := home.read(layout.SECRETS[name])) is None:
        return None
    content = None
    with suppress(ValueError, LookupError, TypeError):
        content = json.loads(stored.data)["content"]
    return StoredSecret(stored.version, content if isinstance(content, str) else None)


def write(home: Storage, name: str, parts: dict[str, str], old: StoredSecret | None) -> None:
    # Whoever may list the bucket sees each object's MD5, and could test guesses against it.
    data = json.dumps({"salt": secrets.token_hex(32), **parts}).encode()
    home.write(layout.SECRETS[name], data, replacing=old.version if old else None, secret=True)
