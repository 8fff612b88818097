"""The cluster's certificate authorities and its service-account key."""

import datetime
import json
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self
from weakref import WeakKeyDictionary

from boatyard.clouds.storage import Storage, open_storage
from boatyard.errors import BoatyardError
from boatyard.node import layout
from boatyard.tasks.bucket.keysets import Keysets
from boatyard.tasks.bucket.objects import VERSION, listing, purge_object
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.rules import KEY, UNCOMPARED
from boatyard.tasks.task import Attributes, Found, Scope, Task
from boatyard.tasks.traits import BucketFile, Prepares

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

AUTHORITIES = {"ca": "kubernetes", "front-proxy-ca": "front-proxy-ca", "etcd-ca": "etcd-ca"}
"""The common name of each, as kubeadm would give it."""
VALIDITY = datetime.timedelta(days=3653)
CLOCK_SKEW = datetime.timedelta(hours=1)

_prepared: WeakKeyDictionary["Keypair", Future[dict[str, str]]] = WeakKeyDictionary()
"""Keys that are not stored yet. One that its run does not use is dropped with its task."""


@dataclass(frozen=True, kw_only=True)
class Keypair(Task, BucketFile, Prepares):
    """It holds no key material: that is in no field, so nothing can show it."""

    phase = Phase.SECURITY
    holds_data = True
    written_first = True
    volume_kind: ClassVar[type[Task]]

    name: Annotated[str, KEY]
    home: Annotated[str, UNCOMPARED]
    has_record: Annotated[bool | None, UNCOMPARED] = None
    """True if the cluster has rotated any key."""

    @classmethod
    def discover(cls, cloud: Any, scope: Scope) -> Iterator[Found[Self]]:
        listed = listing(scope)
        for name in layout.KEY_NAMES:
            if layout.key_path(name) in listed:
                yield Found(cls(name=name, home=scope.home), name, scope.owner.id)

    def prepare(self) -> None:
        _prepared[self] = ThreadPoolExecutor(1).submit(generate, self.name)

    def create(self, cloud: Any) -> Attributes:
        prepared = _prepared.pop(self, None)
        data = json.dumps(prepared.result() if prepared else generate(self.name)).encode()
        home = open_storage(self.home, client=cloud)
        path = layout.key_path(self.name)
        record = Keysets.read(home) if self.has_record else Keysets()
        # This takes the place of a lost key. If that one signed, the keyset starts over.
        if (keyset := record.keysets.get(self.name)) and keyset.signer.path == path:
            del record.keysets[self.name]
            record.write(home)
        home.write(path, data, replacing=None, secret=True)
        return {"id": self.name}

    @classmethod
    def delete(cls, cloud: Any, found: Found[Self]) -> None:
        purge_object(open_storage(found.task.home, client=cloud), layout.key_path(found.id))

    def loss_if_created(self, scope: Scope) -> str | None:
        # Both are made only once every key is stored, so a first run that was cut off has neither.
        volumes = (one for one in scope.found(self.volume_kind) if one.owner == scope.owner.id)
        if not (any(volumes) or VERSION in listing(scope)):
            return None
        return (
            f"{self.home}/{layout.key_path(self.name)} is missing, although the cluster has been "
            "built. Restore it from the bucket's earlier versions or from a backup. A new key "
            "makes worthless all that the old one signed."
        )

    def terraform(self) -> None:
        return None

    def hint_if_missing(self) -> str:
        return "Restore it from the bucket's earlier versions."


def generate(name: str, key: "RSAPrivateKey | None" = None) -> dict[str, str]:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = key or rsa.generate_private_key(public_exponent=65537, key_size=2048)
    public, pem = key.public_key(), forms.Encoding.PEM
    private = key.private_bytes(pem, forms.PrivateFormat.PKCS8, forms.NoEncryption()).decode()
    if name not in AUTHORITIES:
        text = public.public_bytes(pem, forms.PublicFormat.SubjectPublicKeyInfo).decode()
        return {"key": private, "publicKey": text}
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, AUTHORITIES[name])])
    usage = x509.KeyUsage(
        digital_signature=True,
        key_encipherment=True,
        key_cert_sign=True,
        content_commitment=False,
        data_encipherment=False,
        key_agreement=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    now = datetime.datetime.now(datetime.UTC)
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(public)
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - CLOCK_SKEW)
        .not_valid_after(now + VALIDITY)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)
        .sign(key, hashes.SHA256())
    )
    return {"key": private, "certificate": certificate.public_bytes(pem).decode()}


def read_key(home: Storage, name: str, path: str | None = None) -> dict[str, str]:
    """PEM texts: `key`, and `certificate` or, for `sa`, `publicKey`. By default, the first's."""
    path = path or layout.key_path(name)
    stored = home.read(path)
    if stored is None:
        raise BoatyardError(
            f"There is no {home.url}/{path}. For a new cluster, run `boatyard update cluster "
            "--yes`. Otherwise restore it from the bucket's earlier versions."
        )
    parts = ("key", "certificate" if name in AUTHORITIES else "publicKey")
    try:
        content = json.loads(stored.data)
        return {part: str(content[part]) for part in parts}
    except (ValueError, LookupError, TypeError):
        message = f"{home.url}/{path} is damaged. Restore an earlier version of it."
        raise BoatyardError(message) from None
