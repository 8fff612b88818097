"""Writes a rendered configuration to a folder."""

import contextlib
import errno
import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

from boatyard.errors import BoatyardError


def write_files(files: Mapping[str, bytes], out: Path) -> None:
    """Write every file beside its place, and move them in only once all are whole."""
    drafts: dict[Path, Path] = {}
    target = out
    try:
        for path, content in files.items():
            target = out / path
            if target.is_file() and target.read_bytes() == content:
                continue
            # Terraform reads no file whose name starts with a dot.
            drafts[target] = target.with_name(f".boatyard-unfinished-{secrets.token_hex(8)}")
            _write_draft(drafts[target], content, target)
        for target, draft in drafts.items():
            draft.replace(target)
    except OSError as error:
        blocked = isinstance(error, FileExistsError | NotADirectoryError)
        cause = "a file stands where a folder is needed" if blocked else error.strerror
        raise BoatyardError(
            f"Cannot write {target}: {cause}. Give --out a folder that you can write to."
        ) from error
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def _write_draft(draft: Path, content: bytes, target: Path) -> None:
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("xb") as stream:
        if target.exists():
            shutil.copymode(target, draft)
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
