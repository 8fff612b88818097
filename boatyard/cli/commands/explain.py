"""`boatyard explain`: where one task comes from and how it is treated, with no cloud involved."""

import json
import textwrap
from collections.abc import Iterator
from typing import Any

import click

from boatyard.cli.lifecycle_options import lifecycle_options
from boatyard.cli.options import Selection, cluster_options_without_argument
from boatyard.cli.render.preview import inline, lines_of
from boatyard.tasks.lifecycle import Lifecycles
from boatyard.wording import printable

Json = dict[str, Any]

LONGEST_INLINE = 80
LONGEST_LINE = 160
MOST_LINES = 16
MOST_ORIGINS = 8


def explanation_lines(task: Json) -> Iterator[str]:
    yield click.style(printable(task["key"]), bold=True)
    yield f"  Phase:      {task['phase']}"
    yield f"  Lifecycle:  {task['lifecycle']}"
    yield from (f"{'':14}{line}" for line in textwrap.wrap(task["lifecycle_reason"], 66))
    yield f"  Terraform:  {task['terraform'] or '(no block of its own)'}"
    yield from _section("Made by", list(_origins(task["origins"])))
    yield from _section("Fields", [line for field in task["fields"] for line in _field(field)])
    yield from _section("Needs", list(map(printable, task["needs"])))
    yield from _section("Needed by", list(map(printable, task["needed_by"])))


def _section(heading: str, lines: list[str]) -> Iterator[str]:
    yield ""
    yield click.style(f"{heading}:", bold=True)
    yield from (f"  {line}".rstrip() for line in lines or ["(nothing)"])


def _origins(origins: list[Json]) -> Iterator[str]:
    for origin in origins[:MOST_ORIGINS]:
        place = ", ".join(filter(None, [origin["document"], origin["path"]]))
        where = origin["position"] if origin["lines"] else "a default"
        remark = f" ({place})" if place else ""
        yield printable(f"the {origin['builder']} builder, from {where}{remark}")
        for line in origin["lines"]:
            yield click.style(f"{line['line']:6} |", dim=True) + f" {printable(line['text'])}"
    yield from _rest(len(origins) - MOST_ORIGINS, "origins")


def _field(field: Json) -> Iterator[str]:
    value = field["value"]
    name = field["name"] + ":"
    remark = click.style("  (a change replaces it)", dim=True) * field["forces_replacement"]
    has_lines = isinstance(value, str) and "\n" in value
    if not has_lines and len(inline(value)) <= LONGEST_INLINE:
        yield f"{name} {inline(value)}{remark}"
        return
    lines = [printable(line) for line in lines_of(value)]
    if len(lines) == 1:
        yield f"{name} {_cut(lines[0])}{remark}"
        return
    yield name + remark
    shown = lines if len(lines) <= MOST_LINES else lines[: MOST_LINES // 2]
    yield from (f"    {_cut(line)}" for line in shown)
    yield from (f"    {line}" for line in _rest(len(lines) - len(shown), "lines"))


def _cut(line: str) -> str:
    return line[:LONGEST_LINE] + "".join(_rest(len(line) - LONGEST_LINE, "characters"))


def _rest(count: int, what: str) -> Iterator[str]:
    if count > 0:
        what = what.removesuffix("s") if count == 1 else what
        yield click.style(f"... and {count} more {what} in -o json", dim=True)


@click.command()
@click.argument("key")
@cluster_options_without_argument
@lifecycle_options
@click.option(
    "-o",
    "--output",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="The format.",
)
def explain(selection: Selection, lifecycles: Lifecycles, key: str, output: str) -> None:
    """Say which lines of the spec made a task, how a run treats it, and what it is tied to.

    KEY is a task's key, any part of one, or a Terraform address. It calls no cloud.

    The JSON has `format`, `cluster`, `key`, `kind`, `phase`, `lifecycle`, `lifecycle_cause`
    (default, phase, override, shared or look-up), `lifecycle_reason`, `terraform` (the address, or
    null), `origins`, `fields`, `needs` and `needed_by`. An origin has `builder`, `position`,
    `document`, `path` and `lines`. A field has `name`, `value` and `forces_replacement`.

    \b
    Example:
      boatyard explain -f cluster.yaml AutoscalingGroup/nodes
    """
    from boatyard.operate.explain import Explainer
    from boatyard.operate.explain_search import find_key
    from boatyard.platforms import compile_spec

    loaded = selection.loaded()
    spec = loaded.spec
    graph = compile_spec(spec, lifecycles)
    key = find_key(spec, graph, key)
    task = Explainer(graph, loaded.sources).explain(key)
    if output == "json":
        click.echo(json.dumps({"format": 1, "cluster": graph.owner.cluster, **task}, indent=2))
    else:
        click.echo("\n".join(explanation_lines(task)))
