"""`Cluster.secrets`: stores, lists, reads and deletes the secrets that instances read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from boatyard.clouds.storage import Storage
from boatyard.cloudup.ledger import Ledger
from boatyard.cloudup.options import Options
from boatyard.cloudup.progress import Notice, Progress, ignore
from boatyard.cloudup.review.guards import moves
from boatyard.cloudup.run import home_of
from boatyard.errors import BoatyardError
from boatyard.node import layout
from boatyard.operate.loading import LoadedSpec
from boatyard.operate.roll.lock import locked
from boatyard.operate.secrets import contents, encryption, stored
from boatyard.operate.secrets.needs import (
    FIELDS,
    has_several_api_servers,
    lost_encryption,
    needed_secrets,
)
from boatyard.spec.spec import Spec
from boatyard.state.lock import LockState
from boatyard.tasks.bucket.objects import purge_object

MOST_BYTES = 1 << 20
READERS = {
    "ciliumpassword": ("ControlPlane",),
    "dockerconfig": ("ControlPlane", "APIServer", "Node"),
    "encryptionconfig": ("ControlPlane", "APIServer"),
}
TAKES_EFFECT = {
    "ciliumpassword": "A running control plane updates kube-system/cilium-ipsec-keys within "
    "about a minute.",
    "dockerconfig": "Running kubelets follow within about ten minutes.",
    "encryptionconfig": "API servers that run with `encryptionConfig: true` load it within about "
    "three minutes. Wait for that before you change it again.",
}


@dataclass(frozen=True)
class Secret:
    """A stored secret, without its content."""

    name: str
    roles: tuple[str, ...]
    """The roles whose instances read it."""
    url: str


@dataclass(frozen=True)
class SecretChange:
    """What `create secret` or `delete secret` did, or would do."""

    name: str
    action: str
    """`create`, `replace`, `delete` or `none`."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class Secrets:
    """The secrets `dockerconfig`, `encryptionconfig` and `ciliumpassword` of one cluster."""

    def __init__(self, loaded: LoadedSpec) -> None:
        if not loaded.spec.config_base:
            raise BoatyardError(
                f"boatyard does not boot the nodes of {loaded.spec.name}, and so keeps no secrets "
                "for them. Use a Kubernetes Secret, or on GKE `databaseEncryption`."
            )
        self._loaded = loaded

    def list(self, *names: str) -> Sequence[Secret]:
        """Return these secrets, or all that are stored. It reads none of them."""
        for name in names:
            if _known(name) not in self._names():
                raise self._missing(name)
        url = self._home.url
        return [Secret(n, READERS[n], f"{url}/{layout.SECRETS[n]}") for n in names or self._names()]

    def read(self, name: str) -> str:
        """Return a secret's text, as it was given."""
        if (secret := stored.read(self._home, _known(name))) is None:
            raise self._missing(name)
        if secret.content is None:
            raise BoatyardError(f"The secret {name} is damaged. Store it again, with --force.")
        return secret.content

    def create(
        self,
        name: str,
        content: str | bytes,
        *,
        force: bool = False,
        allow_data_loss: bool = False,
        dry_run: bool = False,
        source: str = "",
        options: Options | None = None,
        progress: Progress = ignore,
    ) -> SecretChange:
        """Check a secret and store it. `force` replaces one. Errors call the text `source`."""
        try:
            parts, warnings = _checked(_known(name), content)
        except contents.BadContent as error:
            raise BoatyardError(f"{source or name}: {error} Nothing was stored.") from None

        def decide() -> tuple[SecretChange, Callable[[], None]]:
            old = stored.read(self._home, name)
            if old and old.content == parts["content"]:
                return SecretChange(name, "none"), lambda: None
            if old and not force:
                raise BoatyardError(f"The secret {name} exists. To replace it, add --force.")
            before = old.content if old else None
            if name == "encryptionconfig" and self._is_built():
                self._guard_encryption(before, parts["content"], allow_data_loss)
            if name == "ciliumpassword" and before and self._is_built():
                _guard_key_id(contents.ipsec_keys(before), parts["keys"])
            change = SecretChange(name, "replace" if old else "create", (TAKES_EFFECT[name],))
            return change, lambda: stored.write(self._home, name, parts, old)

        change = self._carry_out(decide, dry_run, options, progress)
        return replace(change, warnings=(*warnings, *self._unused(name)))

    def delete(
        self,
        name: str,
        *,
        allow_data_loss: bool = False,
        dry_run: bool = False,
        options: Options | None = None,
        progress: Progress = ignore,
    ) -> SecretChange:
        """Delete a secret that the spec does not need."""
        spec, home = self._loaded.valid_spec, self._home
        assert isinstance(spec, Spec)

        def decide() -> tuple[SecretChange, Callable[[], None]]:
            self.list(name)
            path, is_applied = (
                layout.SECRETS[name],
                name == "encryptionconfig" and self._is_encrypted(),
            )
            if (is_applied or name in needed_secrets(spec)) and self._is_built():
                raise BoatyardError(
                    f"{FIELDS[name]} needs the secret {name}. First turn that off, apply the spec "
                    "and finish any rolling update. To replace the secret, create it with --force."
                )
            if name != "encryptionconfig":
                change = SecretChange(name, "delete", (TAKES_EFFECT[name],))
                return change, lambda: purge_object(home, path)
            if not self._is_built():
                return SecretChange(name, "delete"), lambda: purge_object(home, path)
            if not allow_data_loss:
                raise BoatyardError(
                    "Whatever is still encrypted, in etcd or in its snapshots, needs the keys in "
                    f"{name}. To delete it all the same, add --allow-data-loss"
                )
            note = "A versioned bucket keeps its earlier versions, for old snapshots."
            return SecretChange(name, "delete", (note,)), lambda: home.delete(path)

        return self._carry_out(decide, dry_run, options, progress)

    def _guard_encryption(self, old_text: str | None, text: str, allow_data_loss: bool) -> None:
        if old_text is None:
            # If it is not in use yet, the plan that turns it on has the guard.
            if self._is_encrypted() and not allow_data_loss:
                raise BoatyardError(lost_encryption(self._home.url))
            return
        old, new = encryption.parse(old_text), encryption.parse(text)
        if (dropped := old.dropped_by(new)) and not allow_data_loss:
            raise BoatyardError(
                f"This encryption configuration drops or changes {'; '.join(dropped)}. What was "
                "stored that way, in etcd or in its snapshots, could no longer be read. Keep it "
                "behind the new key until you have rewritten every such object, as with `kubectl "
                "get secrets -A -o json | kubectl replace -f -`. Then add --allow-data-loss"
            )
        unreadable = old.unreadable_writes(new)
        if unreadable and self._is_encrypted() and has_several_api_servers(self._loaded.spec):
            raise BoatyardError(
                f"API servers load this one by one, and the later ones could not read the "
                f"{', '.join(unreadable)} that the first write. Store it with the new key last, "
                "wait three minutes, and then move that key to the top."
            )

    def _carry_out(
        self,
        decide: Callable[[], tuple[SecretChange, Callable[[], None]]],
        dry_run: bool,
        options: Options | None,
        progress: Progress,
    ) -> SecretChange:
        self._loaded.spec_update()  # It refuses files that would make this another cluster.
        if refusals := moves(self._loaded.spec.name, Ledger.read(self._home).place, {}):
            raise BoatyardError(refusals[0])
        # Once without the lock, so that a refusal writes nothing and makes no bucket.
        change, _ = decide()
        if dry_run or change.action == "none":
            return change
        options = options or Options()
        if LockState.read(self._home).version is None:
            self._home.create()

        def tell(text: str) -> None:
            progress(Notice(text))

        with locked(self._home, options.doing, options.lock_timeout, tell, options.stop):
            change, write = decide()
            write()
        return change

    @cached_property
    def _home(self) -> Storage:
        return home_of(self._loaded.spec, Options())

    def _names(self) -> Sequence[str]:
        paths = {one.path for folder in layout.SECRET_FOLDERS for one in self._home.list(folder)}
        return sorted(name for name, path in layout.SECRETS.items() if path in paths)

    def _is_built(self) -> bool:
        return bool(self._home.list(f"{layout.CONTROL_PLANE}boot/"))

    def _is_encrypted(self) -> bool:
        """Whether `encryptionConfig: true` is what was last applied."""
        return bool(Ledger.read(self._home).applied.get("encryptionConfig"))

    def _unused(self, name: str) -> Iterator[str]:
        spec = self._loaded.spec
        if name in FIELDS and isinstance(spec, Spec) and name not in needed_secrets(spec):
            yield f"Nothing is encrypted with it until the spec has {FIELDS[name]}: true."

    def _missing(self, name: str) -> BoatyardError:
        return BoatyardError(f"{self._loaded.spec.name} has no secret {name}.")


