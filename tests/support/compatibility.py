"""Writes docs/compatibility.md from the models, the commands and a table of reasons."""

import csv
import re
from fnmatch import fnmatchcase
from pathlib import Path

from boatyard.cli.main import boatyard
from boatyard.spec.documents import KINDS
from boatyard.spec.kops_fields import fields_under
from boatyard.spec.reader import _fields

PAGE = Path(__file__).parents[2] / "docs" / "compatibility.md"
CLOUDS = {"aws": "AWS", "gce": "GCE"}
REASONS = {
    "agents": "For kops' own agents or tooling, which boatyard does not use",
    "cloud": "For another cloud",
    "flag": "Use `--version`",
    "later": "Not built yet",
    "obsolete": "Obsolete in kops or Kubernetes",
    "owned": "boatyard sets it itself",
}
HEAD = """\
# Compatibility with kops

Every command of kops, and every field of its `v1alpha2` kinds. `make golden` writes this page from
the code and from `tests/support/compatibility.tsv`.
Read [Coming from kops](coming-from-kops.md) first.

A field that is not supported stops the run with its file and line. With `--allow-unsupported` it is
a warning, and has no effect. A supported field may still refuse some of kops' values.
A row that ends in `.*` stands for everything under it.
"""


def table(section):
    with Path(__file__).with_suffix(".tsv").open() as lines:
        rows = csv.reader((line for line in lines if not line.startswith("#")), delimiter="\t")
        return [row[1:] for row in rows if row[0] == section]


def reason(path):
    """From the first pattern that matches."""
    for code, patterns in table("field"):
        if any(fnmatchcase(path, pattern) for pattern in patterns.split()):
            return REASONS[code]
    return None


def fields(kind):
    """Each path with the clouds that read it. Nothing is listed under one that none reads."""
    return _walk(f"{kind}.spec", dict.fromkeys(CLOUDS, KINDS[kind].model))


def _walk(path, models):
    for name in sorted(fields_under(path), key=lambda name: (name.lower(), name)):
        declared = {cloud: _fields(model, cloud).get(name) for cloud, model in models.items()}
        shapes = {cloud: one.shape for cloud, one in declared.items() if one and not one.elsewhere}
        inner = {cloud: model for cloud, shape in shapes.items() if (model := _model(shape))}
        if inner and fields_under(f"{path}.{name}"):
            yield from _walk(f"{path}.{name}", inner)
        else:
            yield f"{path}.{name}", set(shapes) - _refusing(f"{path}.{name}")


def _refusing(path):
    """The clouds for a field that is read only to be refused, whatever its value."""
    *_, component, field = path.split(".")
    return set(CLOUDS) if (component, field) in _OWNED else set()


def _owned():
    lines = (PAGE.parents[1] / "boatyard/spec/component-fields.tsv").read_text().splitlines()
    return {tuple(line.split("\t")[:2]) for line in lines if line.endswith("\towned")}


_OWNED = _owned()


def _model(shape):
    return _model(shape.item) if shape.item else shape.model


def why_not(path):
    return REASONS["owned"] if _refusing(path) else reason(short(path))


def short(path):
    return re.sub(r"^\w+\.spec\.", "", path)


def has_command(words):
    command = boatyard
    for word in words.split():
        find = getattr(command, "get_command", None)
        if not (command := find and find(command.context_class(command), word)):
            return False
    return True


def page():
    lines = [HEAD, "## Commands", "", "| kops | Supported | Why not |", "|---|---|---|"]
    for words, code in table("command"):
        answer = "yes |" if has_command(words) else f"no | {REASONS[code]}"
        lines.append(f"| `{words}` | {answer} |")
    for kind in KINDS:
        lines += ["", f"## {kind}", "", "| Field | AWS | GCE | Why not |", "|---|---|---|---|"]
        lines += [_row(path, clouds) for path, clouds in fields(kind)]
    return "\n".join(lines) + "\n"


def _row(path, clouds):
    name = short(path) + (".*" if fields_under(path) else "")
    marks = " | ".join("yes" if cloud in clouds else "no" for cloud in CLOUDS)
    if not clouds:
        return f"| `{name}` | {marks} | {why_not(path)} |"
    note = "" if len(clouds) == len(CLOUDS) else f" Built for {CLOUDS[min(clouds)]} only"
    return f"| `{name}` | {marks} |{note} |"
