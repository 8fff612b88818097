"""Every kind of a platform. A kind is registered by being in its platform's folder."""

import functools
import importlib
import pkgutil

from boatyard.tasks.task import Task


@functools.cache
def kinds_of(platform: str) -> tuple[type[Task], ...]:
    package = importlib.import_module(f"boatyard.tasks.{platform}")
    kinds = []
    for listed in pkgutil.iter_modules(package.__path__):
        # That module holds what the kinds have in common, and no kind.
        if listed.name == "base":
            continue
        module = importlib.import_module(f"{package.__name__}.{listed.name}")
        for value in vars(module).values():
            is_task = isinstance(value, type) and issubclass(value, Task)
            if is_task and value.__module__ == module.__name__:
                kinds.append(value)
    return tuple(sorted(kinds, key=lambda kind: kind.kind()))
