"""Spec files as text: finding them, decoding them, and reading each one's YAML once."""

import codecs
import io
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from weakref import WeakKeyDictionary

from boatyard.errors import BoatyardError
from boatyard.spec.yaml.documents import YamlDocument, read_yaml
from boatyard.spec.yaml.limits import BYTES, Budget, check_size
from boatyard.spec.yaml.nodes import Position, end_of

__all__ = ["Position", "Source", "decode", "is_spec_file", "read_sources", "spec_files"]

_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(frozen=True)
class Source:
    """The text of a spec file, and the name that errors call it by."""

    name: str
    text: str

    def documents(self) -> list[YamlDocument]:
        """The text's YAML documents, which are read only once. Raises `PastLimit`."""
        if (documents := _DOCUMENTS.get(self)) is None:
            documents = _DOCUMENTS[self] = read_yaml(self.name, self.text)
        return documents


# An entry lasts as long as its source, and serves every equal source meanwhile.
_DOCUMENTS: WeakKeyDictionary[Source, list[YamlDocument]] = WeakKeyDictionary()


def read_sources(paths: Iterable[str | Path]) -> list[Source]:
    """Read files, the spec files directly in folders, and `-` for standard input, each once."""
    sources: dict[Path | None, Source] = {}
    room, budget = BYTES, Budget()

    def read(name: str, stream: BinaryIO) -> Source:
        nonlocal room
        data = stream.read(room + 1)
        check_size(name, data, room)
        room -= len(data)
        source = decode(name, data)
        _DOCUMENTS[source] = read_yaml(name, source.text, budget)
        return source

    for path in paths:
        try:
            if path != "-":
                for file in spec_files(Path(path)):
                    if file.resolve() not in sources:
                        with file.open("rb") as stream:
                            sources[file.resolve()] = read(str(file), stream)
            elif None not in sources:
                sources[None] = read("<stdin>", sys.stdin.buffer)
        except OSError as error:
            raise BoatyardError(
                f"cannot read {error.filename or path}: {error.strerror}. "
                "Name a spec file, a folder of them, or - for standard input."
            ) from error
    return list(sources.values())


def decode(name: str, data: bytes) -> Source:
    check_size(name, data)
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return Source(
            name, io.TextIOWrapper(io.BytesIO(data), "utf-16" if utf16 else "utf-8-sig").read()
        )
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding)
        raise BoatyardError(
            f"{end_of(name, before)}: this is not UTF-8, nor UTF-16 with a byte order mark. "
            "It may be Windows-1252 or Latin-1. Save the file as UTF-8."
        ) from error


def is_spec_file(file: Path) -> bool:
    return file.suffix.lower() in _SUFFIXES and not file.name.startswith(".") and not file.is_dir()


def spec_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(filter(is_spec_file, path.iterdir()))
    if not files:
        raise BoatyardError(f"{path} holds no *.yaml, *.yml or *.json file. Name the spec's file.")
    return files
