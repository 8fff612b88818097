"""Writes docs/reference/compatibility.md from the models, the commands and their reasons."""

import itertools
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from boatyard.cli.kops_commands import INSTEAD
from boatyard.cli.main import boatyard
from boatyard.spec.all_kinds import ALL_KINDS
from boatyard.spec.documents import KINDS
from boatyard.spec.kinds.effects import ALL_ROLES, Impact, marked_fields
from boatyard.spec.kops_fields import fields_under
from boatyard.spec.other_fields import Rule, rule_for, rule_for_other_cloud
from boatyard.spec.reader import _fields

PAGE = Path(__file__).parents[2] / "docs/reference/compatibility.md"
CLOUDS = {"aws": "AWS", "gce": "GCE"}
KOPS_COMMANDS = {
    "completion": "",
    "create": "cluster instancegroup keypair secret sshpublickey",
    "delete": "cluster instance instancegroup secret sshpublickey",
    "distrust": "keypair",
    "edit": "cluster instancegroup",
    "export": "kubeconfig",
    "get": "all assets clusters instancegroups instances keypairs secrets sshpublickeys",
    "promote": "keypair",
    "reconcile": "cluster",
    "replace": "",
    "rolling-update": "cluster",
    "toolbox": "addons dump enroll instance-selector template",
    "trust": "keypair",
    "update": "cluster",
    "upgrade": "cluster",
    "validate": "cluster",
    "version": "",
}
HEAD = """\
# Compatibility with kops

Every command of kops, and every field of its `v1alpha2` kinds. `make golden` writes this page from
the code and from the tables in `boatyard/spec/other-fields/`.
Read [Coming from kops](../guides/coming-from-kops.md) first.

A field that is refused stops the run with its file, line and reason. With `--allow-unsupported` it
is a warning, and has no effect, [unless that would build another cluster](spec.md).
 A field that has no effect always loads, with a warning.
A supported field may still refuse some of kops' values.
A row that ends in `.*` stands for everything under it.

"A change" is what a change of the field does to a running cluster:

| Mark | Meaning |
|---|---|
| Nothing | No resource changes. |
| Applied live | `update cluster --yes` is all that it needs. |
| Rolls | Instances of these roles get it through a [roll](../guides/upgrade-and-roll.md). |
| Needs steps, Cannot be done | The plan stops, and says why and what to do. |

[Safety](safety.md#changes-that-break-a-running-cluster) says how to allow such a change.
"""


@dataclass(frozen=True)
class Row:
    path: str
    clouds: set[str]
    """The clouds that act on the field."""
    rule: Rule | None
    """Why the others do not."""
    only: dict[str, str]
    """By cloud, the one value that it supports, if it supports no other."""


def fields(kind):
    """A row for each field. Nothing is listed under one that no cloud reads."""
    return _walk(f"{kind}.spec", dict.fromkeys(CLOUDS, KINDS[kind].model), None)


def _walk(parent, models, inherited):
    for name in sorted(fields_under(parent), key=lambda name: (name.lower(), name)):
        path = f"{parent}.{name}"
        declared = {cloud: _fields(model, cloud).get(name) for cloud, model in models.items()}
        shapes = {cloud: one.shape for cloud, one in declared.items() if one and not one.elsewhere}
        inner = {cloud: model for cloud, shape in shapes.items() if (model := _model(shape))}
        if not shapes:
            rule = rule_for(short(path))
        else:
            rule = rule_for_other_cloud(short(path)) if len(shapes) < len(models) else inherited
        if inner and fields_under(path):
            yield from _walk(path, inner, rule)
        else:
            yield Row(path, set(shapes), rule, dict(_only_values(shapes)))


def _only_values(shapes):
    for (cloud, shape), other in itertools.product(shapes.items(), ("true", "false")):
        try:
            if shape.scalar:
                shape.scalar().validate_python(other)
        except ValidationError as error:
            if found := re.search(r'always acts as with "?([^"]+)', error.errors()[0]["msg"]):
                yield cloud, found[1]


