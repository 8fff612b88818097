"""Following spec files or the state store. Both are polled by content, so no save is missed.

A cluster that is in no file any more keeps its last good spec. One that leaves the state store is
no longer watched.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from boatyard.errors import BoatyardError
from boatyard.operate.fleet.files import Contents, owner_of, parse_files, read_files
from boatyard.spec.yaml.source import Source
from boatyard.state.documents import Document
from boatyard.state.store import Store, documents_of

FILE_POLL = 0.25
FOLDER_STORE_POLL = 1.0
BUCKET_POLL = 10.0

Owned = tuple[str, Document]


@dataclass(frozen=True)
class Reading:
    clusters: dict[str, list[Document]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


class Files:
    """A file that is missing, empty or not YAML goes on standing for what it last held."""

    period = FILE_POLL

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self._glimpsed: Contents | None = None
        self._taken: Contents | None = None
        self._held: dict[str, list[Owned]] = {}
        self._has_started = False
        self.present: frozenset[str] = frozenset()
        """The clusters that a file holds now."""

    def poll(self) -> Reading | None:
        """None unless the files have changed, and then stayed the same for one poll."""
        contents = read_files(self._paths)
        is_quiet, self._glimpsed = contents == self._glimpsed, contents
        if not is_quiet or contents == self._taken:
            return None
        parsed = parse_files(contents)
        sound = {source.name: _with_owners(each) for source, each in parsed.sound.items()}
        problems = list(parsed.problems.values())
        self._taken = contents
        self.present = frozenset(
            name for each in sound.values() for name, d in each if d.is_cluster
        )
        if problems and not self._has_started:
            # Nothing says whose instance groups the bad file holds.
            return Reading(problems=[f"{each} No cluster starts until then." for each in problems])
        self._has_started = True
        moved = {(owner, d.identity) for each in sound.values() for owner, d in each}
        for file, documents in self._held.items():
            kept = [(owner, d) for owner, d in documents if (owner, d.identity) not in moved]
            if kept and file not in sound:
                sound[file] = kept
                if file not in contents:
                    problems.append(f"{file} is gone. What it held stays in force.")
        self._held = sound
        return Reading(_by_cluster([d for file in sorted(sound) for d in sound[file]]), problems)


class Stored:
    """A cluster whose stored text cannot be read is given with no documents."""

    def __init__(self, store: Store, only: str | None = None) -> None:
        self._store = store
        self._only = only
        self._last: dict[str, Source | str] | None = None
        self.period = BUCKET_POLL if store.storage.is_bucket else FOLDER_STORE_POLL

    def poll(self) -> Reading | None:
        """None if nothing has changed. Raises if the store cannot be listed."""
        found: dict[str, Source | str] = {}
        for name in [self._only] if self._only else self._store.names():
            try:
                if (snapshot := self._store.snapshot(name)).stored:
                    found[name] = snapshot.source
            except BoatyardError as error:
                found[name] = str(error)
        if found == self._last:
            return None
        self._last = found
        reading = Reading()
        for name, source in found.items():
            try:
                if isinstance(source, str):
                    raise BoatyardError(source)
                reading.clusters[name] = documents_of(source)
            except BoatyardError as error:
                reading.clusters[name] = []
                reading.problems.append(str(error))
        return reading


def _with_owners(documents: list[Document]) -> list[Owned]:
    """A document that names no cluster belongs to its file's, if the file has just one."""
    names = [each.name for each in documents if each.is_cluster]
    return [(owner_of(each, names), each) for each in documents]


def _by_cluster(owned: list[Owned]) -> dict[str, list[Document]]:
    names = {each.name for _, each in owned if each.is_cluster}
    if any(owner not in names for owner, _ in owned):
        # To leave out a document with a mistyped label would delete what it describes.
        # The loader sees them all, and says what is wrong.
        return {name: [each for _, each in owned] for name in sorted(names)}
    clusters = defaultdict(list)
    for owner, each in owned:
        clusters[owner].append(each)
    return dict(clusters)
