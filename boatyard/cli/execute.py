"""Showing a plan and, with `--yes`, applying it: what `update` and `delete` have in common."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from boatyard.cli.options import warn
from boatyard.cli.preview import preview_lines, printable
from boatyard.errors import BoatyardError

if TYPE_CHECKING:
    from boatyard.cloudup.run import Run

MOST_BLOCKED_SHOWN = 20

yes_option = click.option("-y", "--yes", is_flag=True, help="Make the changes, not just a preview.")
output_option = click.option(
    "-o",
    "--output",
    type=click.Choice(["text", "json"]),
    default="text",
    help="The form of the plan.",
)
detailed_exitcode_option = click.option(
    "--detailed-exitcode", is_flag=True, help="Exit with 2 if the plan has changes."
)


def execute(
    run: Run, *, yes: bool, output: str, before_apply: Callable[[], object] = lambda: None
) -> None:
    """Raises unless the preview was shown, or every change was made."""
    plan = run.plan.to_json()
    if output == "text":
        click.echo("\n".join(preview_lines(plan)), color=False if os.getenv("NO_COLOR") else None)
    # The spec's own warnings were printed when it was read.
    warn([printable(one) for one in run.plan.warnings if one not in run.spec.warnings])
    if not yes:
        _print_json(plan, output)
        warn(run.plan.guards)
        if run.plan.changes and output == "text":
            click.echo("This was a preview. Add --yes to make these changes.", err=True)
        return

    from boatyard.cli.progress import progress_of

    run.check_guards()
    before_apply()
    with progress_of(run.schedule) as observe:
        outcome = run.apply(observe)
    result = outcome.to_json()
    denied = [f"{one['key']} is left as it is: {one['error']}" for one in result["denied"]]
    warn(denied)
    _print_json({**plan, "warnings": [*plan["warnings"], *denied], "result": result}, output)
    if not outcome.succeeded:
        raise BoatyardError(_failure_report(result))
    if outcome.done:
        click.echo(f"Made {_count(len(outcome.done), 'change')}.", err=True)


def _print_json(plan: dict[str, Any], output: str) -> None:
    if output == "json":
        click.echo(json.dumps(plan, indent=2))


def _failure_report(result: dict[str, Any]) -> str:
    failed, blocked = result["failed"], result["blocked"]
    lines = [f"{_count(len(failed), 'change')} failed, and {len(result['done'])} succeeded."]
    lines += [f"  {one['key']}: {one['error']}" for one in failed]
    if blocked:
        lines.append("Not made, as a result:")
        lines += [f"  {key}" for key in blocked[:MOST_BLOCKED_SHOWN]]
        if len(blocked) > MOST_BLOCKED_SHOWN:
            lines.append(f"  ... and {len(blocked) - MOST_BLOCKED_SHOWN} more")
    lines.append("Run the command again to go on from here.")
    return "\n".join(lines)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
