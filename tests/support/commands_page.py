"""Writes the reference in docs/reference/commands.md from click's description of the commands."""

import inspect
import re
import textwrap

import click

from boatyard.cli.main import boatyard
from tests.support.generated_page import one_line, with_generated_part
from tests.support.manual import ROOT

PAGE = ROOT / "docs/reference/commands.md"
COMMON = ("--name", "--state", "--filename", "--allow-unsupported")


def commands(context=None):
    """The context of each command that can run. A second name for one is left out."""
    context = context or click.Context(boatyard, info_name="boatyard")
    command = context.command
    if not isinstance(command, click.Group) or command.invoke_without_command:
        yield context
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            child = command.get_command(context, name)
            if not child.hidden and name == child.name:
                settings = child.context_settings
                yield from commands(click.Context(child, context, name, **settings))


def page():
    contexts = list(commands())
    update = next(one for one in contexts if _name(one) == "update cluster")
    common = {row: flag for flag, row in _option_rows(update) if flag in COMMON}
    index = [
        f"| [`{_name(one)}`](#{_name(one).replace(' ', '-')}) | {_cell(_summary(one))} |"
        for one in contexts
    ]
    parts = [
        "## Every command",
        "\n".join(["| Command | Does |", "|---|---|", *index]),
        "Each takes `-h` or `--help`, and `boatyard --version` prints the version.",
        "### Common options",
        _options_table(common),
        *(part for one in contexts for part in _section(one, common)),
    ]
    return with_generated_part(PAGE, "the commands' help", parts)


def _section(context, common):
    yield f"### {_name(context)}"
    usage = " ".join([context.command_path, *context.command.collect_usage_pieces(context)])
    yield f"`{usage}`"
    yield from map(_paragraph, _paragraphs(context))
    rows = [row for _, row in _option_rows(context)]
    if own := [row for row in rows if row not in common]:
        yield _options_table(own)
    if shared := [f"`{common[row]}`" for row in rows if row in common]:
        yield f"[Common options](#common-options): {', '.join(shared)}."


def _name(context):
    return context.command_path.removeprefix("boatyard ")


def _paragraphs(context):
    return inspect.cleandoc(context.command.help).partition("\f")[0].split("\n\n")


def _summary(context):
    return re.split(r"(?<=\.)\s", _paragraphs(context)[0])[0]


def _paragraph(text):
    """click keeps the lines of a paragraph that starts with a backspace, such as an example."""
    if not text.startswith("\b"):
        return text
    kept, examples = re.subn(r"\A\x08\nExamples?:\n", "", text)
    body = textwrap.dedent(kept.removeprefix("\b\n"))
    return f"```{'sh' if examples else 'text'}\n{body}\n```"


def _option_rows(context):
    for option in context.command.params:
        if isinstance(option, click.Option) and (record := option.get_help_record(context)):
            flags, meaning = map(_cell, record)
            yield max(option.opts, key=len), f"| `{flags}` | {meaning} |"


def _options_table(rows):
    return "\n".join(["| Option | Meaning |", "|---|---|", *rows])


def _cell(text):
    return one_line(text).replace("|", r"\|")
