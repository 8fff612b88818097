"""What a cluster has before all else: its keys, and the record of its version."""

from boatyard.model.builder import Build
from boatyard.model.kubernetes.objects import home
from boatyard.node import layout
from boatyard.spec.spec import Spec
from boatyard.tasks.aws import objects as aws
from boatyard.tasks.gce import objects as gce
from boatyard.tasks.keys import Keypair, read_key
from boatyard.tasks.objects import KubernetesVersion

__all__ = ["key_keys", "keys", "read_key"]

KINDS: dict[str, tuple[type[Keypair], type[KubernetesVersion]]] = {
    "aws": (aws.Keypair, aws.KubernetesVersion),
    "gce": (gce.Keypair, gce.KubernetesVersion),
}


def key_keys(spec: Spec) -> tuple[str, ...]:
    """The keys of the `Keypair` tasks."""
    keypair, _ = KINDS[spec.cloud]
    return tuple(map(keypair.key_for, layout.KEY_NAMES))


def keys(b: Build) -> None:
    spec = b.spec
    keypair, version = KINDS[spec.cloud]
    for name in layout.KEY_NAMES:
        b.add(keypair(name=name, home=home(spec)), spec.cluster.at())
    b.add(
        version(home=home(spec), version=spec.cluster.kubernetes_version, after=key_keys(spec)),
        spec.cluster.at("kubernetes_version"),
    )
