"""Every command's help, kops' spellings, and output in a pipe or a narrow terminal."""

import os
import pty
import re
import shlex
import subprocess
import sys
from contextlib import suppress

import click
import pytest

from boatyard.cli.main import VERBS, run
from boatyard.cli.main import boatyard as root
from tests.support.scenarios import EXAMPLES

PROGRAM = [sys.executable, "-m", "boatyard"]
SPEC = EXAMPLES / "aws-public.yaml"


def commands(command, words):
    yield words
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), [*words, name])


def examples(text):
    """The arguments of each boatyard command under the heading."""
    _, block = re.split(r"Examples?:\n", text)
    lines = block.partition("\n\n")[0].replace("\\\n", " ")
    return [shlex.split(line) for line in re.findall(r"\bboatyard +([^\n|<>)]*)", lines)]


def parse(arguments):
    """The command that the arguments name. It is not run."""
    context = root.make_context("boatyard", list(arguments))
    while isinstance(context.command, click.Group):
        if not (rest := [*context._protected_args, *context.args]):
            break
        name, command, rest = context.command.resolve_command(context, rest)
        context = command.make_context(name, rest, parent=context)
    return context.command


@pytest.mark.parametrize("verb", ["", *VERBS])
def test_every_help_has_a_valid_example_and_fits(verb, monkeypatch, capsys):
    for words in commands(root.get_command(click.Context(root), verb), verb.split()):
        check_help(words, monkeypatch, capsys)


def check_help(words, monkeypatch, capsys):
    found = []
    for columns in (40, 80):
        monkeypatch.setenv("COLUMNS", str(columns))
        assert run([*words, "--help"]) == 0
        text = capsys.readouterr().out
        # One word that is wider than the terminal must stay whole, to be copied.
        wide = [line for line in text.splitlines() if len(line) > columns]
        assert [line for line in wide if len(line.removesuffix("\\").split()) > 1] == []
        found.append(examples(text))
    assert found[0] == found[1] != []
    for example in found[0]:
        parse(example)
    assert any(each[:1] == words[:1] for each in found[0]) or not words


def test_a_bad_example_would_be_noticed():
    with pytest.raises(click.UsageError):
        parse(["update", "cluster", "--nope"])


@pytest.mark.parametrize(
    ("spelling", "usual"),
    [
        ("get ig", "get instancegroups"),
        ("get cluster", "get clusters"),
        ("create instancegroups a", "create instancegroup a"),
        ("edit ig a", "edit instancegroup a"),
        ("delete ig a", "delete instancegroup a"),
        ("export kubecfg", "export kubeconfig"),
        ("--state s --name=a get -o yaml all", "get all"),
        ("--name a create -f x", "create -f x"),
    ],
)
def test_kops_spellings(spelling, usual):
    assert parse(spelling.split()) is parse(usual.split())


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("updat cluster", "Did you mean 'update'?"),
        ("rollingupdate cluster", "Did you mean 'rolling-update'?"),
        ("get --name a igs", "Did you mean 'ig'?"),
        ("help get clustr", "Did you mean 'cluster'?"),
        ("edit dev.example.com", "Choose from: cluster, instancegroup."),
    ],
)
def test_a_misspelt_command_gets_advice(boatyard, line, advice):
    assert advice in boatyard(*line.split(), code=1).err


def test_help_and_version_are_verbs_too(boatyard):
    assert boatyard("help", "get", "ig").out == boatyard("get", "ig", "--help").out
    assert boatyard("help").out == boatyard("--help").out == boatyard(code=1).err
    assert boatyard("version").out == boatyard("--version").out


def test_a_table_becomes_records_only_in_a_narrow_terminal(boatyard, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setenv("NO_COLOR", "1")
    assert boatyard("get", "ig", "-f", SPEC).out.split()[:2] == ["NAME", "ROLE"]
    terminal, side = pty.openpty()
    subprocess.run([*PROGRAM, "get", "ig", "-f", SPEC], stdout=side, check=True)
    os.close(side)
    shown = b""
    with suppress(OSError), open(terminal, "rb", buffering=0) as stream:
        while data := stream.read(4096):
            shown += data
    assert b"NAME         nodes\r\nROLE         Node\r\n" in shown
    assert max(map(len, shown.splitlines())) <= 40
    assert b"\x1b" not in shown


@pytest.mark.parametrize("arguments", [["--help"], ["get", "all", "-f", SPEC, "-o", "json"]])
def test_a_closed_pipe_gives_no_message(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*PROGRAM, *arguments], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.stderr == b""
