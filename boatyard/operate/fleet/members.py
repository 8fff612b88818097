"""Sorts the documents of a tree of files by cluster, and says which clusters a bad file affects.

A plan made without one of a cluster's documents would delete what that document describes. So a
cluster gets no plan if a bad file is likely to be its own, and no plan that deletes if it may be.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from boatyard.operate.fleet.files import owner_of, parse_files, read_files
from boatyard.spec.kinds import CLUSTER_LABEL
from boatyard.spec.objects import objects
from boatyard.spec.yaml.documents import YamlDocument
from boatyard.spec.yaml.source import Source, is_spec_file, spec_files
from boatyard.state.documents import Document

# What can still be seen in a text that is not YAML.
CLUSTER_KIND = re.compile(r"""\bkind["']?\s*:\s*["']?(Container)?Cluster\b""")
NAMES = re.compile(r"""(?:/cluster|\bname)["']?\s*:\s*["']?([\w.-]+)""")


@dataclass
class Member:
    """One cluster's share of the files."""

    sources: list[Source] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    likely_in: list[str] = field(default_factory=list)
    """The bad files that are likely to hold more of its documents."""
    perhaps_in: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Share(Source):
    """One cluster's documents in a file that has others too. The file is not parsed again."""

    cluster: str
    own: list[YamlDocument] = field(compare=False)

    def documents(self) -> list[YamlDocument]:
        return self.own


def find_members(paths: Sequence[str]) -> tuple[dict[str, Member], dict[str, str]]:
    """Return the clusters by name, and what is wrong with each bad file, by the file's name."""
    # A file that is linked into two clusters' folders is a part of each.
    contents = read_files(paths, _files_below, lambda one: (one.parent.resolve(), one.resolve()))
    parsed = parse_files(contents)
    problems = parsed.problems
    broken = {
        file: data.decode(errors="replace") if isinstance(data, bytes) else ""
        for file, data in contents.items()
        if file in problems
    }
    in_file = {s.name: [d.name for d in ds if d.is_cluster] for s, ds in parsed.sound.items()}
    # A cluster whose name cannot be read still counts, or its groups would go to its neighbour.
    in_file |= {file: [""] for file, text in broken.items() if CLUSTER_KIND.search(text)}
    in_folder: dict[Path, list[str]] = defaultdict(list)
    for file, names in in_file.items():
        in_folder[_folder(file)] += names
    members = {name: Member() for names in in_file.values() for name in names if name}

    def suspect(file: str, likely: set[str]) -> None:
        near = set() if file in broken and file in in_file else _near(file, in_folder)
        words = re.split(r"[-_.]", Path(file).stem)
        likely |= {name for name in near if len(near) == 1 or name.split(".")[0] in words}
        for name in members.keys() & (likely | near):
            (members[name].likely_in if name in likely else members[name].perhaps_in).append(file)

    for file, text in broken.items():
        suspect(file, set(NAMES.findall(text)))
    for source, documents in parsed.sound.items():
        file, near = source.name, _near(source.name, in_folder)
        owner = partial(owner_of, clusters_beside=in_file[file] or in_folder[_folder(file)])
        owned: dict[str, list[Document]] = defaultdict(list)
        strays: list[Document] = []
        for each in documents:
            (owned[owner(each)] if owner(each) in near - {""} else strays).append(each)
        for name, own in owned.items():
            members[name].documents += own
            members[name].sources.append(
                source if own == documents else _share(source, name, owner)
            )
        if strays:
            problems[file] = "\n".join(_stray(each, owner(each)) for each in strays)
            suspect(file, {*in_file[file], *map(owner, strays)})
    return members, problems


def _files_below(path: Path) -> list[Path]:
    """List the spec files in a folder and its subfolders. A folder that is hidden is left out."""
    files: list[Path] = []
    seen = set()
    # A folder that cannot be listed is given as a file, so that reading it reports the error.
    tree = os.walk(path, onerror=lambda e: files.append(Path(e.filename)), followlinks=True)
    for folder, subfolders, names in tree:
        seen.add(os.path.realpath(folder))
        real = {name: os.path.realpath(Path(folder, name)) for name in sorted(subfolders)}
        subfolders[:] = [name for name in real if name[0] != "." and real[name] not in seen]
        shown = (Path(folder, name) for name in sorted(names) if name[0] != ".")
        # A broken link may stand for a cluster's folder, such as a submodule that is not there.
        files += (one for one in shown if is_spec_file(one) or not os.path.exists(one))
    return files or spec_files(path)


def _folder(file: str) -> Path:
    return Path(os.path.abspath(file if os.path.isdir(file) else os.path.dirname(file)))


def _near(file: str, in_folder: dict[Path, list[str]]) -> set[str]:
    """Return the clusters in a file's folder, or else those below the nearest folder with any."""
    own = _folder(file)
    below = (
        {
            name
            for folder, names in in_folder.items()
            if folder.is_relative_to(top)
            for name in names
        }
        for top in (own, *own.parents)
    )
    return set(in_folder.get(own) or next(filter(None, below), ()))


def _share(source: Source, name: str, owner: Callable[[Document], str]) -> Source:
    own = [
        replace(read, root=node)
        for read in source.documents()
        for node in objects([read.root] if read.root else [])
        if owner(Document("", node, source.name, node.position.line)) == name
    ]
    return _Share(source.name, source.text, name, own)


def _stray(document: Document, owner: str) -> str:
    what = f"{document.place}: {' '.join(filter(None, document.identity)) or 'this document'}"
    if document.is_cluster:
        return f"{what} has no metadata.name. Add it."
    if owner:
        return f"{what} is for {owner}, but no such cluster is beside it. Correct it or move it."
    return f"{what} belongs to no cluster. Add the label {CLUSTER_LABEL}, or move it."
