"""`boatyard diff`: what going from one spec to another would do, with no cloud involved."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from boatyard.cli.allow_change import allow_change_option
from boatyard.cli.fail_on import fail_on_option
from boatyard.cli.lifecycle_options import lifecycle_options
from boatyard.cli.options import Selection, selection_options
from boatyard.cli.plan_options import detailed_exitcode_option, full_option, output_option
from boatyard.cli.render.plans import PlanPrinter
from boatyard.errors import BoatyardError
from boatyard.tasks.lifecycle import Lifecycles

if TYPE_CHECKING:
    from boatyard.api import Cluster


@click.command()
@click.argument("old", type=click.Path(allow_dash=True, readable=False))
@click.argument("new", type=click.Path(allow_dash=True, readable=False))
@selection_options(argument=False, files=False)
@click.option(
    "--ignore-names",
    is_flag=True,
    help="Compare two different clusters, such as staging and production. Their names, "
    "configBase, project and region, and all that derives from those, are no difference.",
)
@lifecycle_options
@allow_change_option
@output_option
@full_option
@detailed_exitcode_option
@fail_on_option
def diff(
    old: str,
    new: str,
    selection: Selection,
    lifecycles: Lifecycles,
    allow_change: tuple[str, ...],
    output: str,
    full: bool,
    detailed_exitcode: bool,
    fail_on: Sequence[str] = (),
    ignore_names: bool = False,
) -> int:
    """Show what NEW would change in a cluster that is just as OLD says. It calls no cloud.

    Each is a file, a folder or - (standard input). An empty OLD stands for no cluster yet.

    \b
    Examples:
      boatyard diff old.yaml new.yaml
      git show main:cluster.yaml | boatyard diff - cluster.yaml -o markdown
      boatyard diff staging.yaml production.yaml --ignore-names
    """
    from boatyard.cloudup.difference import offline_json
    from boatyard.cloudup.options import Options

    if old == new == "-":
        raise click.UsageError("Only one of OLD and NEW can be standard input.")
    if ignore_names:
        if selection.given_name or lifecycles != Lifecycles() or allow_change or fail_on or full:
            raise click.UsageError(
                "--ignore-names compares two whole clusters and makes no plan. Leave out --name, "
                "--phase, --lifecycle-overrides, --allow-change, --fail-on and --full."
            )
        return _compare(old, new, selection, output, detailed_exitcode)
    options = Options(lifecycles=lifecycles, allow_change=allow_change, fail_on=fail_on)
    with _side("NEW", new):
        after = replace(selection, filenames=[new]).cluster()
    with _side("OLD", old):
        before = _load_old(replace(selection, filenames=[old]), after.name)
    plan = after.diff(before, options)
    PlanPrinter(after, output, full).preview(plan, options, offline_json(plan))
    return 2 if detailed_exitcode and plan.changes else 0


def _compare(old: str, new: str, selection: Selection, output: str, detailed: bool) -> int:
    from boatyard.cli.render.comparison import print_comparison

    with _side("OLD", old):
        first = replace(selection, filenames=[old]).cluster()
    with _side("NEW", new):
        second = replace(selection, filenames=[new]).cluster()
    comparison = first.compare(second)
    print_comparison(comparison.to_json(), output)
    return 2 if detailed and comparison.has_differences else 0


@contextlib.contextmanager
def _side(side: str, path: str) -> Iterator[None]:
    try:
        yield
    except BoatyardError as error:
        where = "standard input" if path == "-" else path
        raise BoatyardError(f"in {side} ({where}):\n{error}") from error


def _load_old(selection: Selection, name: str) -> Cluster | None:
    """Load the old spec without printing its warnings, since the new one repeats what applies."""
    from boatyard.api import Cluster
    from boatyard.operate.loading import load
    from boatyard.state.store import documents_of

    documents = [each for source in selection.files for each in documents_of(source)]
    clusters = {each.name for each in documents if each.is_cluster}
    if not documents or (selection.given_name and clusters and name not in clusters):
        return None
    chosen, unsupported = name if name in clusters else None, selection.allow_unsupported
    return Cluster(load(selection.files, selection.store, chosen, allow_unsupported=unsupported))
