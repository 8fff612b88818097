"""`Fleet`: previews every cluster of some files or of a state store, side by side."""

import os
import threading
from collections.abc import Mapping, Sequence
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

from boatyard.clouds.connections import closing_clients, sharing_clients
from boatyard.clouds.reads import sharing_reads
from boatyard.cloudup.apply import describe
from boatyard.cloudup.discover import in_background
from boatyard.cloudup.options import Options, Request
from boatyard.cloudup.plan import Action, Plan
from boatyard.errors import BoatyardError, CodedWarning
from boatyard.operate.fleet.members import Member, find_members
from boatyard.operate.loading import LoadedSpec, load, store_at
from boatyard.operate.plans import check_fail_on, plan_request
from boatyard.platforms import PLATFORMS
from boatyard.state.store import CLUSTER_NAME, Snapshot, Store
from boatyard.wording import listed

FORMAT = 1
MOST_AT_ONCE = 16
STATUSES = ("changed", "unchanged", "refused", "failed")


@dataclass(frozen=True)
class ClusterPreview:
    """One cluster of a `FleetPlan`. It has either a plan or an error."""

    name: str
    cloud: str | None = None
    """`aws`, `gce` or `gke`. It is `None` if the spec did not load."""
    plan: Plan | None = None
    """What `Cluster.plan` gives for this cluster."""
    error: str | None = None
    """Why the cluster has no plan."""

    @property
    def status(self) -> Literal["changed", "unchanged", "refused", "failed"]:
        """A cluster is `refused` if its plan has guards, which include those of `fail_on`."""
        if self.plan is None:
            return "failed"
        return (
            "refused" if self.plan.guards else "changed" if self.plan.has_changes else "unchanged"
        )


@dataclass(frozen=True)
class FleetPlan:
    """The previews of all the clusters of a `Fleet`."""

    clusters: tuple[ClusterPreview, ...]
    """Sorted by name."""
    bad_files: Mapping[str, str]
    """The error of each file that cannot be read, or that has a document of no cluster."""

    @property
    def ok(self) -> bool:
        """Whether no file is bad, and no cluster has failed or is refused."""
        return not self.bad_files and all(one.plan and not one.plan.guards for one in self.clusters)

    @property
    def has_changes(self) -> bool:
        """Whether any cluster's plan has changes."""
        return any(one.plan and one.plan.has_changes for one in self.clusters)

    def to_json(self) -> dict[str, Any]:
        """Return what `update cluster --all -o json` prints."""
        statuses: list[str] = [one.status for one in self.clusters]
        return {
            "format": FORMAT,
            "clusters": [
                {"name": one.name, "cloud": one.cloud, "status": one.status}
                | ({"plan": one.plan.to_json()} if one.plan else {"error": one.error})
                for one in self.clusters
            ],
            "bad_files": [{"file": f, "error": e} for f, e in sorted(self.bad_files.items())],
            "summary": {status: statuses.count(status) for status in STATUSES},
        }


@dataclass(frozen=True)
class _Loaded:
    spec: LoadedSpec
    perhaps_in: Sequence[str]


