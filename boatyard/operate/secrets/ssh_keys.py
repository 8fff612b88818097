"""`Cluster.ssh_keys`: the SSHCredential documents of a stored spec."""

import base64
import hashlib
import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass

from boatyard.errors import BoatyardError
from boatyard.operate.loading import LoadedSpec
from boatyard.operate.secrets.contents import decoded
from boatyard.operate.stored_specs import validate
from boatyard.spec.kinds import CLUSTER_LABEL
from boatyard.spec.yaml.source import Source
from boatyard.state.documents import Document
from boatyard.state.store import Snapshot, documents_of

KIND = "SSHCredential"
DOCUMENT = """\
apiVersion: kops.k8s.io/v1alpha2
kind: SSHCredential
metadata:
  name: {}
  labels:
    {}: {}
spec:
  publicKey: {}
"""


@dataclass(frozen=True)
class SshKey:
    """An SSH public key in the stored spec."""

    name: str
    public_key: str

    @property
    def fingerprint(self) -> str:
        """The fingerprint as `ssh-keygen -l` prints it."""
        digest = hashlib.sha256(decoded("".join(self.public_key.split()[1:2]))).digest()
        return f"SHA256:{base64.b64encode(digest).decode().rstrip('=')}"


class SshKeys:
    """The `sshpublickey` commands, for a cluster that was loaded with `from_store`.

    They change only the stored spec. Load the cluster again to plan with the change.
    """

    def __init__(self, loaded: LoadedSpec) -> None:
        if not (loaded.store and loaded.stored):
            raise BoatyardError("SSH keys are changed in a stored spec. Use Cluster.from_store.")
        if not loaded.spec.config_base:
            raise BoatyardError(f"{loaded.spec.name} takes no {KIND}. Use `gcloud compute ssh`.")
        self._loaded, self._store = loaded, loaded.store

    def list(self) -> Sequence[SshKey]:
        return [_key(each) for each in self._stored().documents if each.kind == KIND]

    def create(
        self, public_key: str, *, name: str | None = None, force: bool = False, source: str = ""
    ) -> SshKey:
        """Add a key. `force` replaces its namesake or, on AWS, the cluster's one key."""
        text, before = _checked(public_key, source or "the key"), self._stored()
        documents = before.documents
        existing = [each for each in documents if each.kind == KIND]
        for each in map(_key, existing):
            if each.fingerprint == SshKey("", text).fingerprint:
                return each
        is_single = self._loaded.spec.cloud == "aws"
        going = [each for each in existing if is_single or each.name == name]
        if going and not force:
            has = "an SSH key, and AWS takes only one" if is_single else f"an SSH key {name}"
            raise BoatyardError(f"{before.name} has {has}. To replace it, add --force.")
        kept = [each for each in documents if each not in going]
        taken = {each.name for each in kept if each.kind == KIND}
        names = itertools.chain(["admin"], (f"admin-{n}" for n in itertools.count(2)))
        key = SshKey(name or next(one for one in names if one not in taken), text)
        quoted = (json.dumps(key.name), CLUSTER_LABEL, json.dumps(before.name), json.dumps(text))
        self._write(before, kept + documents_of(Source("the new key", DOCUMENT.format(*quoted))))
        return key

    def delete(self, name: str | None = None) -> Sequence[SshKey]:
        """Remove the key of that name or fingerprint, or else every key. Return what went."""
        before = self._stored()
        keys = [each for each in before.documents if each.kind == KIND]
        going = [each for each in keys if name in (None, each.name, _key(each).fingerprint)]
        if not going:
            raise BoatyardError(f"{before.name} has no SSH public key {name or ''}".strip() + ".")
        self._write(before, [each for each in before.documents if each not in going])
        return [_key(each) for each in going]

    def _stored(self) -> Snapshot:
        return self._store.existing(self._loaded.spec.name)

    def _write(self, before: Snapshot, documents: Sequence[Document]) -> None:
        validate(self._store, before, documents, self._loaded.allow_unsupported)
        self._store.write(before, documents)


def _key(document: Document) -> SshKey:
    return SshKey(document.name, (document.value("spec", "publicKey") or "").strip())


def _checked(text: str, source: str) -> str:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import load_ssh_public_key

    # Here and not by the spec's own check, whose error would quote a private key.
    try:
        (line,) = text.strip().splitlines()
        load_ssh_public_key(line.encode())
    except (ValueError, UnsupportedAlgorithm):
        raise BoatyardError(f"{source} is not one SSH public key. Give the .pub file.") from None
    return line
