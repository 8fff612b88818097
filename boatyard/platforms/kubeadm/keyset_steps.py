"""Puts the steps of a key rotation into a plan, so that each makes the instances out of date.

The steps are known only once the bucket is read, so a plan of a cluster that has rotated reads the
cloud twice. An offline rendering lacks them, which asks for a needless roll and holds up the next
step, but never brings an old key back.
"""

from dataclasses import replace

from boatyard.clouds.storage import open_storage
from boatyard.cloudup.discover import Discovery
from boatyard.cloudup.options import Options
from boatyard.cloudup.run import home_of
from boatyard.node import layout
from boatyard.spec.spec import BaseSpec, Spec
from boatyard.tasks.bucket.keysets import Keysets, check_not_lost
from boatyard.tasks.bucket.objects import ManagedFile, listing
from boatyard.tasks.graph import TaskGraph
from boatyard.tasks.lifecycle import Lifecycle


def with_found_steps(spec: BaseSpec, graph: TaskGraph, found: Discovery) -> Spec | None:
    """Return the spec with the bucket's steps, if it has others and the run covers user data."""
    boots = (
        node.lifecycle is not Lifecycle.IGNORE
        and (isinstance(node.task, ManagedFile) or hasattr(node.task, "user_data"))
        for node in graph
    )
    if not (isinstance(spec, Spec) and any(boots)):
        return None
    # By the listing, so that a cluster that never rotates needs no further call or permission.
    paths = listing(found)
    check_not_lost(found.home, paths)
    if layout.KEYSETS not in paths:
        return None
    steps = Keysets.read(open_storage(found.home, client=found.cloud)).steps
    return None if steps == spec.keyset_steps else replace(spec, keyset_steps=steps)


def with_stored_steps(spec: BaseSpec, options: Options) -> BaseSpec:
    if not isinstance(spec, Spec):
        return spec
    return replace(spec, keyset_steps=Keysets.read_unless_lost(home_of(spec, options)).steps)