class Fleet:
    """A set of clusters, on any clouds. Make one with `from_files` or `from_store`."""

    def __init__(self, clusters: Mapping[str, _Loaded | str], bad_files: Mapping[str, str]) -> None:
        self._clusters, self._bad_files = clusters, bad_files

    @classmethod
    def from_files(
        cls,
        *paths: str | Path,
        state: str | os.PathLike[str] | Store | None = None,
        allow_unsupported: bool = False,
    ) -> Self:
        """Load every cluster in files, folders and their subfolders.

        A bad file or spec is reported by `plan`. This raises only if there is no cluster at all.
        """
        store, names = store_at(state), list(map(str, paths))
        members, bad_files = find_members(names)
        if not members:
            nothing = f"Found no Cluster or ContainerCluster in {', '.join(names)}."
            raise BoatyardError("\n".join([nothing, *bad_files.values()]))
        loaded = {name: _load(name, one, store, allow_unsupported) for name, one in members.items()}
        return cls(loaded, bad_files)

    @classmethod
    def from_store(
        cls, *, state: str | os.PathLike[str] | Store | None = None, allow_unsupported: bool = False
    ) -> Self:
        """Load every cluster in a state store. This raises if the store holds none."""
        store = store_at(state)
        # Not `store.names`, which would read each spec once more, and one after the other.
        names = filter(CLUSTER_NAME.fullmatch, store.storage.folders())
        reads = {name: in_background(partial(store.snapshot, name)) for name in names}
        clusters: dict[str, _Loaded | str] = {}
        for name, read in reads.items():
            try:
                if (stored := read.result()).stored:
                    clusters[name] = _load(
                        name, Member([stored.source]), store, allow_unsupported, stored
                    )
            except BoatyardError as error:
                clusters[name] = str(error)
        if not clusters:
            raise BoatyardError(f"{store.url} holds no cluster. Check --state, or give -f.")
        return cls(clusters, {})

    def plan(self, options: Options | None = None) -> FleetPlan:
        """Compare each cluster's cloud with its spec, up to 16 at once. Nothing is written.

        One cluster's failure is part of the result. Ctrl-C sets `options.stop` and ends the call.
        """
        request, room = Request("update", options or Options()), threading.Semaphore(MOST_AT_ONCE)
        check_fail_on(request.options)

        def preview(name: str) -> ClusterPreview:
            with room:
                return _preview(name, self._clusters[name], request)

        try:
            with closing_clients(), sharing_clients(), sharing_reads():
                running = [
                    in_background(partial(copy_context().run, preview, name))
                    for name in sorted(self._clusters)
                ]
                return FleetPlan(tuple(one.result() for one in running), self._bad_files)
        except KeyboardInterrupt:
            request.options.stop.set()
            raise


def _load(
    name: str, member: Member, store: Store, unsupported: bool, stored: Snapshot | None = None
) -> _Loaded | str:
    """Return the cluster's spec, or why it has none."""
    places = [each.place for each in member.documents if each.is_cluster]
    if places[1:]:
        return f"{len(places)} clusters have this name, at {' and '.join(places)}. Rename one."
    if member.likely_in:
        return f"not planned, since a part of its spec may be in {listed(member.likely_in)}."
    try:
        spec = load(member.sources, store, name, allow_unsupported=unsupported)
        PLATFORMS[spec.spec.cloud]  # Imported here, since threads that import at once can clash.
    except Exception as error:
        return describe(error)
    if spec.spec.name != name:
        return f"its files also describe {spec.spec.name}, on a plug-in's platform. Move that away."
    files = [source.name for source in member.sources]
    if len({Path(file).absolute().parent for file in files}) > 1:
        advice = (
            "The spec is in several folders, and an apply reads no subfolder. "
            f"Give it each of these with -f: {', '.join(files)}."
        )
        warnings = [*spec.spec.warnings, CodedWarning("spec-warning", advice)]
        spec = replace(spec, spec=replace(spec.spec, warnings=warnings))
    return _Loaded(replace(spec, documents=member.documents, stored=stored), member.perhaps_in)


def _preview(name: str, loaded: _Loaded | str, request: Request) -> ClusterPreview:
    if isinstance(loaded, str):
        return ClusterPreview(name, error=loaded)
    cloud = loaded.spec.spec.cloud
    try:
        plan = plan_request(loaded.spec, request).plan
    except Exception as error:
        return ClusterPreview(name, cloud, error=describe(error))
    removes = any(change.action is Action.DELETE for change in plan.changes) or any(
        not (edit.path or edit.after) for edit in plan.spec_edits or ()
    )
    if removes and loaded.perhaps_in:
        why = f"not shown, since its plan deletes what {listed(loaded.perhaps_in)} may describe."
        return ClusterPreview(name, cloud, error=why)
    return ClusterPreview(name, cloud, plan)
