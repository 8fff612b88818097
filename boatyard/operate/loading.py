"""A loaded spec, with where it came from and what a run does to its stored copy."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from boatyard.cloudup.options import Options
from boatyard.errors import BoatyardError
from boatyard.platforms.plugins import new_platforms
from boatyard.spec.lenient import read_location
from boatyard.spec.load import load_spec
from boatyard.spec.problems import SpecError
from boatyard.spec.spec import BaseSpec
from boatyard.spec.yaml.source import Source
from boatyard.state.documents import Document
from boatyard.state.spec_update import SpecUpdate
from boatyard.state.store import Snapshot, Store, documents_of, open_store

STORE_VARIABLES = ("BOATYARD_STATE_STORE", "KOPS_STATE_STORE")


@dataclass(frozen=True)
class LoadedSpec:
    spec: BaseSpec
    store: Store | None = None
    sources: Sequence[Source] = ()
    paths: Sequence[str] = ()
    """The files and folders that the sources were read from, as they were named."""
    stored: Snapshot | None = None
    """The revision that was read, if the spec came from the store."""
    documents: Sequence[Document] = ()
    """What an apply stores, if that is not the cluster's documents in `sources`."""
    allow_unsupported: bool = False
    problems: Sequence[str] = ()
    """Why the spec is not valid, if it was loaded for its location alone."""
    error: SpecError | None = None

    @property
    def valid_spec(self) -> BaseSpec:
        """The whole spec, which all but deleting and unlocking need. Raises `SpecError`."""
        if self.error:
            raise SpecError(self.error.problems)
        return self.spec

    def with_store_folder(self, options: Options) -> Options:
        folder = self.store.folder(self.spec.name) if self.store else options.store_folder
        return replace(options, store_folder=folder)

    def own_documents(self) -> list[Document]:
        documents = self.documents or [d for source in self.sources for d in documents_of(source)]
        others = {each.name for each in documents if each.is_cluster} - {self.spec.name}
        return [
            each
            for each in documents
            if each.cluster == self.spec.name
            or (each.cluster is None and each.value("spec", "clusterRef", "name") not in others)
        ]

    def spec_update(self) -> SpecUpdate | None:
        """Return the files in place of what is stored now. They must be of the same cluster."""
        if self.stored or not (self.store and (documents := self.own_documents())):
            return None
        update = SpecUpdate(self.store, self.store.snapshot(self.spec.name), documents)
        self.store.check_config_base(update.before, documents)
        return update

    def check_is_current(self) -> None:
        """Raise an error if the spec came from the store, and someone has stored another since."""
        if self.store and self.stored and self.store.read(self.spec.name) != self.stored.source:
            raise BoatyardError(
                f"the stored spec of {self.spec.name} has changed since this run read it. "
                "Run the command again."
            )


def store_at(state: str | os.PathLike[str] | Store | None) -> Store:
    """Open the given state store, or else the one that the environment names, or the default."""
    if isinstance(state, Store):
        return state
    named = filter(None, map(os.environ.get, STORE_VARIABLES))
    return open_store(next(named, None) if state is None else os.fspath(state))


def load(
    sources: Sequence[Source],
    store: Store,
    name: str | None,
    *,
    allow_unsupported: bool = False,
    lenient: bool = False,
) -> LoadedSpec:
    """With `lenient`, an invalid spec still gives its location, which is enough to delete it."""
    problems, invalid = [], None
    try:
        spec: BaseSpec | None = _from_plugin(sources) or load_spec(
            sources,
            name=name,
            allow_unsupported=allow_unsupported,
            default_config_base=store.default_config_base,
        )
    except SpecError as error:
        if not lenient:
            raise
        spec = read_location(sources, name, lambda one: store.default_config_base(one) or "")
        if spec is None:
            raise
        place = ", ".join(filter(None, (spec.cloud, spec.project, spec.region, spec.config_base)))
        going_on = f"the spec is not valid. Going on with its name and place: {spec.name}, {place}."
        problems, invalid = [*map(str, error.problems), going_on], error
    assert spec
    return LoadedSpec(
        spec, store, sources, allow_unsupported=allow_unsupported, problems=problems, error=invalid
    )


def _from_plugin(sources: Sequence[Source]) -> BaseSpec | None:
    documents = []
    with suppress(BoatyardError):  # The loader says more about text that is not YAML.
        documents = [d for source in sources for d in documents_of(source) if new_platforms()]
    return next(filter(None, (one.load(documents) for one in new_platforms().values())), None)
