"""`boatyard update cluster`: preview, apply, or render as Terraform."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from boatyard.cli.allow_change import allow_change_option
from boatyard.cli.fail_on import fail_on_option
from boatyard.cli.lifecycle_options import lifecycle_options
from boatyard.cli.nouns import Nouns
from boatyard.cli.options import Selection, cluster_options, warn
from boatyard.cli.plan_options import (
    detailed_exitcode_option,
    full_option,
    lock_timeout_option,
    output_option,
    yes_option,
)
from boatyard.cli.render.plans import PlanPrinter
from boatyard.tasks.lifecycle import Lifecycles
from boatyard.wording import listed

if TYPE_CHECKING:
    from boatyard.api import Cluster
    from boatyard.cloudup.options import Options
    from boatyard.cloudup.plan import Plan


@click.group(cls=Nouns)
def update() -> None:
    """Preview or apply a cluster's spec, or render it as Terraform.

    \b
    Example:
      boatyard update cluster dev.example.com --yes
    """


@update.command()
@cluster_options
@click.option(
    "--all",
    "every",
    is_flag=True,
    help="Preview every cluster in the files and their subfolders, or else in the state store, "
    "with one line for each. Exit with 1 if any fails or is refused.",
)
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
@click.option("--module", is_flag=True, help="Write the Terraform with no provider block.")
@click.option(
    "--import",
    "imports",
    is_flag=True,
    help="Also write import blocks, to move a cluster that boatyard built to Terraform.",
)
@lifecycle_options
@output_option
@full_option
@detailed_exitcode_option
@fail_on_option
@allow_change_option
@click.option(
    "--allow-data-loss",
    multiple=True,
    metavar="KEY",
    help="Allow replacing or deleting this resource, which holds data or is a GKE node pool, or "
    "making a lost key anew. Repeatable.",
)
@click.option(
    "--allow-group-deletion",
    is_flag=True,
    help="Allow deleting over a third of the instance groups, or the last node group.",
)
@click.option(
    "--adopt",
    multiple=True,
    metavar="KEY",
    help="Change this resource, which takes no mark and which boatyard has no record of making, "
    "and treat it as the cluster's from now on. Repeatable.",
)
@click.option(
    "--take-from-terraform",
    is_flag=True,
    help="Manage the cluster directly again, after it was handed over to Terraform.",
)
@click.option("--refresh-images", is_flag=True, help="Move to the newest image behind each name.")
@click.option(
    "--save-plan",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="Also write the plan to a file, for --plan.",
)
@click.option(
    "--plan",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Check that a saved plan still holds. With --yes, apply it if it does.",
)
def cluster(
    selection: Selection,
    lifecycles: Lifecycles,
    every: bool,
    yes: bool,
    target: str,
    out: Path | None,
    module: bool,
    imports: bool,
    output: str,
    full: bool,
    detailed_exitcode: bool,
    adopt: tuple[str, ...],
    take_from_terraform: bool,
    save_plan: Path | None,
    plan: Path | None,
    fail_on: Sequence[str],
    **flags: Any,
) -> int:
    """Show what would change in the cloud. With --yes, change it.

    \b
    Examples:
      boatyard update cluster -f cluster.yaml
      boatyard update cluster -f cluster.yaml --yes
      boatyard update cluster -f cluster.yaml --save-plan dev.plan
      boatyard update cluster --plan dev.plan --yes
      boatyard update cluster --all -f clusters/
      boatyard update cluster dev.example.com --target terraform --out infra
    """
    for_one_cluster = {
        "--yes": yes,
        "--save-plan": save_plan,
        "--plan": plan,
        "--target terraform": target == "terraform",
        "--full": full,
        "the cluster's name": selection.given_name is not None,
    }
    if every and (refused := [flag for flag, given in for_one_cluster.items() if given]):
        raise click.UsageError(
            f"--all only previews, with one line for each cluster. Leave out {listed(refused)}, "
            "or leave out --all to work on one cluster."
        )
    for flag, given in {"--out": out, "--module": module, "--import": imports}.items():
        if given and target == "direct":
            raise click.UsageError(f"{flag} needs --target terraform.")
    if target == "terraform" and (detailed_exitcode or output != "text"):
        raise click.UsageError("-o and --detailed-exitcode are for plans, not --target terraform.")
    if target == "terraform" and (save_plan or plan):
        raise click.UsageError("--save-plan and --plan are not for --target terraform.")
    if target == "terraform" and (adopt or take_from_terraform):
        raise click.UsageError("--adopt and --take-from-terraform are not for --target terraform.")
    if target == "terraform" and fail_on:
        raise click.UsageError("--fail-on is for plans, not --target terraform.")
    if save_plan and (yes or plan):
        raise click.UsageError("--save-plan saves a new preview. Leave out --yes and --plan.")

    from boatyard.cloudup.options import Options

    options = Options(
        lifecycles=lifecycles,
        fail_on=fail_on,
        adopt=adopt,
        take_from_terraform=take_from_terraform,
        **flags,
    )
    if every:
        return _preview_all(selection, options, output, detailed_exitcode)
    if target == "terraform":
        write_terraform(selection.cluster(), options, out, module, imports, yes)
        return 0
    if plan:
        made = _with_saved_plan(selection, options, plan, yes, output, full)
    else:
        printer = PlanPrinter(loaded := selection.cluster(), output, full)
        if yes:
            made = printer.apply(loaded.update, options)
        else:
            printer.preview(made := loaded.plan(options), options)
        if save_plan:
            loaded.save_plan(made, save_plan)
            command = f"boatyard update cluster --plan {save_plan} --yes"
            click.echo(f"Saved. Apply it with: {command}", err=True)
    return 2 if detailed_exitcode and made.has_changes else 0


def _preview_all(selection: Selection, options: Options, output: str, detailed: bool) -> int:
    from boatyard.cli.render.fleet import print_fleet
    from boatyard.operate.fleet.preview import Fleet

    load = (
        partial(Fleet.from_files, *selection.filenames) if selection.filenames else Fleet.from_store
    )
    plans = load(state=selection.store, allow_unsupported=selection.allow_unsupported).plan(options)
    print_fleet(plans.to_json(), output)
    return 1 if not plans.ok else 2 if detailed and plans.has_changes else 0


def _with_saved_plan(
    selection: Selection, given: Options, path: Path, yes: bool, output: str, full: bool
) -> Plan:
    from boatyard.cli.saved_plans import flags_for, selection_for
    from boatyard.cloudup.saved_plan import Flags, SavedPlan, StalePlanError

    saved = SavedPlan.read(path)
    flags = flags_for(saved, Flags.of(given, selection.allow_unsupported))
    options = replace(flags.options(), fail_on=given.fail_on, lock_timeout=given.lock_timeout)
    loaded = selection_for(saved, selection, flags).cluster()
    printer = PlanPrinter(loaded, output, full, first_line=f"{path} still holds.")
    try:
        if yes:
            return printer.apply(partial(loaded.apply, saved), options)
        printer.preview(plan := loaded.check(saved, options), options)
    except StalePlanError as error:
        if not yes:
            # A comment is read apart from standard error, so it has to say this itself.
            said = {"guards": [f"{path} no longer holds."]} if output == "markdown" else {}
            printer.show({**saved.plan, **said})
        raise StalePlanError(error.changed, str(path)) from None
    return plan


def write_terraform(
    loaded: Cluster, options: Options, out: Path | None, module: bool, imports: bool, yes: bool
) -> None:
    with PlanPrinter(loaded, shows_no_changes=False).following(options) as arguments:
        written = loaded.write_terraform(
            out or "out/terraform", *arguments, module=module, imports=imports, hand_over=yes
        )
    warn(written.warnings)
    for path in written.paths:
        click.echo(f"Wrote {path}")
    for note in written.notes:
        click.echo(note, err=True)
