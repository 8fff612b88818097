"""`edit`, with a shell script for an editor."""

import os
import pty
import shlex
import sys
from contextlib import suppress

import pytest

from tests.support.scenarios import EXAMPLES

NAME = "dev.example.com"
EDIT = ("edit", "ig", "nodes", "--name", NAME)
TYPE = """echo '# Mine.' >> "$1"\n"""


@pytest.fixture
def editor(boatyard, tmp_path, monkeypatch):
    boatyard("create", "-f", EXAMPLES / "aws-public.yaml")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("VISUAL", "sh editor.sh")
    return (tmp_path / "editor.sh").write_text


def stored(boatyard):
    return boatyard("get", "ig", "nodes", "--name", NAME, "-o", "yaml").out


def assert_kept(boatyard, tmp_path, message):
    (file,) = tmp_path.glob("boatyard-edit-*")
    assert f"Your text is in {file}" in message
    assert "# Mine." in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600
    assert "# Mine." not in stored(boatyard)


def in_terminal(*arguments):
    process, terminal = pty.fork()
    if not process:
        os.execv(sys.executable, [sys.executable, "-m", "boatyard", *arguments])
    shown = b""
    with suppress(OSError), open(terminal, "r+b", buffering=0) as stream:
        while data := stream.read(4096):
            shown += data
            if b"press Ctrl-C" in data:
                stream.write(b"\x03")
    return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]), shown.decode()


def test_it_reopens_with_the_errors_on_top(boatyard, editor, tmp_path):
    editor("""
        if grep -q minSise "$1"; then
          cp "$1" second; sed -i -e 's/minSise/minSize/' -e '1i#! Mine, above the notes.' "$1"
        else sed -i 's/minSize/minSise/' "$1"; fi""")
    before = stored(boatyard)
    boatyard(*EDIT)
    lines = (tmp_path / "second").read_text().splitlines()
    number = next(n for n, line in enumerate(lines, start=1) if line.startswith("  minSise"))
    assert lines[1].startswith(f"#! line {number}:3: unknown field spec.minSise; did you mean")
    assert stored(boatyard) == f"#! Mine, above the notes.\n{before}"
    assert not list(tmp_path.glob("boatyard-edit-*"))


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (TYPE + "exit 3", "exited with code 3"),
        (TYPE + "kill -KILL $$", "ended by signal 9"),
        (f'grep -q Mine "$1" && exit\n{TYPE}sed -i s/minSize/minSise/ "$1"', "unknown field"),
    ],
)
def test_a_failed_edit_keeps_the_text(boatyard, editor, tmp_path, script, cause):
    editor(script)
    error = boatyard(*EDIT, code=1).err
    assert cause in error
    assert_kept(boatyard, tmp_path, error)


@pytest.mark.parametrize("command", ["no-such-editor", "vi 'unclosed"])
def test_an_editor_that_cannot_start_leaves_no_file(
    boatyard, editor, tmp_path, monkeypatch, command
):
    monkeypatch.setenv("VISUAL", command)
    assert f"cannot run the editor `{command}`" in boatyard(*EDIT, code=1).err
    assert not list(tmp_path.glob("boatyard-edit-*"))


def test_a_conflict_keeps_both_texts(boatyard, editor, tmp_path):
    (tmp_path / "theirs.yaml").write_text(stored(boatyard) + "# Theirs.\n")
    editor(f"{TYPE}{shlex.quote(sys.executable)} -m boatyard replace -f theirs.yaml --name {NAME}")
    error = boatyard(*EDIT, code=1).err
    assert "changed by someone else" in error
    assert_kept(boatyard, tmp_path, error)
    assert "# Theirs." in stored(boatyard)


@pytest.mark.parametrize("name", ["TERM", "HUP"])
def test_a_signal_lets_the_editor_save_first(boatyard, editor, tmp_path, name):
    editor(f"""
        file=$1; trap 'echo "# Mine." >> "$file"; exit 0' {name}
        sleep 0.2; kill -{name} $PPID; for _ in $(seq 300); do sleep 0.1; done""")
    code, shown = in_terminal(*EDIT)
    assert (code, f"Ended by SIG{name}" in shown) == (1, True)
    assert_kept(boatyard, tmp_path, shown)


def test_ctrl_c_that_ends_the_editor_keeps_the_text(boatyard, editor, tmp_path):
    editor(TYPE + "echo press Ctrl-C; exec sleep 30")
    code, shown = in_terminal(*EDIT)
    assert (code, "Interrupted." in shown) == (1, True)
    assert_kept(boatyard, tmp_path, shown)


def test_ctrl_c_that_the_editor_handles_ends_nothing(boatyard, editor):
    editor(f"trap 'on=1' INT; echo press Ctrl-C; until [ $on ]; do sleep 0.1; done\n{TYPE}")
    assert in_terminal(*EDIT)[0] == 0
    assert "# Mine." in stored(boatyard)
