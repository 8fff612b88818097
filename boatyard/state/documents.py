"""Cuts YAML text into its documents and joins them again, so that comments and order survive."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from io import StringIO

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from boatyard.errors import BoatyardError
from boatyard.spec.source import Source

CLUSTER_LABEL = "kops.k8s.io/cluster"
# YAML forbids these at the start of a line even inside a string, so no parser is needed.
MARKER = re.compile(r"(---|\.\.\.)(?:[ \t]+|$)")
PREAMBLE = re.compile(r"\s*(#|$)|%")


@dataclass(frozen=True)
class Document:
    text: str
    node: Node = field(compare=False)
    file: str = field(compare=False)
    line: int = field(compare=False)

    @property
    def kind(self) -> str:
        return self.value("kind") or ""

    @property
    def name(self) -> str:
        return self.value("metadata", "name") or ""

    @property
    def identity(self) -> tuple[str, str]:
        return self.kind, self.name

    @property
    def cluster(self) -> str | None:
        """The cluster that the document says it belongs to."""
        if self.kind == "Cluster":
            return self.name
        return self.value("metadata", "labels", CLUSTER_LABEL)

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}:1"

    def value(self, *path: str) -> str | None:
        """A scalar as it is written, whether or not the document is a valid spec."""
        node = find(self.node, *path)
        if isinstance(node, ScalarNode) and not str(node.tag).endswith(":null"):
            return str(node.value) or None
        return None

    def items(self, *path: str) -> list["Document"]:
        node = find(self.node, *path)
        entries = node.value if isinstance(node, SequenceNode) else []
        return [replace(self, node=entry) for entry in entries]


def find(node: Node | None, *path: str) -> Node | None:
    for key in path:
        node = _member(node, key)
    return node


def _member(node: Node | None, key: str) -> Node | None:
    if not isinstance(node, MappingNode):
        return None
    members: dict[str, Node] = {k.value: v for k, v in node.value if isinstance(k, ScalarNode)}
    if key in members or "<<" not in members:
        return members.get(key)
    merged = members["<<"]
    bases = merged.value if isinstance(merged, SequenceNode) else [merged]
    return next(
        (found for base in bases if base is not node and (found := _member(base, key))), None
    )


def split(source: Source) -> list[Document]:
    """The source's documents. The items of a `kind: List` become documents of their own."""
    documents = []
    for line, text in _pieces(source.text):
        node = _compose(text, source.name, line)
        if node is None or str(node.tag).endswith(":null"):
            continue
        document = Document(text, node, source.name, line + node.start_mark.line)
        documents += _unlisted(document) if document.kind == "List" else [document]
    return documents


def join(documents: Iterable[Document]) -> str:
    text = ""
    for document in documents:
        if text:
            has_own_marker = any(map(MARKER.match, document.text.split("\n")))
            text += "...\n" if has_own_marker else "---\n"
        text += document.text
    return text


def _pieces(text: str) -> list[tuple[int, str]]:
    """Each document's first line and text. Comments between documents go with the next one."""
    pieces: list[tuple[int, str]] = []
    lines: list[str] = []
    has_content = False
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n")
    for number, line in enumerate([*text.split("\n"), "..."], start=1):
        if marker := MARKER.match(line):
            if has_content:
                pieces.append((number - len(lines), "\n".join(lines) + "\n"))
                lines, has_content = [], False
            # A directive such as %YAML is only valid with the marker that follows it.
            if not any(earlier.startswith("%") for earlier in lines):
                line = line[marker.end() :]
                if not line:
                    continue
        lines.append(line)
        has_content = has_content or not PREAMBLE.match(line)
    if pieces and any(line.strip() for line in lines):
        first, last = pieces.pop()
        pieces.append((first, last + "".join(f"{line}\n" for line in lines if "#" in line)))
    return pieces


def _compose(text: str, file: str, line: int) -> Node | None:
    try:
        node: Node | None = YAML(typ="safe", pure=True).compose(text)
    except (YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{line + mark.line}:{mark.column + 1}" if mark else f"{line}:1"
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise BoatyardError(f"{file}:{place}: this is not valid YAML: {problem}") from error
    return node


def _unlisted(document: Document) -> Iterator[Document]:
    items = find(document.node, "items")
    if not isinstance(items, SequenceNode):
        yield document
        return
    lines = document.text.split("\n")
    done = 0
    for item in items.value:
        start, end = item.start_mark, item.end_mark
        own = textwrap.dedent(" " * start.column + document.text[start.index : end.index])
        above = [line.strip() for line in lines[done : start.line]]
        comments = "".join(f"{line}\n" for line in above if line.startswith("#"))
        done = end.line
        text = comments + own.rstrip(" ").removesuffix("\n") + "\n"
        # An item that uses another item's anchor cannot stand alone as it is written.
        if not _means(text, item):
            text = comments + _serialized(item)
        line = document.line - document.node.start_mark.line + start.line
        part = Document(text, item, document.file, line)
        yield from split(Source(part.file, text)) if part.kind == "List" else [part]


def _means(text: str, node: Node) -> bool:
    try:
        return _serialized(YAML(typ="safe", pure=True).compose(text)) == _serialized(node)
    except YAMLError:
        return False


def _serialized(node: Node) -> str:
    stream = StringIO()
    YAML(typ="safe", pure=True).serialize(node, stream)
    return stream.getvalue()
