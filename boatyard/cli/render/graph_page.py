"""The graph as one HTML page that loads nothing else.

Its Content-Security-Policy forbids any request, and the same input gives the same bytes. Each phase
is a frame, each kind a box and each task a row. dagre, in templates/vendor/, lays them out.
"""

import base64
import hashlib
from importlib.resources import files
from typing import Any

from boatyard.cli.render.graph_plan import Field, PlanFile
from boatyard.cli.render.preview import inline, line_diff, lines_of
from boatyard.cloudup.plan import Action
from boatyard.operate.explain import Explainer
from boatyard.platforms import PLATFORMS
from boatyard.tasks.lifecycle import Lifecycle, Phase
from boatyard.templates import template

Json = dict[str, Any]

DAGRE = "vendor/dagre-3.1.5"
SCRIPTS = (f"{DAGRE}/dagre.min.js", "graph-picture.js", "graph-details.js", "graph.js")
LONGEST_INLINE = 80


def page(explainer: Explainer, cloud: str, plan: PlanFile | None) -> str:
    graph = explainer.graph
    tasks = {node.task.key: explainer.explain(node.task.key) for node in graph}
    for task in tasks.values():
        task["writes"] = Lifecycle(task["lifecycle"]).writes
        for field in task["fields"]:
            field["value"] = _text(field["value"])
    if plan:
        _add_changes(tasks, plan, {kind.kind(): kind.phase for kind in PLATFORMS[cloud].kinds})
    scripts, style = [_asset(name) for name in SCRIPTS], _asset("graph.css")
    return template("graph.html.j2").render(
        cluster=graph.owner.cluster,
        data={
            "cluster": graph.owner.cluster,
            "phases": list(Phase),
            "actions": list(Action) if plan else [],
            "tasks": [tasks[key] for key in sorted(tasks)],
        },
        scripts=scripts,
        script_hashes=" ".join(map(_hash, scripts)),
        style=style,
        style_hash=_hash(style),
        licence=_asset(f"{DAGRE}/LICENSE"),
    )


def _add_changes(tasks: dict[str, Json], plan: PlanFile, phases: dict[str, Phase]) -> None:
    # A key that stays can also have an old resource to delete. What stays gives the colour.
    for change in sorted(plan.changes, key=lambda change: change.action is Action.DELETE):
        absent = {
            "key": change.key,
            "kind": change.kind,
            "phase": phases.get(change.kind, Phase.CLUSTER),
            "writes": True,
            "needs": [],
            "needed_by": [],
        }
        task = tasks.setdefault(change.key, absent)
        task.setdefault("action", change.action)
        is_new = change.action is Action.CREATE and task is not absent
        fields = [] if is_new else [_difference(field) for field in change.fields]
        task.setdefault("changes", []).append({"action": change.action, "fields": fields})
    for risk in plan.risks:
        if risk.key in tasks:
            tasks[risk.key].setdefault("risks", []).append(risk.message)


def _difference(field: Field) -> Json:
    before, after = _text(field.before), _text(field.after)
    if "\n" in before + after:
        lines = list(line_diff(field.before, field.after))
    else:
        sides = (("-", field.before, before), ("+", field.after, after))
        lines = [f"{sign} {text}" for sign, value, text in sides if value is not None]
    return {"name": field.path, "forces_replacement": field.forces_replacement, "lines": lines}


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value or '""'
    return inline(value) if len(inline(value)) <= LONGEST_INLINE else "\n".join(lines_of(value))


def _asset(name: str) -> str:
    return files("boatyard.templates").joinpath(name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
