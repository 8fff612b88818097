"""Puts the steps of a key rotation into a plan, so that each makes the instances out of date.

The steps are known only once the bucket is read, so a plan of a cluster that has rotated reads the
cloud twice. An offline rendering lacks them, which asks for a needless roll and holds up the next
step, but never brings an old key back.
"""

from collections.abc import Collection
from dataclasses import replace

from boatyard.clouds.storage import open_storage
from boatyard.cloudup.discover import Discovery
from boatyard.cloudup.options import Options
from boatyard.cloudup.planner import PlanError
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
    record = Keysets.read(open_storage(found.home, client=found.cloud))
    _check_later_keys(record, found.home, paths)
    return None if record.steps == spec.keyset_steps else replace(spec, keyset_steps=record.steps)


def with_stored_steps(spec: BaseSpec, options: Options) -> BaseSpec:
    if not isinstance(spec, Spec):
        return spec
    home = home_of(spec, options)
    record = Keysets.read_unless_lost(home)
    if record.is_stored:
        _check_later_keys(record, home.url, [one.path for one in home.list(layout.KEYS)])
    return replace(spec, keyset_steps=record.steps)


def _check_later_keys(record: Keysets, home_url: str, paths: Collection[str]) -> None:
    # A first key is a task, so it has a guard of its own and can be made anew.
    names = [n for n, keyset in record.keysets.items() if keyset.signer.path != layout.key_path(n)]
    if lost := list(record.lost_signers(home_url, paths, names)):
        raise PlanError(lost)
