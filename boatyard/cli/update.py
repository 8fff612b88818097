"""`boatyard update cluster`: preview, apply, or render as Terraform."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from boatyard.cli.execute import (
    Job,
    detailed_exitcode_option,
    execute,
    lock_timeout_option,
    output_option,
    yes_option,
)
from boatyard.cli.lifecycle_options import lifecycle_options
from boatyard.cli.nouns import Nouns
from boatyard.cli.options import Selection, cluster_options
from boatyard.tasks.lifecycle import Lifecycles

if TYPE_CHECKING:
    from boatyard.spec.spec import BaseSpec


@click.group(cls=Nouns)
def update() -> None:
    """Preview or apply a cluster's spec, or render it as Terraform.

    \b
    Example:
      boatyard update cluster dev.example.com --yes
    """


@update.command()
@cluster_options
@yes_option
@lock_timeout_option
@click.option(
    "--target",
    type=click.Choice(["direct", "terraform"]),
    default="direct",
    help="Talk to the cloud (the default), or write Terraform.",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where the Terraform goes. Default: out/terraform.",
)
@lifecycle_options
@output_option
@detailed_exitcode_option
@click.option(
    "--allow-data-loss",
    multiple=True,
    metavar="KEY",
    help="Allow replacing or deleting this resource, which holds data. Repeatable.",
)
@click.option("--refresh-images", is_flag=True, help="Move to the newest image behind each name.")
def cluster(
    selection: Selection,
    lifecycles: Lifecycles,
    yes: bool,
    lock_timeout: float,
    target: str,
    out: Path | None,
    output: str,
    detailed_exitcode: bool,
    allow_data_loss: tuple[str, ...],
    refresh_images: bool,
) -> int:
    """Show what would change in the cloud. With --yes, change it.

    \b
    Examples:
      boatyard update cluster -f cluster.yaml
      boatyard update cluster -f cluster.yaml --yes
      boatyard update cluster dev.example.com --target terraform --out infra
    """
    if target == "direct" and out:
        raise click.UsageError("--out needs --target terraform.")
    if target == "terraform" and (detailed_exitcode or output != "text"):
        raise click.UsageError("-o and --detailed-exitcode are for plans, not --target terraform.")
    spec = selection.load()
    if target == "terraform":
        _write_terraform(selection, spec, lifecycles, out or Path("out/terraform"), yes=yes)
        return 0

    from boatyard.cloudup.run import Options, plan_update

    selection.check_against_store(spec)
    options = Options(
        lifecycles=lifecycles,
        allow_data_loss=allow_data_loss,
        refresh_images=refresh_images,
        store_folder=selection.store.folder(spec.name),
    )
    job = Job(
        spec=spec,
        options=options,
        make_plan=lambda: plan_update(spec, options),
        # Stored first, so that an apply that fails half way can be finished or deleted by name.
        before_apply=lambda _: selection.make_current(spec),
    )
    run = execute(job, yes=yes, output=output, lock_timeout=lock_timeout)
    return 2 if detailed_exitcode and run.plan.changes else 0


def _write_terraform(
    selection: Selection, spec: BaseSpec, lifecycles: Lifecycles, out: Path, *, yes: bool
) -> None:
    from boatyard.cloudup.compile import compile_spec
    from boatyard.cloudup.terraform import render, write_files

    files = render(spec, compile_spec(spec, lifecycles))
    if yes:
        selection.make_current(spec)
    write_files(files, out)
    click.echo(f"Wrote {out / 'kubernetes.tf'}")
