"""`boatyard export kubeconfig`: let kubectl reach a cluster."""

from pathlib import Path

import click

from boatyard.cli.durations import Duration
from boatyard.cli.nouns import Nouns
from boatyard.cli.options import Selection, cluster_options, warn
from boatyard.errors import BoatyardError


class BareAdmin(click.Command):
    """As in kops, `--admin` takes a value only after `=`, so the cluster's name may follow it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, ["--admin=18h" if arg == "--admin" else arg for arg in args])


@click.command(cls=BareAdmin)
@cluster_options
@click.option(
    "--admin",
    type=Duration(),
    metavar="[=18h]",
    help="Add an administrator's certificate that lasts this long. It cannot be revoked.",
)
@click.option(
    "--kubeconfig",
    "path",
    metavar="FILE",
    help="The file to merge into. Default: the first of $KUBECONFIG, then ~/.kube/config.",
)
def kubeconfig(selection: Selection, admin: float | None, path: str | None) -> None:
    """Add a cluster to your kubeconfig, and make it the current context. Short form: kubecfg.

    Without --admin, the context keeps the user that it has. With it, you are boatyard-admin in the
    group system:masters.

    \b
    Example:
      boatyard export kubeconfig dev.example.com --admin
    """
    from boatyard.cloudup.options import Options
    from boatyard.cloudup.run import home_of
    from boatyard.operate import kubeconfig as configs
    from boatyard.operate import kubeconfig_file
    from boatyard.spec.spec import Spec

    if admin is not None and admin < 1:
        raise click.BadParameter("give a second or more, such as 18h.", param_hint="--admin")
    spec = selection.load()
    if not isinstance(spec, Spec):
        project, location = spec.place
        raise BoatyardError(
            f"{spec.name} is a GKE cluster, whose keys are Google's. "
            f"Run `gcloud container clusters get-credentials {spec.name} "
            f"--location {location} --project {project}`."
        )
    new = configs.kubeconfig(spec, home_of(spec, Options()), admin)
    file = Path(path) if path else kubeconfig_file.default_path()
    merged = kubeconfig_file.merge_into(file, new)
    click.echo(f"The current context of {file} is now {spec.name}.")
    if not kubeconfig_file.has_credentials(merged):
        warn([f"{file} has no credentials for it. Add --admin, or set a user of your own."])


@click.group(cls=Nouns)
def export() -> None:
    """Add a cluster to your kubeconfig.

    \b
    Example:
      boatyard export kubeconfig dev.example.com --admin
    """


export.add_command(kubeconfig)
