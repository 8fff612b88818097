"""`boatyard graph`: the compiled tasks and what each needs, with no cloud involved."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from boatyard.cli.lifecycle_options import lifecycle_options
from boatyard.cli.options import Selection, cluster_options, warn
from boatyard.tasks.lifecycle import Lifecycle, Lifecycles

if TYPE_CHECKING:
    from boatyard.tasks.graph import TaskGraph, TaskNode


def as_json(tasks: TaskGraph) -> Iterator[str]:
    listed = [
        {
            "key": node.task.key,
            "kind": node.task.kind(),
            "lifecycle": node.lifecycle,
            "fingerprint": node.fingerprint,
            "origins": [str(origin) for origin in sorted(node.origins)],
            "needs": node.needs,
        }
        for node in tasks
    ]
    yield json.dumps({"format": 1, "tasks": listed}, indent=2)


def as_dot(tasks: TaskGraph) -> Iterator[str]:
    yield f"digraph {_dot_text(tasks.owner.cluster)} {{"
    yield "  rankdir=LR;"
    yield "  node [shape=box];"
    for node in tasks:
        # Graphviz reads HTML entities even in a plain label.
        label = _dot_text("\n".join(_label(node)).replace("&", "&amp;"))
        style = "" if node.lifecycle.writes else ", style=dashed"
        yield f"  {_dot_text(node.task.key)} [label={label}{style}];"
    for node in tasks:
        for key in node.needs:
            yield f"  {_dot_text(node.task.key)} -> {_dot_text(key)};"
    yield "}"


def as_mermaid(tasks: TaskGraph) -> Iterator[str]:
    ids = {node.task.key: f"t{number}" for number, node in enumerate(tasks)}
    yield "flowchart LR"
    yield "  classDef unwritten stroke-dasharray: 5 5"
    for node in tasks:
        label = "<br>".join(map(_mermaid_text, _label(node)))
        style = "" if node.lifecycle.writes else ":::unwritten"
        yield f'  {ids[node.task.key]}["{label}"]{style}'
    for node in tasks:
        for key in node.needs:
            yield f"  {ids[node.task.key]} --> {ids[key]}"


def _label(node: TaskNode) -> list[str]:
    kind, _, name = node.task.key.partition("/")
    lifecycle = "" if node.lifecycle is Lifecycle.SYNC else f"({node.lifecycle})"
    return [line for line in (kind, name, lifecycle) if line]


def _dot_text(text: str) -> str:
    escaped = re.sub(r'[\\"]', r"\\\g<0>", text).replace("\n", "\\n")
    return '"' + re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda c: f"&#{ord(c[0])};", escaped) + '"'


def _mermaid_text(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9 .,/()=-]", lambda c: f"#{ord(c[0])};", text)


FORMATS = {"dot": as_dot, "mermaid": as_mermaid, "json": as_json}


@click.command()
@cluster_options
@lifecycle_options
@click.option(
    "-o",
    "--output",
    type=click.Choice([*FORMATS, "html"]),
    default="dot",
    show_default=True,
    help="The format.",
)
@click.option(
    "--plan",
    "plan_file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="With -o html, colour the tasks by a saved plan, or by the JSON of `update cluster` "
    "or `diff`.",
)
def graph(
    selection: Selection, lifecycles: Lifecycles, output: str, plan_file: Path | None
) -> None:
    """Print the compiled task graph. An arrow points from a task to one that it needs.

    It calls no cloud. A dashed box is a task that the run does not write. The JSON has `format` and
    `tasks`, each with `key`, `kind`, `lifecycle`, `fingerprint` (a hash of its fields and
    lifecycle), `origins` and `needs`. With --plan, give the spec and flags that made the plan.

    \b
    Example:
      boatyard graph -f cluster.yaml -o html > graph.html
      boatyard graph -f cluster.yaml | dot -Tsvg > graph.svg
    """
    from boatyard.platforms import compile_spec

    if plan_file and output != "html":
        raise click.UsageError("--plan colours the page that -o html writes. Add -o html.")
    loaded = selection.loaded()
    spec = loaded.spec
    tasks = compile_spec(spec, lifecycles)
    if output != "html":
        click.echo("\n".join(FORMATS[output](tasks)))
        return

    from boatyard.cli.render.graph_page import page
    from boatyard.cli.render.graph_plan import read_plan
    from boatyard.operate.explain import Explainer

    plan = read_plan(plan_file, tasks.owner) if plan_file else None
    if plan and any(one.action != "delete" and one.key not in tasks for one in plan.changes):
        warn([f"{plan_file} has tasks that this spec lacks. It may be of another revision."])
    explainer = Explainer(tasks, loaded.sources)
    # As bytes, since the page says that it is UTF-8 whatever the locale is.
    click.echo(page(explainer, spec.cloud, plan).encode(), nl=False)
