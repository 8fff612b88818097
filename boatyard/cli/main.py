"""The `boatyard` command: finds the verb, and turns errors into messages and exit codes."""

import errno
import gc
import importlib
import io
import os
import sys
from typing import TYPE_CHECKING

import click

from boatyard.cli.help_layout import Context
from boatyard.cli.nouns import Nouns
from boatyard.errors import BoatyardError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# A verb's module is imported only when it runs, and its summary stands here, so that
# `--help` and shell completion load nothing but click.
VERBS = {
    "completion": "Print the script that completes commands in your shell.",
    "controller": "Keep a fleet in line with custom resources on Kubernetes.",
    "create": "Write a new cluster or instance group to the state store.",
    "delete": "Preview or delete a cluster or an instance group.",
    "diff": "Compare two specs as tasks, offline.",
    "distrust": "Stop trusting a keypair.",
    "edit": "Change a stored spec in your editor, or with --set.",
    "explain": "Say where a task comes from, what it needs and what needs it.",
    "export": "Add a cluster to your kubeconfig.",
    "get": "Show what the state store holds.",
    "graph": "Print the compiled task graph.",
    "help": "Show a command's help.",
    "import": "Copy a cluster's spec out of kops' state store.",
    "promote": "Make a keypair the one that signs.",
    "reconcile": "Apply a spec, then roll the control plane and the nodes.",
    "replace": "Replace stored documents with those in a file.",
    "restore": "Preview or restore a snapshot of etcd.",
    "rolling-update": "Preview or replace a cluster's out-of-date instances.",
    "rotate": "Replace a cluster's keys, with no outage.",
    "sandbox": "Try boatyard against local clouds.",
    "schema": "Print a JSON Schema of the spec, for editors.",
    "toolbox": "Render a spec from a template, or dump a cluster's state.",
    "trust": "Trust a distrusted keypair again.",
    "unlock": "Free a cluster's lock that a dead run left behind.",
    "update": "Preview or apply a cluster's spec, or render it as Terraform.",
    "upgrade": "Propose or store a cluster's next versions.",
    "validate": "Check a running cluster's groups, nodes and system pods.",
    "version": "Print boatyard's version.",
    "watch": "Keep clusters in line with their specs until stopped.",
}


class Verbs(Nouns):
    context_class = Context

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in VERBS:
            return None
        name = "import_" if cmd_name == "import" else cmd_name.replace("-", "_")
        command: click.Command = getattr(
            importlib.import_module(f"boatyard.cli.commands.{name}"), name
        )
        for each in (command, *getattr(command, "commands", {}).values()):
            each.context_class = Context
            if ctx.resilient_parsing:
                from boatyard.cli.completer import teach

                teach(each, creates=cmd_name == "create")
        return command

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        verbs = (verb for verb in sorted(VERBS) if verb.startswith(incomplete))
        flags = click.Command.shell_complete(self, ctx, incomplete)
        return [*(CompletionItem(verb, help=VERBS[verb]) for verb in verbs), *flags]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(sorted(VERBS.items()))


@click.group(cls=Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="boatyard")
def boatyard() -> None:
    """Compile a cluster spec, then preview it, apply it or render it as Terraform.

    \b
    Example:
      boatyard update cluster -f cluster.yaml
    """


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit code."""
    if os.environ.get("_BOATYARD_COMPLETE"):
        from boatyard.cli.completer import answer

        return answer(boatyard)
    # click would exit with 2 on a usage error, and 2 means "there are changes".
    try:
        code = boatyard.main(arguments, prog_name="boatyard", standalone_mode=False)
    except click.ClickException as error:
        error.show()
    except BoatyardError as error:
        click.echo(f"Error: {error}", err=True)
    except click.Abort:
        click.echo("Interrupted.", err=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC):
            raise
        if error.errno == errno.ENOSPC:
            click.echo(
                f"Error: cannot write {error.filename or 'the output'}: disk full.", err=True
            )
        # Python flushes standard output once more on exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    else:
        return code if isinstance(code, int) else 0
    return 1


def main() -> None:
    # Imports and the SDKs' models make many objects and no garbage, so collecting as often as
    # usual would take a quarter of a preview's CPU time. Each pass of a loop does leave garbage.
    gc.set_threshold(100_000 if {"watch", "controller"} & set(sys.argv) else 1_000_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Specs are UTF-8, and what is printed of one may be read back as a spec.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    code = run(sys.argv[1:])
    gc.freeze()  # Or the interpreter would collect it all, just before the system takes it back.
    sys.exit(code)
