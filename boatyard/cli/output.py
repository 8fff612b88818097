"""Tables and YAML, as several commands print them."""

from collections.abc import Iterable, Sequence
from io import StringIO
from typing import Any

from boatyard.cli.preview import printable


def table(rows: Sequence[Sequence[str | None]]) -> str:
    cells = [[printable(cell or "-") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def kubernetes_yaml(documents: Iterable[Any]) -> str:
    from ruamel.yaml import YAML

    yaml = YAML(typ="safe", pure=True)
    # Kubernetes reads YAML 1.1, in which an unquoted `no` or `on` is not a text.
    yaml.default_flow_style, yaml.width, yaml.version = False, 4096, (1, 1)
    texts = []
    for document in documents:
        yaml.dump(document, stream := StringIO())
        texts.append(stream.getvalue().removeprefix("%YAML 1.1\n---\n"))
    return "---\n".join(texts)
