"""`boatyard completion`."""

import click


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands in your shell.

    It completes verbs, options, files, and the clusters and instance groups of a state store that
    is a folder. Load it from ~/.bashrc, ~/.zshrc or ~/.config/fish/config.fish.

    bash must be 4.4 or later. In zsh, load it after compinit. In fish, write `--name NAME`, since
    nothing completes after `--name=`.

    \b
    Examples:
      source <(boatyard completion bash)
      source <(boatyard completion zsh)
      boatyard completion fish | source
    """
    from click.shell_completion import get_completion_class

    from boatyard.cli.completer import VARIABLE

    script = get_completion_class(shell)
    assert script
    root = click.get_current_context().find_root().command
    click.echo(script(root, {}, "boatyard", VARIABLE).source())
