"""`boatyard toolbox template` and `boatyard toolbox dump`."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from boatyard.cli.nouns import Nouns
from boatyard.cli.options import Selection, cluster_options, selection_options, warn
from boatyard.cli.render.output import kubernetes_yaml, write_whole
from boatyard.cli.roll_options import check_reach, kubeconfig_option, refused
from boatyard.errors import BoatyardError


def _paths(_: click.Context, __: click.Parameter, given: Sequence[str]) -> list[Path]:
    if not all(each.strip(",") for each in given):
        raise click.BadParameter("it is empty. Name a file or a folder.")
    return [Path(part) for each in given for part in each.split(",") if part]


@click.group(cls=Nouns)
def toolbox() -> None:
    """Render a spec from a template, or dump a cluster's state.

    \b
    Example:
      boatyard toolbox template --template cluster.yaml.j2 --values dev.yaml
    """


@toolbox.command()
@selection_options(argument=True, files=False, validates=False)
@click.option(
    "--template",
    "templates",
    metavar="FILE",
    multiple=True,
    required=True,
    callback=_paths,
    help="A jinja2 template, or a folder of them. Repeatable.",
)
@click.option(
    "--values",
    "value_files",
    metavar="FILE",
    multiple=True,
    callback=_paths,
    help="A YAML file of values, or a folder of them. Repeatable: a later one wins.",
)
@click.option(
    "--set",
    "settings",
    metavar="KEY=VALUE,...",
    multiple=True,
    help="Overrides --values, as in a.b=1,c[0]=x,d={y,z}. A backslash escapes a comma or a dot.",
)
@click.option(
    "--set-string",
    "text_settings",
    metavar="KEY=VALUE,...",
    multiple=True,
    help="As --set, but applied last, and the value is always text.",
)
@click.option(
    "--snippets",
    metavar="FILE",
    multiple=True,
    callback=_paths,
    help="A file, or a folder of files, that templates may include. Repeatable.",
)
@click.option(
    "--out",
    "--output",
    metavar="FILE",
    help="A file that is not one of the inputs. Default: standard output.",
)
def template(
    selection: Selection,
    templates: list[Path],
    value_files: list[Path],
    settings: Sequence[str],
    text_settings: Sequence[str],
    snippets: list[Path],
    out: str | None,
) -> None:
    """Render jinja2 templates with values. An undefined name is an error.

    The cluster's name, if you give one, is the value `clusterName`. Several templates are joined
    with `---`. Values files merge key by key, but a later list replaces an earlier one.

    Beside jinja2's filters there are `quote`, `to_json`, `to_json(INDENT)` and `to_yaml`. To indent
    a snippet, write {% filter indent(6) %}{% include "policy.json" %}{% endfilter %}.

    \b
    Example:
      boatyard toolbox template --template cluster.yaml.j2 --values dev.yaml --set nodes.max=5
    """
    from boatyard.spec.template import render
    from boatyard.spec.template_values import files_in, gather

    template_files = files_in(templates, skipping=[*snippets, *value_files])
    value_files = files_in(value_files)
    inputs = [*template_files, *value_files, *files_in(snippets)]
    values = gather(value_files, settings, text_settings)
    if selection.given_name or (selection.default_name and "clusterName" not in values):
        values["clusterName"] = selection.default_name
    text = render(template_files, snippets, values, files_read=inputs)
    if out is None or out == "-":
        click.echo(text, nl=False, color=True)  # Without `color`, click would drop escapes.
    elif os.path.isfile(out) and any(each.is_file() and each.samefile(out) for each in inputs):
        raise click.UsageError(
            f"--out would overwrite {out}, which is an input. Name another file."
        )
    else:
        write_whole(Path(out), text)


@toolbox.command()
@cluster_options
@click.option(
    "-o", "--output", type=click.Choice(["yaml", "json"]), default="yaml", show_default=True
)
@click.option(
    "--dir",
    "folder",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="Write the dump to this folder, with a file for each console.",
)
@click.option(
    "--max-nodes-to-dump",
    "most_consoles",
    type=click.IntRange(0),
    default=500,
    metavar="N",
    help="Read at most this many consoles, the control plane's first. Default: 500.",
)
@click.option("--cloudonly", is_flag=True, help="Do not ask the Kubernetes API about the nodes.")
@kubeconfig_option
@refused("--private-key", "--ssh-user", advice="It reads consoles, and needs no SSH or --ssh-user.")
@refused("--k8s-resources", advice="Use `kubectl cluster-info dump`.")
@refused("--cloud-resources", advice="Leave it out: they are always listed.")
def dump(selection: Selection, output: str, folder: Path | None, **flags: Any) -> None:
    """Print a cluster's resources, instances, consoles and failures, without its secrets.

    \b
    Example:
      boatyard toolbox dump dev.example.com --dir dump
    """
    check_reach(flags)
    found = selection.cluster().maintenance.dump(**flags)
    warn(found["errors"])
    if folder:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise BoatyardError(f"cannot make {folder}: {error.strerror}.") from error
        for instance in found["instances"]:
            if "console" in instance:
                write_whole(folder / f"{instance['id']}.log", instance.pop("console"))
    text = json.dumps(found, indent=2) + "\n"
    text = text if output == "json" else kubernetes_yaml([json.loads(text)])
    if folder:
        write_whole(folder / f"dump.{output}", text)
        click.echo(f"Wrote {folder}")
    else:
        click.echo(text, nl=False)
