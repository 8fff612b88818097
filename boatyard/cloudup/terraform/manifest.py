"""What the last render wrote, so that the next removes those files and no others.

A file that is no longer needed stays, with a warning, if it was edited or is behind a link.
"""

import contextlib
import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from boatyard.cloudup.terraform.files import write_files
from boatyard.errors import CodedWarning

MANIFEST = ".boatyard-files.json"
FORMAT = 1


def replace_render(files: Mapping[str, bytes], out: Path) -> list[str]:
    """Write the files and remove those that only the last render needed. Returns warnings."""
    warnings: list[str] = []
    earlier = recorded_digests(out)
    if earlier is None:
        earlier = {}
        warnings.append(f"{out / MANIFEST} was unreadable, so no earlier file was removed.")
    copies = {}
    for path, content in _edited_files(files, out, earlier):
        copy = f"{path}.edited-{_digest(content)[:8]}"
        copies[copy] = content
        text = (
            f"{out / path} was edited by hand, and is written anew. The edits are in {out / copy}."
        )
        warnings.append(CodedWarning("edited-file-replaced", text))
    digests = {path: _digest(content) for path, content in files.items()}
    manifest = json.dumps({"format": FORMAT, "files": digests}, indent=2, sort_keys=True)
    write_files({**copies, **files, MANIFEST: f"{manifest}\n".encode()}, out)
    needed = {(out / path).resolve() for path in files}
    for path in sorted(earlier.keys() - files.keys()):
        try:
            reason = _remove(out, path, earlier[path], needed)
        except (OSError, ValueError) as error:
            reason = f"it cannot be removed ({error})"
        if reason:
            warnings.append(f"{out / path} is no longer needed. It is left, as {reason}.")
    return warnings


def recorded_digests(out: Path) -> dict[str, str] | None:
    """Return the hash of each file that the last render wrote, or None if that list is damaged."""
    try:
        return _read(out / MANIFEST)
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _edited_files(
    files: Mapping[str, bytes], out: Path, earlier: Mapping[str, str]
) -> Iterator[tuple[str, bytes]]:
    """Yield the path and content of each file whose edits this render would overwrite."""
    for path in sorted(files.keys() & earlier.keys()):
        with contextlib.suppress(OSError):
            content = (out / path).read_bytes()
            if content != files[path] and _digest(content) != earlier[path]:
                yield path, content


def _read(manifest: Path) -> dict[str, str]:
    if not manifest.exists():
        return {}
    document = json.loads(manifest.read_bytes())
    if document["format"] != FORMAT or not isinstance(document["files"], dict):
        raise ValueError("unknown format")
    return document["files"]


def _remove(out: Path, path: str, digest: str, needed: set[Path]) -> str | None:
    """Returns why the file stays, if it does."""
    root, file = out.resolve(), (out / path).resolve()
    # A file system that ignores case can give a needed file a second name.
    if not file.exists() or any(file.samefile(other) for other in needed):
        return None
    if file != root / path or not file.is_relative_to(root):
        return "it is behind a link or outside the folder"
    if not file.is_file() or _digest(file.read_bytes()) != digest:
        return "it has changed since boatyard wrote it"
    file.unlink()
    if file.parent != root:
        with contextlib.suppress(OSError):
            file.parent.rmdir()
    return None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
