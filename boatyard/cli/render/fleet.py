"""The previews of a set of clusters as a table, rendered from their JSON alone."""

import json
import re
import textwrap
from collections.abc import Callable

import click

from boatyard.cli.render.markdown import code_span
from boatyard.cli.render.output import table
from boatyard.cli.render.preview import SIGNS, Json
from boatyard.wording import count, printable

HEADINGS = ["name", "cloud", *SIGNS, "roll", "risks", "warnings", "status"]
LONGEST_ERROR = 70


def print_fleet(fleet: Json, output: str) -> None:
    bad_files = [{"name": one["file"], "status": "bad file", **one} for one in fleet["bad_files"]]
    entries = [*fleet["clusters"], *bad_files]
    for one in entries:
        for error in _errors(one):
            text = "\n  ".join(map(printable, error.splitlines()))
            subject = "" if "file" in one else f"{one['name']}: "
            click.echo(f"Error: {printable(subject)}{text}", err=True)
    counts = ", ".join(f"{many} {status}" for status, many in fleet["summary"].items() if many)
    summary = f"{count(len(fleet['clusters']), 'cluster')}: {counts}."
    summary += f" {count(len(bad_files), 'bad file')}." if bad_files else ""
    if output == "json":
        click.echo(json.dumps(fleet, indent=2))
    elif output == "markdown":
        rows = [[one.capitalize() for one in HEADINGS], ["---"] * len(HEADINGS)]
        rows += (_row(one, _cell) for one in entries)
        lines = (f"| {' | '.join(row)} |" for row in rows)
        click.echo("\n".join([f"### {summary}", "", *lines]).encode())
    else:
        click.echo(table([[one.upper() for one in HEADINGS], *(_row(one, str) for one in entries)]))
        click.echo(summary)


def _errors(entry: Json) -> list[str]:
    return list(entry["plan"].get("guards", ())) if "plan" in entry else [entry["error"]]


def _row(entry: Json, quoted: Callable[[str], str]) -> list[str]:
    numbers, status = ["-"] * (len(HEADINGS) - 3), entry["status"]
    if plan := entry.get("plan"):
        numbers = [str(plan["summary"][action]) for action in SIGNS]
        numbers += (str(len(plan.get(part, ()))) for part in ("rolls", "risks", "warnings"))
        if status == "changed" and not plan["changes"]:
            status = "changed: only the stored spec"
    if errors := _errors(entry):
        # The place of an error can be a long path, which would leave no room for its cause.
        cause = re.sub(r"^.*?:\d+:\d+: ", "", errors[0].partition("\n")[0])
        status += f": {quoted(textwrap.shorten(cause, LONGEST_ERROR, placeholder='...'))}"
    return [quoted(entry["name"]), entry.get("cloud") or "-", *numbers, status]


def _cell(text: str) -> str:
    return code_span(printable(text)).replace("|", r"\|")
