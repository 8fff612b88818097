"""`boatyard validate cluster`: whether every instance has become a healthy node."""

import json
from typing import Any

import click

from boatyard.cli.durations import Duration
from boatyard.cli.nouns import Nouns
from boatyard.cli.options import Selection, cluster_options
from boatyard.cli.render.output import kubernetes_yaml, print_notice, table
from boatyard.cli.roll_options import kubeconfig_option
from boatyard.wording import printable

text_or_json_option = click.option(
    "-o", "--output", type=click.Choice(["text", "json"]), default="text", show_default=True
)


@click.group(cls=Nouns)
def validate() -> None:
    """Check a running cluster's groups, nodes and system pods.

    \b
    Example:
      boatyard validate cluster dev.example.com --wait 10m
    """


@validate.command()
@cluster_options
@click.option("--wait", type=Duration(), default="0s", help="Keep checking for this long.")
@click.option(
    "--count",
    type=click.IntRange(0),
    default=1,
    metavar="N",
    help="How many checks in a row must pass. Default: 1.",
)
@click.option(
    "--interval",
    type=Duration(),
    help="The time between checks. Default: 10s after a pass, and a growing pause after a failure.",
)
@click.option(
    "--max-unready-nodes",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Pass with up to this many workers that are not ready.",
)
@kubeconfig_option
@click.option(
    "-o",
    "--output",
    type=click.Choice(["text", "table", "json", "yaml"]),
    default="text",
    show_default=True,
    help="table is kops' name for text.",
)
def cluster(
    selection: Selection, wait: float, kubeconfig: str | None, output: str, **flags: Any
) -> int:
    """Say what is missing from a running cluster. Exit with 1 if anything is.

    Every group must have its instances, each with a ready Node. Every control-plane node must run
    the API server, the controller manager and the scheduler. Every pod of a system-critical
    priority must be ready or finished.

    \b
    Example:
      boatyard validate cluster dev.example.com --wait 10m
    """
    from boatyard.operate.boots import boot_lines

    result = selection.cluster().validate(wait, kubeconfig, print_notice, **flags)
    if output == "json":
        click.echo(json.dumps(result.to_json(), indent=2))
    elif output == "yaml":
        click.echo(kubernetes_yaml([json.loads(json.dumps(result.to_json()))]), nl=False)
    else:
        rows = ([str(value) for value in each.values()] for each in result.groups)
        click.echo(table([["GROUP", "ROLE", "SIZE", "INSTANCES", "READY"], *rows]))
        click.echo(f"\n{result.cluster} is {'ready.' if result.valid else 'not ready:'}")
        for failure in result.failures:
            click.echo(f"  {printable(failure.message)}")
        # Last, so that it stays on the screen after any number of failures.
        if result.boots:
            click.echo("\nFrom the instances' consoles:")
            click.echo("\n".join(f"  {line}" for line in boot_lines(result.boots)))
    return 0 if result.valid else 1
