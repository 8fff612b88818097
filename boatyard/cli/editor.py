"""Opens a stored document in the user's editor until it is valid or the user gives up.

If the user gives up, the editor fails, a signal arrives or someone else changed the document, the
text stays in a temporary file that only the user can read. Lines that start with `#!` hold the
errors, and are never stored.
"""

import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from boatyard.cli.editor_process import ending_as_error, run_editor
from boatyard.cli.options import Selection, warn
from boatyard.cli.render.output import write_whole
from boatyard.errors import BoatyardError
from boatyard.operate.stored_specs import check_edit, stored_text, with_edit
from boatyard.spec.yaml.source import Source, decode
from boatyard.state.documents import Document
from boatyard.state.store import Snapshot, documents_of

Identity = tuple[str, str]

NOTE = "#! "
ADVICE = "Nothing is stored yet. Correct the errors, or leave the text as it is to give up."


def edit_document(
    selection: Selection, before: Snapshot, identity: Identity, *, new_text: str | None = None
) -> None:
    """Edit the stored document, or one that is not stored yet and starts as `new_text`."""
    label = "/".join(identity)
    whole = not _is_yaml(before)
    original = before.source.text if whole else new_text or stored_text(before, identity)

    def check(source: Source, snapshot: Snapshot) -> tuple[list[Document], list[str]]:
        documents = documents_of(source) if whole else with_edit(snapshot, identity, source)
        store, unsupported = selection.store, selection.allow_unsupported
        return documents, check_edit(store, snapshot, documents, source.name, unsupported)

    def store(source: Source) -> None:
        # An editor stays open for minutes, and others may change other documents meanwhile.
        now = selection.store.existing(before.name)
        if now != before and (whole or _texts(now, identity) != _texts(before, identity)):
            raise BoatyardError(f"{label} was changed by someone else. Edit it again.")
        documents, warnings = check(source, now)
        warn(warnings)
        selection.store.write(now, documents)
        click.echo(f"{'Replaced' if new_text is None else 'Created'} {label}")

    descriptor, name = tempfile.mkstemp(prefix="boatyard-edit-", suffix=".yaml")
    os.close(descriptor)
    file = Path(name)
    write_whole(file, original)
    try:
        with ending_as_error():
            source = _edit_until_valid(file, lambda source: check(source, before))
            if source is None or (source.text == original and new_text is None):
                click.echo("Nothing was changed.", err=True)
            else:
                store(source)
    except (BoatyardError, OSError, KeyboardInterrupt) as error:
        cause = f"{str(error) or 'Interrupted.'}\nNothing was stored."
        if not file.is_file() or file.read_bytes() == original.encode():
            file.unlink(missing_ok=True)
            raise BoatyardError(cause) from error
        raise BoatyardError(f"{cause} Your text is in {file}") from error
    file.unlink()


def _edit_until_valid(file: Path, check: Callable[[Source], object]) -> Source | None:
    """The valid text, or None if the user emptied the file."""
    refused = None
    notes: list[str] = []
    while True:
        run_editor(file)
        lines = decode(str(file), file.read_bytes()).text.splitlines(keepends=True)
        text = "".join(line for line in lines if not _is_note(line, notes))
        if not text.strip():
            return None
        errors = _errors(check, Source(str(file), text))
        if not errors:
            return Source(str(file), text)
        # The notes push the text down, and their line numbers must allow for that.
        errors = _errors(check, Source(str(file), "\n" * (len(errors) + 1) + text))
        new = [f"{NOTE}{line}".replace(f"{file}:", "line ").rstrip() for line in [ADVICE, *errors]]
        notes += new
        write_whole(file, "\n".join([*new, text]))
        if text == refused:
            raise BoatyardError("\n".join(errors))
        refused = text


def _is_note(line: str, notes: list[str]) -> bool:
    """A search and replace that mends an error changes its note too."""
    return line.rstrip() in notes or bool(re.match(rf"{NOTE}line \d+:", line))


def _errors(check: Callable[[Source], object], source: Source) -> list[str]:
    try:
        check(source)
    except BoatyardError as error:
        return str(error).splitlines()
    return []


def _is_yaml(snapshot: Snapshot) -> bool:
    return not _errors(documents_of, snapshot.source)


def _texts(snapshot: Snapshot, identity: Identity) -> list[str]:
    return [each.text for each in snapshot.documents if each.identity == identity]
