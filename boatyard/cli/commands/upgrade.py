"""`boatyard upgrade cluster`: propose or store the next versions."""

import click

from boatyard.cli.nouns import Nouns
from boatyard.cli.options import Selection, cluster_options
from boatyard.cli.plan_options import yes_option
from boatyard.cli.roll_options import refused
from boatyard.wording import printable


@click.group(cls=Nouns)
def upgrade() -> None:
    """Propose or store a cluster's next versions.

    \b
    Example:
      boatyard upgrade cluster dev.example.com --yes
    """


@upgrade.command()
@cluster_options
@yes_option
@click.option(
    "--kubernetes-version",
    metavar="VERSION",
    help="Move to this version. Default: the next minor one, up to the one that new specs get.",
)
@refused("--channel", advice="Its versions come with it. To choose one, give --kubernetes-version.")
def cluster(selection: Selection, yes: bool, kubernetes_version: str | None) -> None:
    """Propose the next Kubernetes, Cilium and image. With --yes, write them to the stored spec.

    Cilium moves to its newest patch, and then one minor version at a time. A group moves to the
    image of new specs if it names none, or Canonical's Ubuntu of that release or an older one.

    \b
    Examples:
      boatyard upgrade cluster dev.example.com
      boatyard upgrade cluster dev.example.com --kubernetes-version 1.34.3 --yes
    """
    maintenance = selection.cluster().maintenance
    result = (maintenance.upgrade if yes else maintenance.plan_upgrade)(kubernetes_version)
    for edit in result.edits:
        click.echo(printable(f"~ {edit.document} {edit.path}: {edit.before} -> {edit.after}"))
    if not result.edits:
        click.echo(f"No upgrade for {result.cluster}.")
    for note in result.notes:
        click.echo(printable(note))
    if result.edits:
        advice = "This was a preview. Add --yes to store these versions."
        if yes:
            advice = f"Stored. Apply it with: boatyard reconcile cluster {result.cluster} --yes"
        elif selection.filenames:
            advice = "Make these edits in your files, then run `boatyard reconcile cluster`."
        click.echo(advice, err=True)