def _guard_key_id(old_keys: str, new_keys: str) -> None:
    used = contents.ipsec_key_id(old_keys)
    if old_keys != new_keys and used == contents.ipsec_key_id(new_keys):
        raise BoatyardError(
            "Cilium tells keys apart by their id, so nodes would drop each other's traffic. "
            f"Give the new key the id {used % 15 + 1}."
        )


def _known(name: str) -> str:
    if name in ("admin", "kube"):
        raise BoatyardError(f"There is no password {name}. Use `boatyard export kubeconfig`.")
    if name not in layout.SECRETS:
        # It is not quoted, in case the arguments were swapped.
        raise BoatyardError(f"A secret's name is one of: {', '.join(sorted(layout.SECRETS))}.")
    return name


def _checked(name: str, content: str | bytes) -> tuple[dict[str, str], list[str]]:
    """Return what to store for a secret, and the warnings about it."""
    if len(content) > MOST_BYTES:
        raise contents.BadContent("this is larger than 1 MiB.")
    text = content.decode(errors="replace") if isinstance(content, bytes) else content
    if "\ufffd" in text:
        raise contents.BadContent("this is not text in UTF-8.")
    text = text.removeprefix("\ufeff")
    if name == "dockerconfig":
        return {"content": text}, contents.check_docker_config(text)
    if name == "ciliumpassword":
        return {"content": text, "keys": contents.ipsec_keys(text)}, []
    encryption.parse(text)
    return {"content": text}, []
