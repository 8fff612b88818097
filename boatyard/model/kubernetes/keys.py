"""Builds the cluster's key pairs, and the record of its Kubernetes version.

Keys belong to the `security` phase. A rotation gives each instance all that was trusted at its
first boot, primary first, in each `ca.crt` and in `sa.pub`. Kubeconfigs, `cluster-info` and
`kube-root-ca.crt` hold every trusted `ca`, and a `discoveryStore`'s JWKS every trusted `sa` key.
The controller manager signs with the primary alone.
"""

from boatyard.model.builder import Build
from boatyard.model.kubernetes.objects import home, on_cloud
from boatyard.node import layout
from boatyard.spec.kinds.group import Role
from boatyard.spec.spec import Spec
from boatyard.tasks.bucket.keys import Keypair
from boatyard.tasks.bucket.objects import KubernetesVersion

# A worker holds no key, but its certificate is from `ca`, and its pods' tokens are from `sa`.
KEYSETS_OF: dict[Role, tuple[str, ...]] = {
    Role.CONTROL_PLANE: layout.KEY_NAMES,
    Role.API_SERVER: layout.KEY_NAMES,
    Role.NODE: ("ca", "sa"),
    Role.BASTION: (),
}


def step_digests(spec: Spec, role: Role) -> dict[str, str]:
    """Return the entries of user data by which each step of a rotation outdates an instance."""
    steps = spec.keyset_steps.items()
    return {f"{layout.KEYSET_DIGEST}{n}": step for n, step in steps if n in KEYSETS_OF[role]}


def key_keys(spec: Spec) -> tuple[str, ...]:
    """Return the graph keys of the `Keypair` tasks."""
    return tuple(map(Keypair.key_for, layout.KEY_NAMES))


def keys(b: Build) -> None:
    spec = b.spec
    keypair, version = on_cloud(spec, Keypair), on_cloud(spec, KubernetesVersion)
    has_record = True if spec.keyset_steps else None
    for name in layout.KEY_NAMES:
        b.add(keypair(name=name, home=home(spec), has_record=has_record), spec.cluster.at())
    b.add(
        version(home=home(spec), version=spec.cluster.kubernetes_version, after=key_keys(spec)),
        spec.cluster.at("kubernetes_version"),
    )
