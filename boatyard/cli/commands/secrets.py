"""`boatyard create secret`, `get secrets` and `delete secret`."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from boatyard.cli.commands import ssh_keys
from boatyard.cli.help_layout import Context
from boatyard.cli.nouns import Nouns
from boatyard.cli.options import Selection, selection_options, warn
from boatyard.cli.plan_options import lock_timeout_option, yes_option
from boatyard.cli.render.output import kubernetes_yaml, print_notice, table
from boatyard.errors import BoatyardError

if TYPE_CHECKING:
    from boatyard.operate.secrets.secrets import SecretChange

SUBJECTS = {
    "ciliumpassword": ("Store Cilium's IPsec key.", "ipsec.yaml"),
    "dockerconfig": ("Store the logins with which kubelets pull images.", "config.json"),
    "encryptionconfig": ("Store the API servers' EncryptionConfiguration.", "encryption.yaml"),
}
DONE = {"create": "Created", "replace": "Replaced", "delete": "Deleted"}


@click.group("secret", cls=Nouns)
def create() -> None:
    """Store a secret that instances read. A running cluster follows it, with no roll.

    \b
    Example:
      boatyard create secret dockerconfig -f config.json --name dev.example.com
    """


def _add_creation(name: str, summary: str, example: str) -> None:
    command = f"boatyard create secret {name} -f {example} --name dev.example.com"

    @create.command(name, help=f"{summary}\n\n\b\nExample:\n  {command}")
    @selection_options(argument=True, files=False)
    @click.option(
        "-f",
        "--filename",
        "path",
        metavar="FILE",
        required=True,
        help="The secret's file, or - for standard input.",
    )
    @click.option("--force", is_flag=True, help="Replace the secret if it exists.")
    @click.option(
        "--allow-data-loss",
        is_flag=True,
        hidden=name != "encryptionconfig",
        help="Allow dropping a key that stored objects may still need.",
    )
    @click.option("--dry-run", is_flag=True, help="Check the file, and store nothing.")
    @lock_timeout_option
    def store(
        selection: Selection,
        path: str,
        force: bool,
        allow_data_loss: bool,
        dry_run: bool,
        lock_timeout: float,
    ) -> None:
        from boatyard.cloudup.options import Options
        from boatyard.operate.secrets.secrets import MOST_BYTES

        try:
            with click.open_file(os.path.expanduser(path), "rb") as file:
                content = file.read(MOST_BYTES + 1)
        except OSError as error:
            # Not named, in case the secret was given in place of its file.
            raise BoatyardError(f"cannot read the file of -f: {error.strerror}.") from None
        # Lenient, since a Cluster may be stored ahead of its groups.
        change = selection.cluster(lenient=True).secrets.create(
            name,
            content,
            force=force,
            allow_data_loss=allow_data_loss,
            dry_run=dry_run,
            source="standard input" if path == "-" else path,
            options=Options(lock_timeout=lock_timeout),
            progress=print_notice,
        )
        _show(change, is_done=not dry_run)


for _name, _subject in SUBJECTS.items():
    _add_creation(_name, *_subject)
create.add_command(ssh_keys.create_named)
for _command in create.commands.values():
    _command.context_class = Context


@click.command("secrets")
@click.argument("names", metavar="[SECRET]...", nargs=-1)
@selection_options(argument=False)
@click.option("--type", "sort", hidden=True)
@click.option(
    "-o",
    "--output",
    type=click.Choice(["table", "yaml", "json", "plaintext"]),
    default="table",
    show_default=True,
    help="Only plaintext prints a secret's content.",
)
def get(names: Sequence[str], selection: Selection, sort: str | None, output: str) -> None:
    """List the stored secrets, or print one.

    \b
    Example:
      boatyard get secrets --name dev.example.com
    """
    if sort and sort.lower() != "secret":
        raise click.UsageError("Use `boatyard get sshpublickeys` or `boatyard get keypairs`.")
    if output == "plaintext" and not names:
        raise click.UsageError("Name the secret to print.")
    secrets = selection.cluster(lenient=True).secrets
    if output == "plaintext":
        click.echo("\n".join(secrets.read(name).removesuffix("\n") for name in names))
        return
    found = secrets.list(*names)
    items = [asdict(one) | {"roles": list(one.roles)} for one in found]
    if output == "json":
        click.echo(json.dumps(items, indent=2))
    elif output == "yaml":
        click.echo(kubernetes_yaml([items]), nl=False)
    elif found:
        click.echo(table([["NAME", "READ BY"], *([s.name, ",".join(s.roles)] for s in found)]))
    else:
        click.echo("No secret is stored. `boatyard create secret` stores one.", err=True)


@click.command("secret")
@click.argument("names", metavar="SECRET...", nargs=-1, required=True)
@selection_options(argument=False)
@click.option(
    "--allow-data-loss",
    is_flag=True,
    help="Allow deleting keys that etcd or its snapshots may still need.",
)
@yes_option
@lock_timeout_option
def delete(
    names: Sequence[str],
    selection: Selection,
    allow_data_loss: bool,
    yes: bool,
    lock_timeout: float,
) -> None:
    """Show what deleting a secret does. With --yes, delete it.

    Its earlier versions go too, except those of a built cluster's encryptionconfig, which old
    snapshots need.

    \b
    Example:
      boatyard delete secret dockerconfig --name dev.example.com --yes
    """
    from boatyard.cloudup.options import Options

    # kops before 1.22 took a type and then a name.
    if names[0].lower() == "sshpublickey":
        if len(names) != 2:
            raise click.UsageError("Use `boatyard delete sshpublickey`, with --key for one key.")
        ssh_keys.remove(selection, names[1])
        return
    if names[0].lower() == "secret" and names[1:]:
        names = names[1:]
    secrets, options = selection.cluster().secrets, Options(lock_timeout=lock_timeout)
    # All are checked before any goes.
    previews = [
        secrets.delete(name, allow_data_loss=allow_data_loss, dry_run=True)
        for name in dict.fromkeys(names)
    ]
    for change in previews:
        if yes:
            secrets.delete(
                change.name, allow_data_loss=allow_data_loss, options=options, progress=print_notice
            )
        _show(change, is_done=yes)
    if not yes:
        click.echo("This was a preview. Add --yes to delete.", err=True)


def _show(change: SecretChange, *, is_done: bool) -> None:
    warn(change.warnings)
    verb = DONE.get(change.action) if is_done else f"Will {change.action}"
    click.echo(f"{'Unchanged' if change.action == 'none' else verb} secret {change.name}")
    for note in change.notes:
        click.echo(note, err=True)
