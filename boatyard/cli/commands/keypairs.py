"""The `keypair` commands of `create`, `get`, `promote`, `distrust` and `trust`."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import IO, TYPE_CHECKING, Any

import click

from boatyard.cli.options import (
    Command,
    Selection,
    cluster_options_without_argument,
    table_output_option,
    warn,
)
from boatyard.cli.plan_options import lock_timeout_option
from boatyard.cli.render.output import kubernetes_yaml, table
from boatyard.cli.roll_options import kubeconfig_option

if TYPE_CHECKING:
    from boatyard.operate.keypairs.calls import KeyOptions
    from boatyard.operate.keypairs.listing import KeypairInfo

NEXT = "Run `boatyard update cluster --yes`, and then `boatyard rolling-update cluster --yes`."
PEM_FILE = click.File(encoding="ascii", errors="replace")
force_option = click.option("--force", is_flag=True, help="Do it even if that causes an outage.")


def step_options(command: Command) -> Command:
    dry_run = click.option("--dry-run", is_flag=True, help="Check the step, and store nothing.")
    decorated: Command = dry_run(lock_timeout_option(command))
    return cluster_options_without_argument(click.argument("keyset")(decorated))


@click.command("keypairs")
@cluster_options_without_argument
@click.argument("keysets", metavar="[KEYSET]...", nargs=-1)
@click.option("--distrusted", is_flag=True, help="Also list those that are no longer trusted.")
@table_output_option
def get_keypairs(
    selection: Selection, keysets: Sequence[str], distrusted: bool, output: str
) -> None:
    """List the certificate authorities and the service-account keys, and when each ends.

    \b
    Example:
      boatyard get keypairs --name dev.example.com
    """
    found = selection.cluster().keypairs.get(*keysets, distrusted=distrusted)
    if output == "json":
        click.echo(json.dumps([one.to_json() for one in found], indent=2))
    elif output == "yaml":
        click.echo(kubernetes_yaml([[one.to_json() for one in found]]), nl=False)
    else:
        click.echo(table([["NAME", "ID", "STATE", "ISSUED", "EXPIRES"], *map(_row, found)]))
    warn([one.warning for one in found if one.warning])


@click.command("keypair")
@step_options
@click.option("--cert", type=PEM_FILE, metavar="FILE", help="Your own CA certificate.")
@click.option("--key", type=PEM_FILE, metavar="FILE", help="Your own RSA private key.")
@click.option("--primary", is_flag=True, help="Sign with it at once, before the cluster is built.")
@force_option
def create_keypair(
    selection: Selection,
    keyset: str,
    cert: IO[str] | None,
    key: IO[str] | None,
    primary: bool,
    **flags: Any,
) -> None:
    """Add a trusted keypair to ca, front-proxy-ca, etcd-ca, sa or all.

    kops' names, such as kubernetes-ca, work too. With --key alone, boatyard makes the certificate.
    With --cert alone, the CA is trusted, cannot be promoted, and is distrusted only by its id.

    \b
    Example:
      boatyard create keypair all --name dev.example.com
    """
    certificate, private = (file.read() if file else None for file in (cert, key))
    changed = selection.cluster().keypairs.create(
        keyset, _how(flags), certificate=certificate, key=private, primary=primary
    )
    _report("Created", changed, flags, "run `boatyard export kubeconfig` for every client")


@click.command("keypair")
@step_options
@click.argument("id", required=False)
@force_option
@kubeconfig_option
def promote_keypair(selection: Selection, keyset: str, id: str | None, **flags: Any) -> None:
    """Sign with a keypair that every instance trusts. Default: the newest.

    \b
    Example:
      boatyard promote keypair all --name dev.example.com
    """
    changed = selection.cluster().keypairs.promote(keyset, id, _how(flags))
    _report("Promoted", changed, flags, "run `boatyard export kubeconfig --admin`")


@click.command("keypair")
@step_options
@click.argument("ids", metavar="[ID]...", nargs=-1)
@force_option
@kubeconfig_option
def distrust_keypair(selection: Selection, keyset: str, ids: Sequence[str], **flags: Any) -> None:
    """Stop trusting keypairs that nothing uses. Default: those older than the primary.

    \b
    Example:
      boatyard distrust keypair all --name dev.example.com
    """
    changed = selection.cluster().keypairs.distrust(keyset, *ids, how=_how(flags))
    _report("Distrusted", changed, flags, "run `boatyard export kubeconfig` for every client")


@click.command("keypair")
@step_options
@click.argument("ids", metavar="ID...", nargs=-1)
def trust_keypair(selection: Selection, keyset: str, ids: Sequence[str], **flags: Any) -> None:
    """Trust distrusted keypairs again.

    \b
    Example:
      boatyard trust keypair ca 3f9a1c0b7d2e4a56 --name dev.example.com
    """
    changed = selection.cluster().keypairs.trust(keyset, *ids, how=_how(flags))
    _report("Trusted", changed, flags, "run `boatyard export kubeconfig` for every client")


def _how(flags: dict[str, Any]) -> KeyOptions:
    from boatyard.operate.keypairs.calls import KeyOptions

    return KeyOptions(**flags)


def _row(one: KeypairInfo) -> list[str | None]:
    state = "primary" if one.primary else "trusted" if one.has_private_key else "trusted, no key"
    state = f"distrusted {one.distrusted:%Y-%m-%d}" if one.distrusted else state
    days = (f"{time:%Y-%m-%d}" if time else None for time in (one.issued, one.expires))
    return [one.keyset, one.id, state, *days]


def _report(verb: str, changed: Sequence[KeypairInfo], flags: dict[str, Any], export: str) -> None:
    for one in changed:
        click.echo(f"{verb} {one.keyset} {one.id}{' (dry run)' if flags['dry_run'] else ''}")
    if not changed:
        click.echo("No keypair needs that. `boatyard get keypairs` lists them.", err=True)
    elif not flags["dry_run"]:
        has_ca = any(one.keyset == "ca" for one in changed)
        click.echo(f"{NEXT} After that, {export}." if has_ca else NEXT, err=True)
