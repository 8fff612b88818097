"""The record of which keys sign and which are trusted. It holds only their public halves.

A cluster has no record until it first rotates. Its first keys stay where they are, and no key's
file ever changes, so each step of a rotation is one write of the record.
"""

import datetime
import hashlib
from collections.abc import Collection, Iterable, Iterator
from typing import Literal, Self

from pydantic import BaseModel, PrivateAttr, ValidationError, model_validator

from boatyard.clouds.storage import Storage
from boatyard.errors import BoatyardError
from boatyard.node import layout


class KeysetItem(BaseModel):
    id: str
    public: str
    """A certificate or, for `sa`, a public key, as PEM."""
    path: str | None
    """Where its private key is, if boatyard has it."""
    distrusted: datetime.datetime | None = None
    trusted_since: int = 0
    """The step from which it has been trusted without a break."""
    primary_until: int = 0
    """The step at which it last stopped signing, if it ever did."""


class Keyset(BaseModel):
    step: int = 0
    """How often it has changed. An instance has at least the step that its user data names."""
    change: str = ""
    rolling: bool = False
    """Whether `rotate` took the step and has yet to see its roll end, which no instance shows."""
    primary: str
    keypairs: list[KeysetItem]
    """Oldest first."""

    @model_validator(mode="after")
    def _has_its_primary(self) -> Self:
        if not any(one.id == self.primary and one.path for one in self.keypairs):
            raise ValueError("the primary is missing")
        return self

    @property
    def signer(self) -> KeysetItem:
        return next(one for one in self.keypairs if one.id == self.primary)

    @property
    def trusted(self) -> list[KeysetItem]:
        """The primary first."""
        others = (one for one in self.keypairs if not one.distrusted and one.id != self.primary)
        return [self.signer, *others]

    @property
    def older(self) -> list[KeysetItem]:
        """The trusted keypairs from before the primary. A lone certificate is not among them."""
        before = self.keypairs[: self.keypairs.index(self.signer)]
        return [one for one in before if one.path and not one.distrusted]

    @property
    def newer(self) -> list[KeysetItem]:
        after = self.keypairs[self.keypairs.index(self.signer) + 1 :]
        return [one for one in after if one.path and not one.distrusted]


class Keysets(BaseModel):
    format: Literal[1] = 1
    keysets: dict[str, Keyset] = {}
    _version: str | None = PrivateAttr(None)

    @classmethod
    def read(cls, home: Storage) -> Self:
        """Return the record, which is empty if the cluster has never rotated."""
        if (stored := home.read(layout.KEYSETS)) is None:
            return cls()
        try:
            record = cls.model_validate_json(stored.data)
        except ValidationError:
            raise BoatyardError(
                f"{home.url}/{layout.KEYSETS} is damaged, or from a newer boatyard. "
                "Restore its last good version from the bucket, or upgrade."
            ) from None
        record._version = stored.version
        return record

    @classmethod
    def read_unless_lost(cls, home: Storage) -> Self:
        record = cls.read(home)
        if not record.is_stored:
            check_not_lost(home.url, [one.path for one in home.list(layout.KEYS)])
        return record

    @property
    def is_stored(self) -> bool:
        return self._version is not None

    @property
    def steps(self) -> dict[str, str]:
        """What user data says of each keyset that has changed, starting with the step's number."""
        return {name: f"{k.step} ({k.change})" for name, k in self.keysets.items() if k.step}

    def lost_signers(
        self, home_url: str, paths: Collection[str], names: Iterable[str]
    ) -> Iterator[str]:
        """Say of each of these keysets whose signing key is not among `paths` what to do."""
        for name in names:
            keyset = self.keysets.get(name)
            path = keyset.signer.path if keyset else layout.key_path(name)
            if path not in paths:
                other = (
                    f". Failing that, `boatyard create keypair {name} --primary --force` puts a "
                    "new key in its place, with an outage until every instance is replaced"
                )
                yield (
                    f"{home_url}/{path} is missing. It signs for {name}, so no new control-plane "
                    "instance can boot. Restore it from the bucket's earlier versions"
                    f"{other if keyset else ''}."
                )

    def write(self, home: Storage) -> None:
        data = self.model_dump_json(indent=1).encode()
        self._version = home.write(layout.KEYSETS, data, replacing=self._version)


def later_key_path(name: str, id: str) -> str:
    return f"{layout.KEYS}{name}/{id}.json"


def check_not_lost(home_url: str, paths: Collection[str]) -> None:
    """Raise an error if there are later keys and no record, which is stored before any of them."""
    folders = tuple(f"{layout.KEYS}{name}/" for name in layout.KEY_NAMES)
    if layout.KEYSETS not in paths and any(path.startswith(folders) for path in paths):
        raise BoatyardError(
            f"{home_url}/{layout.KEYSETS} is missing, although the cluster has rotated its keys. "
            "Restore its last version from the bucket. Without it, new instances would go back "
            "to the first keys."
        )


def id_of(public: str) -> str:
    """Return the start of the SHA-256 of the public key in a certificate or a PEM key."""
    from cryptography import x509
    from cryptography.hazmat.primitives import serialization as forms

    if "BEGIN CERTIFICATE" in public:
        key = x509.load_pem_x509_certificate(public.encode()).public_key()
        der = key.public_bytes(forms.Encoding.DER, forms.PublicFormat.SubjectPublicKeyInfo)
    else:
        der = forms.load_pem_public_key(public.encode()).public_bytes(
            forms.Encoding.DER, forms.PublicFormat.SubjectPublicKeyInfo
        )
    return hashlib.sha256(der).hexdigest()[:16]
