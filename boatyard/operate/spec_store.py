"""`SpecStore`: creating, editing and importing specs. None of its calls writes to a cloud."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from boatyard.errors import BoatyardError
from boatyard.operate import kops_import, stored_specs
from boatyard.operate.kops_import import KopsImport
from boatyard.operate.loading import store_at
from boatyard.operate.starter.cluster import cluster_text, default_config_base, notes_on
from boatyard.operate.starter.flags import ClusterFlags, checked
from boatyard.operate.stored_specs import NEW, edited_document
from boatyard.spec.problems import SpecError
from boatyard.spec.set_fields import with_fields
from boatyard.spec.yaml.source import Source, read_sources
from boatyard.state.documents import Document, join, split
from boatyard.state.store import Snapshot, Store

EDITED = "(the edited spec)"


@dataclass(frozen=True)
class SpecChange:
    """What a call of `SpecStore` wrote, or would write."""

    text: str
    """The documents that the call wrote, or would write, as YAML."""
    done: Sequence[str] = ()
    """What became of each, such as `Created InstanceGroup/nodes`. A dry run has none."""
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()


class SpecStore:
    """The specs in one state store. A change is checked whole, and stored in one write."""

    def __init__(
        self,
        state: str | os.PathLike[str] | Store | None = None,
        *,
        allow_unsupported: bool = False,
    ) -> None:
        """Open the state store `state`, by default the one that the environment names."""
        self._store = store_at(state)
        self._allow_unsupported = allow_unsupported

    def create_cluster(
        self,
        name: str,
        flags: ClusterFlags,
        *,
        set: Sequence[str] = (),
        unset: Sequence[str] = (),
        dry_run: bool = False,
    ) -> SpecChange:
        """Write a new cluster's spec. `set` and `unset` change the cluster's own document."""
        flags = checked(flags)
        base = flags.config_base or ""
        if not (base or flags.cloud == "gke"):
            base = default_config_base(name, flags.cloud, self._store.default_config_base(name))
        head, *rest = split(Source(NEW, cluster_text(name, flags, base)))
        head = edited_document(Source(NEW, with_fields(head.text, set, unset)), name, head.identity)
        documents = split(Source(NEW, join([head, *rest])))
        # A dry run does not read the store, whose bucket may not exist yet.
        before = Snapshot(name, Source(NEW, ""))
        warnings = stored_specs.validate(self._store, before, documents, self._allow_unsupported)
        done = () if dry_run else self._put({name: documents}, create=True, replace=False).done
        notes = list(notes_on(flags, head.data()["spec"]))
        return SpecChange(join(documents), done, warnings, notes)

    def create_group(
        self,
        name: str,
        group: str,
        *,
        role: str = "node",
        subnets: Sequence[str] = (),
        zones: Sequence[str] = (),
        dry_run: bool = False,
    ) -> SpecChange:
        """Add an instance group to the stored cluster `name`."""
        before = self._store.existing(name)
        new = [stored_specs.new_group(before, group, role, subnets, zones)]
        if not dry_run:
            return self._put({name: new}, create=True, replace=False)
        documents = stored_specs.changed(before, new, create=True, replace=False)
        warnings = stored_specs.validate(self._store, before, documents, self._allow_unsupported)
        return SpecChange(join(new), (), warnings)

    def create(self, *paths: str | Path, name: str | None = None) -> SpecChange:
        """Store the files' documents, which must be new. `name` is for those that name none."""
        incoming = stored_specs.by_cluster(read_sources(paths), name)
        return self._put(incoming, create=True, replace=False)

    def replace(
        self, *paths: str | Path, name: str | None = None, force: bool = False
    ) -> SpecChange:
        """Put the files' documents in place of their namesakes. `force` also adds new ones."""
        incoming = stored_specs.by_cluster(read_sources(paths), name)
        return self._put(incoming, create=force, replace=True)

    def text(self, name: str, group: str | None = None) -> str:
        """Return the cluster's own document, or one instance group's, as it is stored."""
        before = self._store.existing(name)
        return stored_specs.stored_text(before, stored_specs.identity_of(before, group))

    def edit(
        self,
        name: str,
        group: str | None = None,
        *,
        text: str | None = None,
        set: Sequence[str] = (),
        unset: Sequence[str] = (),
        dry_run: bool = False,
    ) -> SpecChange:
        """Change the cluster's own document or one group's: to `text`, and by `unset` and `set`."""
        before = self._store.existing(name)
        identity = stored_specs.identity_of(before, group)
        old = stored_specs.stored_text(before, identity)
        start = edited_document(Source(EDITED, old if text is None else text), name, identity)
        if start.problem:
            raise SpecError([start.problem])
        source = Source(EDITED, with_fields(start.text, set, unset))
        documents = stored_specs.with_edit(before, identity, source)
        warnings = stored_specs.check_edit(
            self._store, before, documents, EDITED, self._allow_unsupported
        )
        if dry_run:
            return SpecChange(source.text, (), warnings)
        verb = "Replaced" if self._store.write(before, documents) else "Unchanged"
        return SpecChange(source.text, [f"{verb} {'/'.join(identity)}"], warnings)

    def plan_import(
        self,
        name: str,
        kops_state: str | os.PathLike[str],
        *,
        new_name: str | None = None,
        config_base: str | None = None,
        set: Sequence[str] = (),
        unset: Sequence[str] = (),
    ) -> KopsImport:
        """Read a cluster from kops' state store, and say how it would fare. Nothing is written."""
        return kops_import.plan(
            kops_import.Request(
                name, os.fspath(kops_state), new_name or name, config_base, set, unset
            ),
            self._store,
            self._allow_unsupported,
        )

    def apply_import(self, planned: KopsImport) -> SpecChange:
        """Store an imported spec, unless a part of it is refused or this store is kops'."""
        if planned.refused:
            raise BoatyardError("\n".join([*map(str, planned.refused), "Nothing was stored."]))
        if refusal := kops_import.store_refusal(planned.source, self._store, planned.name):
            raise BoatyardError(refusal)
        documents = split(Source(kops_import.IMPORTED, planned.text))
        return self._put({planned.name: documents}, create=True, replace=False)

    def _put(
        self, incoming: Mapping[str, list[Document]], *, create: bool, replace: bool
    ) -> SpecChange:
        done, warnings = stored_specs.put(
            self._store,
            incoming,
            create=create,
            replace=replace,
            allow_unsupported=self._allow_unsupported,
        )
        return SpecChange(join(d for each in incoming.values() for d in each), done, warnings)
