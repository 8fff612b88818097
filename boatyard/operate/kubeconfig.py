"""A kubeconfig for a cluster, made from what is under its configBase.

The server is `masterPublicName`, or with `topology.dns.type: None` the API's load balancer. During
a rotation the kubeconfig has every trusted CA, and the primary signs the client's certificate.
"""

import base64
import datetime
import json
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509.oid import ExtendedKeyUsageOID

from boatyard.clouds.storage import Storage
from boatyard.errors import BoatyardError
from boatyard.node import layout
from boatyard.spec.kinds.cluster import CLIENT_CERTIFICATE_PORT
from boatyard.spec.spec import Spec
from boatyard.tasks.bucket.keysets import Keysets

ADMIN = "CN=boatyard-admin,O=system:masters"
CLOCK_SKEW = datetime.timedelta(minutes=5)


def admin_kubeconfig(spec: Spec, home: Storage, seconds: float = 18 * 3600) -> dict[str, Any]:
    """With a new client certificate. `Kube.from_dict` takes it."""
    return kubeconfig(spec, home, seconds)


def kubeconfig(spec: Spec, home: Storage, admin_seconds: float | None) -> dict[str, Any]:
    """Cluster, user and context are all named after the cluster."""
    name = spec.name
    try:
        path = layout.ENDPOINT
        server = f"https://{_read(spec, home, path)['public']}"
        keyset = Keysets.read(home).keysets.get("ca")
        path = (keyset and keyset.signer.path) or layout.key_path("ca")
        stored = _read(spec, home, path)
        ca = x509.load_pem_x509_certificate(stored["certificate"].encode())
        key = serialization.load_pem_private_key(stored["key"].encode(), None)
        if not isinstance(key, rsa.RSAPrivateKey) or key.public_key() != ca.public_key():
            raise ValueError
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BoatyardError(
            f"{home.url}/{path} is damaged. Restore an earlier version of it from the bucket."
        ) from None
    authority = _encoded(ca.public_bytes(serialization.Encoding.PEM))
    if keyset:
        authority = _encoded("".join(one.public for one in keyset.trusted).encode())
    cluster = {"server": server, "certificate-authority-data": authority}
    if (balancer := spec.cluster.api.load_balancer) and balancer.ssl_certificate:
        # Port 443 shows the user's certificate, which the cluster's CA did not sign.
        passed_through = cluster | {"server": f"{server}:{CLIENT_CERTIFICATE_PORT}"}
        cluster = passed_through if admin_seconds else {"server": server}
    users = [{"name": name, "user": _admin(ca, key, admin_seconds)}] if admin_seconds else []
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": cluster}],
        "users": users,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    }


def _read(spec: Spec, home: Storage, path: str) -> Any:
    stored = home.read(path)
    if stored is None:
        raise BoatyardError(
            f"{home.url}/{path} does not exist, so {spec.name} has not been built yet. Run "
            "`boatyard update cluster --yes`, and `terraform apply` if Terraform is the target."
        )
    return json.loads(stored.data)


def _admin(ca: x509.Certificate, ca_key: rsa.RSAPrivateKey, seconds: float) -> dict[str, str]:
    now = datetime.datetime.now(datetime.UTC)
    if seconds > (ca.not_valid_after_utc - now).total_seconds():
        raise BoatyardError(
            f"the certificate would outlive the cluster's CA, which ends on "
            f"{ca.not_valid_after_utc:%Y-%m-%d}. Give --admin a shorter time."
        )
    key = ec.generate_private_key(ec.SECP256R1())
    certificate = (
        x509.CertificateBuilder()
        .issuer_name(ca.subject)
        .subject_name(x509.Name.from_rfc4514_string(ADMIN))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - CLOCK_SKEW)
        .not_valid_after(now + datetime.timedelta(seconds=seconds))
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH]), critical=False)
        .sign(ca_key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return {
        "client-certificate-data": _encoded(certificate.public_bytes(pem)),
        "client-key-data": _encoded(private),
    }


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()
