"""`boatyard edit`."""

import click

from boatyard.cli.nouns import Nouns
from boatyard.cli.options import Selection, selection_options


@click.group(cls=Nouns)
def edit() -> None:
    """Change a stored spec in your editor: $VISUAL, or else $EDITOR.

    \b
    Example:
      boatyard edit cluster dev.example.com
    """


@edit.command()
@selection_options(argument=True, files=False)
def cluster(selection: Selection) -> None:
    """Edit the Cluster document.

    \b
    Example:
      boatyard edit cluster dev.example.com
    """
    from boatyard.cli.editor import edit_document

    edit_document(selection, selection.store.existing(selection.name), ("Cluster", selection.name))


@edit.command()
@click.argument("group")
@selection_options(argument=False, files=False)
def instancegroup(selection: Selection, group: str) -> None:
    """Edit one instance group. Short form: ig.

    \b
    Example:
      boatyard edit ig nodes-eu-west-1a --name dev.example.com
    """
    from boatyard.cli.editor import edit_document

    edit_document(selection, selection.store.existing(selection.name), ("InstanceGroup", group))
