"""`boatyard create cluster`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from boatyard.cli.cluster_flags import cluster_flags
from boatyard.cli.options import Selection, selection_options
from boatyard.cli.spec_options import (
    check_output,
    dry_run_options,
    one_of,
    set_options,
    show,
    spec_store,
)


@click.command()
@selection_options(argument=True, files=False)
@cluster_flags
@set_options
@dry_run_options
@click.option("-y", "--yes", is_flag=True, help="Also build it, as `update cluster --yes` does.")
@click.option(
    "--target",
    type=one_of("direct", "terraform"),
    default="direct",
    help="terraform also writes Terraform, as `update cluster` does. Add --yes to make the keys.",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where the Terraform goes. Default: out/terraform.",
)
def cluster(
    selection: Selection,
    settings: Sequence[str],
    unset: Sequence[str],
    dry_run: bool,
    output: str | None,
    yes: bool,
    target: str,
    out: Path | None,
    **flags: Any,
) -> None:
    """Write a new cluster's spec. `update cluster --yes` then builds it.

    \b
    Examples:
      boatyard create cluster dev.example.com --cloud aws --zones eu-west-1a,eu-west-1b
      boatyard create cluster dev.example.com --zones eu-west-1a --topology private --bastion
      boatyard create cluster g.example.com --cloud gce --project example-project --zones us-east1-b
      boatyard create cluster orchard --cloud gke --project example-project --zones us-east1-b
    """
    from boatyard.operate.starter.flags import ClusterFlags

    name = selection.default_name
    if name is None:
        raise click.UsageError("Name the cluster, as in: create cluster dev.example.com")
    if out and target == "direct":
        raise click.UsageError("--out needs --target terraform.")
    check_output(dry_run, output)
    given = ClusterFlags(**{flag: value for flag, value in flags.items() if value is not None})
    change = spec_store(selection).create_cluster(
        name, given, set=settings, unset=unset, dry_run=dry_run
    )
    show(change, output)
    goes_on = not dry_run and (yes or target == "terraform")
    if not (dry_run or goes_on):
        click.echo(f"Preview it with: boatyard update cluster {name}", err=True)
    for note in change.notes:
        click.echo(note, err=True)
    if goes_on:
        _update(selection, target, out, yes)


def _update(selection: Selection, target: str, out: Path | None, yes: bool) -> None:
    from boatyard.api import Cluster
    from boatyard.cli.commands.update import write_terraform
    from boatyard.cli.render.plans import PlanPrinter
    from boatyard.cloudup.options import Options
    from boatyard.errors import BoatyardError

    name, unsupported = selection.name, selection.allow_unsupported
    stored = Cluster.from_store(name, state=selection.store, allow_unsupported=unsupported)
    try:
        if target == "terraform":
            write_terraform(stored, Options(), out, module=False, imports=False, yes=yes)
        else:
            PlanPrinter(stored).apply(stored.update, Options())
    except BoatyardError as error:
        advice = f"The spec is stored. Go on with `boatyard update cluster {name}`."
        raise BoatyardError(f"{error}\n{advice}") from error
