"""What boatyard imports, it declares: a dependency's own dependencies can change at any release."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[2]


def names(requirements):
    return {re.sub(r"[_.]", "-", re.match(r"[-\w.]+", each)[0].lower()) for each in requirements}


def imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_import_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    always = names(project["dependencies"])
    by_folder = {
        "node": set(),
        "sandbox": always | names(project["optional-dependencies"]["sandbox"]),
    }
    providers = packages_distributions()
    undeclared = {
        f"{file.relative_to(ROOT)}: {module}"
        for file in ROOT.glob("boatyard/**/*.py")
        for module in set(imported(file)) - {"boatyard", *sys.stdlib_module_names}
        if not names(providers.get(module, ()))
        & by_folder.get(file.relative_to(ROOT).parts[1], always)
    }
    assert not undeclared
