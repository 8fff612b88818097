"""A plan as text, rendered from its JSON alone."""

import difflib
import itertools
import json
from collections.abc import Iterator
from typing import Any

import click

Json = dict[str, Any]

SIGNS = {
    "create": ("+", "green"),
    "update": ("~", "yellow"),
    "replace": ("-/+", "magenta"),
    "delete": ("-", "red"),
}
LONGEST_INLINE = 100


def preview_lines(plan: Json) -> Iterator[str]:
    """With colour codes, which `click.echo` strips where they do not belong."""
    for action, (sign, colour) in SIGNS.items():
        changes = [change for change in plan["changes"] if change["action"] == action]
        if not changes:
            continue
        yield click.style(f"Will {action}:", bold=True)
        common = _common_entries(changes) if action == "create" else []
        for _, of_kind in itertools.groupby(changes, lambda change: change["kind"]):
            for change in of_kind:
                title = click.style(f"{sign} {printable(change['key'])}", fg=colour)
                yield f"  {title}{_remark(change)}"
                for one in change["fields"]:
                    is_name = action == "create" and _is_name(one, change)
                    if action != "delete" and one not in common and not is_name:
                        yield from (f"      {line}" for line in _field(one, action))
            yield ""
        if common:
            yield "  Each of these that has tags also has:"
            yield from (f"      {line}" for one in common for line in _field(one, action))
            yield ""
    if plan.get("stays"):
        yield click.style("Will stay:", bold=True)
        for stay in plan["stays"]:
            yield f"  = {printable(stay['key'])}{_remark(stay)}: {stay['reason']}"
        yield ""
    yield from plan.get("notes", ())
    yield click.style(summary(plan), bold=True)


def _common_entries(changes: list[Json]) -> list[Json]:
    """The tags that every tagged resource gets, which are shown once."""
    each = ([f for f in change["fields"] if f["path"].startswith("tags.")] for change in changes)
    tagged = [tags for tags in each if tags]
    return [tag for tag in tagged[0] if all(tag in tags for tags in tagged)] if tagged[2:] else []


def _is_name(field: Json, change: Json) -> bool:
    is_key = change["key"] == f"{change['kind']}/{field['after']}"
    return bool(is_key and field["path"] in ("name", "path"))


def summary(plan: Json) -> str:
    counts = ", ".join(f"{count} to {action}" for action, count in plan["summary"].items() if count)
    return (
        f"Plan for {plan['cluster']}: {counts}." if counts else f"No changes for {plan['cluster']}."
    )


def _remark(change: Json) -> str:
    cloud_id = change.get("id", "")
    text = f" ({printable(cloud_id)})" if cloud_id not in change["key"] else ""
    if change.get("destroys_data"):
        text += click.style("  destroys data", fg="red", bold=True)
    return text


def _field(field: Json, action: str) -> Iterator[str]:
    path, before, after = printable(field["path"]), field["before"], field["after"]
    remark = ""
    if "known_after" in field:
        remark += click.style(f"  from {printable(', '.join(field['known_after']))}", dim=True)
    if field.get("forces_replacement"):
        remark += click.style("  (forces replacement)", fg="red")
    if _is_long(before) or _is_long(after):
        yield f"{path}:{remark}"
        if action == "create":
            yield from (f"    {printable(line)}" for line in lines_of(after))
        else:
            for line in line_diff(before, after):
                colour = {"+": "green", "-": "red"}.get(line[:1])
                yield f"  {click.style(printable(line), fg=colour) if colour else printable(line)}"
    elif action == "create":
        yield f"{path}: {inline(after)}{remark}"
    else:
        yield f"{path}: {inline(before)} -> {inline(after)}{remark}"


def _is_long(value: Any) -> bool:
    if isinstance(value, str):
        return "\n" in value
    return len(inline(value)) > LONGEST_INLINE


def inline(value: Any) -> str:
    if value is None:
        return "(none)"
    if isinstance(value, str) and value and value == value.strip():
        return printable(value)
    return printable(json.dumps(value, ensure_ascii=False))


def lines_of(value: Any) -> list[str]:
    if value is None:
        return []
    text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
    return text.removesuffix("\n").split("\n") if text else []


def line_diff(before: Any, after: Any) -> Iterator[str]:
    lines = list(difflib.unified_diff(lines_of(before), lines_of(after), lineterm=""))
    # The first two lines name files, and the third opens the first hunk.
    for line in lines[3:]:
        yield "  ..." if line.startswith("@@") else f"{line[0]} {line[1:]}"


def printable(text: str) -> str:
    """Text from a spec or a cloud must not be able to move the cursor or fake a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\t" else repr(c)[1:-1] for c in text)
