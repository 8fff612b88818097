"""The cluster's keysets by name, their keypairs as values, and when their certificates end."""

import datetime
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from typing import Any

from boatyard.clouds.storage import Storage
from boatyard.errors import BoatyardError
from boatyard.node import layout
from boatyard.tasks.bucket.keys import AUTHORITIES, read_key
from boatyard.tasks.bucket.keysets import Keyset, KeysetItem, Keysets, id_of

KOPS_NAMES = {
    "kubernetes-ca": "ca",
    "apiserver-aggregator-ca": "front-proxy-ca",
    "etcd-clients-ca": "etcd-ca",
    "etcd-manager-ca-*": "etcd-ca",
    "etcd-peers-ca-*": "etcd-ca",
    "service-account": "sa",
}
WARN_BEFORE = datetime.timedelta(days=365)
"""The life of the certificates that a CA signs, none of which is good for longer than the CA."""


@dataclass(frozen=True)
class KeypairInfo:
    """One keypair, as `get keypairs` lists it."""

    keyset: str
    id: str
    primary: bool
    has_private_key: bool
    issued: datetime.datetime | None
    """None for `sa`, which has no certificate, and so does not end."""
    expires: datetime.datetime | None
    distrusted: datetime.datetime | None

    @property
    def warning(self) -> str | None:
        now = datetime.datetime.now(datetime.UTC)
        if not (self.primary and self.expires and self.expires - now < WARN_BEFORE):
            return None
        return (
            f"the certificate of {self.keyset} {'ends' if self.expires > now else 'ended'} on "
            f"{self.expires:%Y-%m-%d}, and the cluster cannot work without it. "
            f"Run `boatyard rotate keypairs {self.keyset}`."
        )

    def to_json(self) -> dict[str, Any]:
        return {
            name: f"{value:%Y-%m-%dT%H:%M:%SZ}" if isinstance(value, datetime.datetime) else value
            for name, value in asdict(self).items()
        }


def keyset_names(*words: str) -> list[str]:
    """Return the keysets that the words stand for. With no word, that is all of them."""
    names: set[str] = set()
    for word in words or ("all",):
        aliased = [own for pattern, own in KOPS_NAMES.items() if fnmatchcase(word, pattern)]
        if not (aliased or word in ("all", *layout.KEY_NAMES)):
            raise BoatyardError(
                f"There is no keyset {word!r}. Choose from: all, {', '.join(layout.KEY_NAMES)}. "
                "Each instance issues its other certificates itself."
            )
        names.update(layout.KEY_NAMES if word == "all" else aliased or [word])
    return [name for name in layout.KEY_NAMES if name in names]


def read_keysets(home: Storage, names: Sequence[str]) -> Keysets:
    """Return the record, in which each of these that has never rotated has its first key."""
    record = Keysets.read_unless_lost(home)
    for name in (name for name in names if name not in record.keysets):
        path = layout.key_path(name)
        try:
            record.keysets[name] = first_keyset(name, read_key(home, name))
        except ValueError:
            message = f"{home.url}/{path} is damaged. Restore an earlier version of it."
            raise BoatyardError(message) from None
    return record


def first_keyset(name: str, pair: dict[str, str]) -> Keyset:
    public = pair["certificate" if name in AUTHORITIES else "publicKey"]
    first = KeysetItem(id=id_of(public), public=public, path=layout.key_path(name))
    return Keyset(primary=first.id, keypairs=[first])


def info(name: str, keyset: Keyset, item: KeysetItem) -> KeypairInfo:
    from cryptography import x509

    start = end = None
    if name in AUTHORITIES:
        certificate = x509.load_pem_x509_certificate(item.public.encode())
        start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    is_primary = item.id == keyset.primary
    return KeypairInfo(name, item.id, is_primary, bool(item.path), start, end, item.distrusted)


def list_keypairs(home: Storage, names: Sequence[str], distrusted: bool) -> list[KeypairInfo]:
    keysets = read_keysets(home, names).keysets
    found = (info(name, keysets[name], item) for name in names for item in keysets[name].keypairs)
    return [one for one in found if distrusted or not one.distrusted]


def expiry_warnings(home: Storage) -> list[str]:
    """Return a warning for each CA that ends soon, of those that the caller can read."""
    found = []
    for name in AUTHORITIES:
        with suppress(BoatyardError):
            found += list_keypairs(home, [name], distrusted=False)
    return [one.warning for one in found if one.warning]
