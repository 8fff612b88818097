"""`boatyard get permissions`: the access that a spec needs."""

import json

import click

from boatyard.cli.lifecycle_options import lifecycle_options
from boatyard.cli.options import Selection, cluster_options, warn
from boatyard.tasks.lifecycle import Lifecycles


@click.command()
@cluster_options
@lifecycle_options
@click.option("--read-only", is_flag=True, help="Only what a preview needs.")
def permissions(selection: Selection, lifecycles: Lifecycles, read_only: bool) -> None:
    """Print the IAM policy, or Google's permissions, that a spec needs.

    \b
    Example:
      boatyard get permissions -f cluster.yaml --read-only > policy.json
    """
    from boatyard.cloudup.compile import compile_spec
    from boatyard.cloudup.permissions import Needs, aws_policy, google_permissions
    from boatyard.cloudup.run import Options, home_of

    spec = selection.load()
    stored = selection.store.folder(spec.name)
    folders = (home_of(spec, Options(store_folder=stored)).url, stored.url)
    needs = Needs(spec, compile_spec(spec, lifecycles), folders, read_only)
    if spec.cloud == "aws":
        click.echo(json.dumps(aws_policy(needs), indent=2))
    else:
        click.echo("\n".join(google_permissions(needs)))
    other = "gs" if spec.cloud == "aws" else "s3"
    warn(
        [
            f"{other}://{folder} is in another cloud. Grant access to its objects there."
            for folder in needs.folders_in(other)
        ]
    )
