"""A cluster infrastructure compiler. docs/reference/python-api.md describes its public API."""

import importlib
from typing import TYPE_CHECKING, Any

from boatyard import moved

if TYPE_CHECKING:
    from boatyard.public import *  # noqa: F403

moved.install()


def __getattr__(name: str) -> Any:
    """Load the API when it is first used, so that `import boatyard` and `--help` stay quick."""
    if name == "__all__" or name[0].isupper():
        return getattr(importlib.import_module("boatyard.public"), name)
    raise AttributeError(f"module 'boatyard' has no attribute {name!r}")
