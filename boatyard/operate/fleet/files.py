"""Reads the files of several clusters, so that one bad file does not stop the others being read."""

import sys
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from boatyard.errors import BoatyardError
from boatyard.spec.yaml.limits import BYTES
from boatyard.spec.yaml.source import Source, decode, spec_files
from boatyard.state.documents import Document
from boatyard.state.store import documents_of

Contents = dict[str, bytes | str]
"""Each file's bytes, or why it cannot be read."""


@dataclass(frozen=True)
class ParsedFiles:
    sound: dict[Source, list[Document]] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    """What is wrong with each of the other files, by its name."""


def read_files(
    paths: Iterable[str],
    find: Callable[[Path], list[Path]] = spec_files,
    identify: Callable[[Path], Hashable] = Path.resolve,
) -> Contents:
    """Read the files that `find` gives for the paths. Those with one identity are read once."""
    contents: Contents = {}
    seen = set()
    for path in dict.fromkeys(paths):
        if path == "-":
            contents["<stdin>"] = sys.stdin.buffer.read(BYTES + 1)
            continue
        try:
            files = find(Path(path))
        except (OSError, BoatyardError) as error:
            contents[path], files = str(error), []
        for file in files:
            try:
                with file.open("rb") as stream:
                    if (identity := identify(file)) not in seen:
                        seen.add(identity)
                        contents[str(file)] = stream.read(BYTES + 1)
            except OSError as error:
                contents[str(file)] = f"cannot read {file}: {error.strerror}. Check the path."
    return contents


def parse_files(contents: Contents) -> ParsedFiles:
    parsed = ParsedFiles()
    for file, data in contents.items():
        if isinstance(data, str):
            parsed.problems[file] = data
            continue
        try:
            documents = documents_of(source := decode(file, data))
        except BoatyardError as error:
            parsed.problems[file] = f"{str(error).rstrip('.')}. Correct the file."
            continue
        if documents:
            parsed.sound[source] = documents
        else:
            parsed.problems[file] = f"{file} is empty. Fill it or remove it."
    return parsed


def owner_of(document: Document, clusters_beside: list[str]) -> str:
    """Return the cluster that a document names, or else the only one beside it, or else ""."""
    default = clusters_beside[0] if len(clusters_beside) == 1 else ""
    return document.cluster or document.value("spec", "clusterRef", "name") or default
