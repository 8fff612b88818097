"""Answers the shell when Tab is pressed.

An answer must come at once, so this reads a folder store by itself: `boatyard.state` loads a YAML
parser. It never asks a bucket, which takes an SDK, the network and perhaps a prompt to log in.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import click
from click.shell_completion import (
    BashComplete,
    CompletionItem,
    add_completion_class,
    shell_complete,
)

VARIABLE = "_BOATYARD_COMPLETE"
STORED_SPEC = "boatyard/spec.yaml"
PATH_TYPES = {"FILE": "file", "DIR": "dir", "STORE": "dir"}

_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]*"
_NAME_ENTRY = rf"""["']?name["']?: *["']?({_NAME})"""

Names = Callable[[click.Context], list[str]]


class Bash(BashComplete):
    def get_completion_args(self) -> tuple[list[str], str]:
        """bash cuts words at = and :, as in --state=file:///a. This joins them again."""
        pieces, incomplete = super().get_completion_args()
        words: list[str] = []
        for previous, piece in zip(["", *pieces], pieces, strict=False):
            if words and {previous, piece} & {"=", ":"}:
                words[-1] += piece
            else:
                words.append(piece)
        if words and words[-1].startswith("-"):
            words[-1] = words[-1].removesuffix("=")
        return words, incomplete


def answer(root: click.Command) -> int:
    add_completion_class(Bash)
    # Whatever went wrong, a message would land in the middle of the line that is being typed.
    with suppress(Exception, KeyboardInterrupt):
        return shell_complete(root, {}, "boatyard", VARIABLE, os.environ[VARIABLE])
    return 1


def teach(command: click.Command, *, creates: bool) -> None:
    """Give each parameter that names a cluster, a group or a path its completions."""
    for parameter in command.params:
        complete: Callable[[click.Context, str], list[CompletionItem]]
        if creates and isinstance(parameter, click.Argument):
            continue  # It takes a new name.
        if parameter.name in ("cluster_argument", "cluster_option"):
            complete = partial(_starting, _clusters)
        elif parameter.name in ("group", "groups"):
            complete = partial(_starting, _groups)
        elif kind := PATH_TYPES.get(parameter.metavar or ""):
            complete = partial(_path, kind)
        else:
            continue
        parameter.shell_complete = complete  # type: ignore[method-assign]


def _starting(names: Names, context: click.Context, incomplete: str) -> list[CompletionItem]:
    return [CompletionItem(name) for name in names(context) if name.startswith(incomplete)]


def _path(kind: str, _: click.Context, incomplete: str) -> list[CompletionItem]:
    return [CompletionItem(incomplete, type=kind)]


def _clusters(context: click.Context) -> list[str]:
    store = _store(context)
    names = os.listdir(store) if store and store.is_dir() else []
    return sorted(
        name
        for name in names
        if store and re.fullmatch(_NAME, name) and os.path.isfile(store / name / STORED_SPEC)
    )


def _groups(context: click.Context) -> list[str]:
    texts = (file.read_text("utf-8-sig", "replace") for file in _specs(context) if file.is_file())
    documents = (each for text in texts for each in re.split(r"(?m)^---", text))
    return sorted({name for document in documents if (name := _group_name(document))})


def _specs(context: click.Context) -> Iterator[Path]:
    if filenames := context.params.get("filenames"):
        for path in map(_expanded, filenames):
            yield from path.glob("*.y*ml") if path.is_dir() else [path]
        return
    name = (
        context.params.get("cluster_option")
        or context.params.get("cluster_argument")
        or os.environ.get("BOATYARD_CLUSTER_NAME")
        or os.environ.get("KOPS_CLUSTER_NAME")
    )
    if store := _store(context):
        # --name often comes last, and until then any cluster may be meant.
        yield from (store / each / STORED_SPEC for each in ([name] if name else _clusters(context)))


def _group_name(document: str) -> str | None:
    text = re.sub(r"(?m)(^|\s)#.*", "", document)
    if not re.search(r"""\bkind["']?: *["']?InstanceGroup\b""", text):
        return None
    if block := re.search(r"(?ms)^ *metadata:\s*\n( +)\S.*", text):
        found = re.search(f"(?m)^{block[1]}{_NAME_ENTRY}", block[0])
    else:
        flow = re.sub(r"""(labels|annotations)["']?:\s*\{[^}]*}""", "", text)
        found = re.search(rf"""metadata["']?:\s*\{{[^}}]*?{_NAME_ENTRY}""", flow)
    return found[1] if found else None


def _store(context: click.Context) -> Path | None:
    url = context.params.get("state")
    if not url:
        home = Path(os.environ.get("XDG_STATE_HOME", ""))
        return (home if home.is_absolute() else Path.home() / ".local/state") / "boatyard"
    if url.startswith("file:///"):
        from urllib.parse import unquote

        return Path(unquote(url.removeprefix("file://")))
    return None if "://" in url else _expanded(url)


def _expanded(word: str) -> Path:
    """The shell hands over words as they were typed."""
    return Path(os.path.expandvars(word)).expanduser()
