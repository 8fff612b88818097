"""The revisions of the boot program, and which running instances need each of them.

A new revision is a new version of each launch template on AWS. GCE's templates cannot change, so
the plan creates one beside each old one and points the managers at it. Older programs, and the
configurations beside them, stay in the bucket until the cluster is deleted. A GCE template that
boots an older program stays until its group is deleted.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from boatyard.spec.kinds.group import Role


@dataclass(frozen=True)
class Revision:
    number: int
    digest: str
    """The start of the program's SHA-256, as `python -m boatyard.model.kubernetes.program` says."""
    rolls: tuple[Role, ...]
    """The roles whose running instances must be replaced. New instances get it in any case."""
    change: str
    """One sentence that tells a cluster's owner what instances now do differently."""


# Oldest first. Clusters run these, so add rows and never change one that was released.
REVISIONS = [
    Revision(1, "7f90bb9d6d458913", (), "This is the first release's program."),
    Revision(
        2,
        "e06bcaa32d1e6a87",
        (Role.CONTROL_PLANE, Role.API_SERVER, Role.NODE),
        "A node must prove its name to join, so replace any warm pool's instances first. "
        "Programs come from dl.k8s.io and GitHub, not apt. A boot reports on the console. "
        "Instances log in to the cloud's registry, fetch the stored secrets and follow key "
        "rotations. "
        "The control plane applies kubeDNS, and takes and restores snapshots on request.",
    ),
]


def revision_of(sha256: str) -> Revision | None:
    return next((one for one in reversed(REVISIONS) if sha256.startswith(one.digest)), None)


def revisions_between(old_sha256: str, new_sha256: str) -> Sequence[Revision] | None:
    """Return the revisions after the old program up to the new, or None if that is unknown."""
    old, new = revision_of(old_sha256), revision_of(new_sha256)
    if not (old and new) or old.number > new.number:
        return None
    return [one for one in REVISIONS if old.number < one.number <= new.number]
