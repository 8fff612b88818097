"""The boot program, as one file that Python can run."""

import functools
import io
import zipfile
from collections.abc import Iterator
from importlib import resources
from importlib.resources.abc import Traversable

NODE = resources.files("boatyard") / "node"
ENTRY_POINT = "from boatyard.node.main import main\n\nmain()\n"


@functools.cache
def program() -> bytes:
    """The same bytes wherever it is made: sorted, undated and uncompressed."""
    files = {"__main__.py": ENTRY_POINT, "boatyard/__init__.py": ""}
    files.update(_sources(NODE, "boatyard/node"))
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for path, text in sorted(files.items()):
            entry = zipfile.ZipInfo(path)
            entry.create_system = 3
            writer.writestr(entry, text)
    return archive.getvalue()


@functools.cache
def stub() -> str:
    return (NODE / "stub.py").read_text("utf-8")


def _sources(folder: Traversable, path: str) -> Iterator[tuple[str, str]]:
    for child in folder.iterdir():
        if child.is_dir():
            yield from _sources(child, f"{path}/{child.name}")
        elif child.name.endswith(".py"):
            yield f"{path}/{child.name}", child.read_text("utf-8")