def _model(shape):
    return _model(shape.item) if shape.item else shape.model


def commands():
    for verb, nouns in KOPS_COMMANDS.items():
        yield from [f"{verb} {noun}" for noun in nouns.split()] or [verb]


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
    lines = [HEAD, "## Commands", "", "| kops | Supported | Instead |", "|---|---|---|"]
    for words in commands():
        answer = "yes |" if has_command(words) else f"no | {_cell(INSTEAD[words])}"
        lines.append(f"| `{words}` | {answer} |")
    for kind in KINDS:
        lines += ["", f"## {kind}", "", "| Field | AWS | GCE | Why not | A change |"]
        lines += ["|---|---|---|---|---|"]
        for row in fields(kind):
            change = _change(kind, short(row.path), sorted(row.clouds))
            lines.append(f"{_row(row)}{change and ' '}{change} |")
        lines += _guards_of_parents(kind)
    for kind in sorted(ALL_KINDS.keys() - KINDS.keys()):
        lines += ["", f"## {kind}", "", "This kind is not kops'. These fields are supported.", ""]
        lines += ["| Field | A change |", "|---|---|"]
        for path, marked in sorted(_marks(kind, "gce").items()):
            if not marked.has_fields:
                lines.append(f"| `{path}` | {_described(kind, marked)} |")
    return "\n".join(lines) + "\n"


@cache
def _marks(kind, cloud):
    return {one.path: one for one in marked_fields(ALL_KINDS[kind].model, cloud, kind)}


def _change(kind, path, clouds):
    texts = {CLOUDS[cloud]: _described(kind, _marks(kind, cloud)[path]) for cloud in clouds}
    if len(set(texts.values())) > 1:
        return " ".join(f"On {cloud}: {text}" for cloud, text in texts.items())
    return next(iter(texts.values()), "")


def _guards_of_parents(kind):
    """A field that holds others has no row in the table above."""
    parents = sorted(p for p, one in _marks(kind, "aws").items() if one.has_fields and one.guard)
    rows = [f"| `{path}` | {_change(kind, path, CLOUDS)} |" for path in parents]
    return ["", "| Field, as a whole | A change |", "|---|---|", *rows] if rows else []


def _described(kind, marked):
    effect, guard = marked.effect, marked.guard
    sentences = []
    if not guard or guard.when:
        sentences += [_effect(kind, effect), effect.note]
    if guard:
        verdict = f"**{guard.impact.capitalize()}**"
        sentences += [f"{verdict}: {guard.when}." if guard.when else f"{verdict}.", guard.note]
    return " ".join(filter(None, sentences))


def _effect(kind, effect):
    if effect.impact is Impact.IMPOSSIBLE:
        return f"**{effect.impact.capitalize()}**."
    if effect.impact is not Impact.ROLLS:
        return f"{effect.impact.capitalize()}."
    roles = "every role" if effect.roles == ALL_ROLES else ", ".join(effect.roles)
    whom = "the group" if kind == "InstanceGroup" else roles if kind in KINDS else "the nodes"
    if effect.only_if:
        return f"Rolls {whom} if {effect.only_if}. Otherwise applied live."
    return f"Rolls {whom}."


def _row(row):
    name = short(row.path) + (".*" if fields_under(row.path) else "")
    marks = " | ".join("yes" if cloud in row.clouds else "no" for cloud in CLOUDS)
    only = "".join(f"On {CLOUDS[cloud]}, only `{value}`. " for cloud, value in row.only.items())
    if row.only.keys() == row.clouds and len(values := set(row.only.values())) == 1:
        only = f"Only `{values.pop()}`. "
    if not row.rule:
        return f"| `{name}` | {marks} | {only}|"
    verdict = "Refused" if row.rule.refuses else "No effect"
    where = f" on {CLOUDS[min(CLOUDS.keys() - row.clouds)]}" if row.clouds else ""
    return f"| `{name}` | {marks} | {only}{verdict}{where}: {_cell(row.rule.reason)}. |"


def _cell(text):
    return text.replace("|", "\\|")
