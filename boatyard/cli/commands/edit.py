"""`boatyard edit`."""

from collections.abc import Sequence

import click

from boatyard.cli.nouns import Nouns
from boatyard.cli.options import Selection, selection_options
from boatyard.cli.spec_options import set_options, show, spec_store


@click.group(cls=Nouns)
def edit() -> None:
    """Change a stored spec with --set and --unset, or in your editor: $VISUAL, or else $EDITOR.

    If the text is not valid, the editor opens again with the errors on top. An editor with a window
    of its own must wait until you close the file, as `code --wait` does. To store nothing, leave
    the text unchanged or empty the file.

    \b
    Example:
      boatyard edit cluster dev.example.com
    """


@edit.command()
@selection_options(argument=True, files=False)
@set_options
def cluster(selection: Selection, settings: Sequence[str], unset: Sequence[str]) -> None:
    """Edit the Cluster or ContainerCluster document.

    \b
    Examples:
      boatyard edit cluster dev.example.com
      boatyard edit cluster dev.example.com --set spec.kubernetesVersion=1.34.4
    """
    _edit(selection, None, settings, unset)


@edit.command()
@click.argument("group")
@selection_options(argument=False, files=False)
@set_options
def instancegroup(
    selection: Selection, group: str, settings: Sequence[str], unset: Sequence[str]
) -> None:
    """Edit one instance group. Short form: ig.

    \b
    Examples:
      boatyard edit ig nodes-eu-west-1a --name dev.example.com
      boatyard edit ig nodes-eu-west-1a --name dev.example.com --set spec.maxSize=5
    """
    _edit(selection, group, settings, unset)


def _edit(
    selection: Selection, group: str | None, settings: Sequence[str], unset: Sequence[str]
) -> None:
    if settings or unset:
        show(spec_store(selection).edit(selection.name, group, set=settings, unset=unset))
        return

    from boatyard.cli.editor import edit_document
    from boatyard.operate.stored_specs import identity_of

    before = selection.store.existing(selection.name)
    edit_document(selection, before, identity_of(before, group))
