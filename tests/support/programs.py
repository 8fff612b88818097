"""Finds the outside programs that some tests need."""

import os
from pathlib import Path

import pytest

TOOLS = Path(os.environ.get("BOATYARD_TOOLS") or Path(__file__).parents[2] / ".tools").absolute()


def program(name):
    """Return the program's path in $BOATYARD_TOOLS/bin or .tools/bin, or skip the test."""
    path = TOOLS / "bin" / name
    if not path.exists():
        pytest.skip(f"{name} is not in {path.parent}. Run `make tools` to install it.")
    return path
