"""A comparison of two clusters as text or Markdown, rendered from its JSON alone."""

import json
from collections.abc import Callable, Iterator
from itertools import groupby

import click

from boatyard.cli.render.markdown import ALL, CUT, MOST_BYTES, Room, code_span, fenced
from boatyard.cli.render.preview import Json, field_lines
from boatyard.cli.render.reading import readable_fields
from boatyard.wording import count, listed, printable

SIDES = ("first", "second")
MOST_REPEATS = 6


def print_comparison(comparison: Json, output: str) -> None:
    if output == "json":
        click.echo(json.dumps(comparison, indent=2))
    elif output == "markdown":
        click.echo(_markdown(comparison).encode())
    else:
        for heading, lines in _sections(comparison, str):
            click.echo("\n".join([f"{heading}:", *(f"  {line}" for line in lines), ""]))
        click.echo(f"{_summary(comparison, str)}.")


def _markdown(comparison: Json) -> str:
    for most in (ALL, 1000, 200, 40):
        blocks = [f"### {_summary(comparison, code_span)}", *([] if most == ALL else [CUT])]
        for heading, lines in _sections(comparison, code_span):
            blocks += [f"#### {heading}", fenced(lines, Room(width=max(most, 300)), most=most)]
        if len((text := "\n\n".join(blocks)).encode()) <= MOST_BYTES:
            break
    return text


def _names(comparison: Json, quoted: Callable[[str], str]) -> list[str]:
    a, b = (quoted(printable(comparison[side]["name"])) for side in SIDES)
    return [a, b] if a != b else [f"{a} (OLD)", f"{b} (NEW)"]


def _summary(comparison: Json, quoted: Callable[[str], str]) -> str:
    parts = ("only_in_first", "only_in_second", "fields", "settings")
    many = sum(len(comparison[part]) for part in parts)
    a, b = _names(comparison, quoted)
    return f"{count(many, 'difference') if many else 'No differences'} between {a} and {b}"


def _sections(comparison: Json, quoted: Callable[[str], str]) -> list[tuple[str, list[str]]]:
    a, b = _names(comparison, quoted)
    places = [(one, *(comparison[side][one] for side in SIDES)) for one in ("project", "region")]
    settings = [
        (f"On {listed(one['groups'])}" if one["groups"] else "In the add-ons", one["name"], one)
        for one in comparison["settings"]
    ]
    sections = {
        "Not counted as differences": [f"{one}: {x} -> {y}" for one, x, y in places if x != y],
        f"Only in {a}": list(map(printable, comparison["only_in_first"])),
        f"Only in {b}": list(map(printable, comparison["only_in_second"])),
        f"Values that differ ({a} -> {b})": list(_lines(_values(comparison["fields"]))),
        f"Settings that differ ({a} -> {b})": list(_lines(settings)),
    }
    return [(heading, lines) for heading, lines in sections.items() if lines]


def _values(fields: list[Json]) -> list[tuple[str, str, Json]]:
    """Title each field with its key. One that many resources share, such as a tag, comes once."""
    same: dict[str, list[Json]] = {}
    for one in fields:
        same.setdefault(json.dumps({**one, "key": None}), []).append(one)
    rows = [
        (f"In {len(each)} resources" if len(each) > MOST_REPEATS else one["key"], one["path"], one)
        for each in same.values()
        for one in (each[:1] if len(each) > MOST_REPEATS else each)
    ]
    return sorted(rows, key=lambda row: row[0])


def _lines(rows: list[tuple[str, str, Json]]) -> Iterator[str]:
    for title, below in groupby(rows, lambda row: row[0]):
        yield printable(title)
        for _, path, one in below:
            for field in readable_fields(
                {"path": path, "before": one["first"], "after": one["second"]}
            ):
                yield from (f"    {click.unstyle(line)}" for line in field_lines(field, "update"))
