"""Publishing objects under `CONFIGBASE/boatyard/`, for instances to read.

An object that has left the spec is pruned only when the rest of the run has succeeded, since an old
template names it until then. A run whose overrides hold back a kind of the cluster phase prunes no
objects. Nothing of kops' beside this folder is touched.
"""

import functools
import importlib
import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from boatyard.model.builder import Build
from boatyard.spec.spec import Spec
from boatyard.spec.yaml.source import Position
from boatyard.tasks import values
from boatyard.tasks.bucket.objects import ManagedFile
from boatyard.tasks.task import T


def on_cloud(spec: Spec, kind: type[T]) -> type[T]:
    """Return the spec's cloud's class for a kind of bucket object, importing no other's."""
    module = importlib.import_module(f"boatyard.tasks.{spec.cloud}.objects")
    own: type[T] = getattr(module, kind.kind())
    return own


def home(spec: Spec) -> str:
    return f"{spec.config_base}/boatyard"


def location(spec: Spec) -> tuple[str, str]:
    """Return the bucket and the prefix under which the paths of `node.layout` lie."""
    bucket, _, prefix = f"{home(spec)}/".partition("://")[2].partition("/")
    return bucket, prefix


def publish_file(b: Build, path: str, data: bytes, at: Position) -> str:
    """Add a task that stores a file named by its content, and return the task's key."""
    return b.add(_file(on_cloud(b.spec, ManagedFile).of_bytes, home(b.spec), path, data), at).key


@functools.lru_cache(maxsize=16)
def _file(
    make: Callable[[str, str, bytes], ManagedFile], home: str, path: str, data: bytes
) -> ManagedFile:
    """Every group publishes the boot program, which is large, so its task is made only once."""
    return make(home, path, data)


def publish_json(b: Build, path: str, value: Any, at: Position, after: Sequence[str] = ()) -> str:
    """Add a task that stores `value`, which may hold references, as JSON. Return its key."""
    task = on_cloud(b.spec, ManagedFile)(
        home=home(b.spec), path=path, text=_json(value), after=tuple(after)
    )
    return b.add(task, at).key


def _json(value: Any) -> str:
    """Return ASCII JSON, since Terraform would normalise other text. References stay as is."""
    text = json.dumps(values.plain(value), indent=2, sort_keys=True, ensure_ascii=False)

    def spell(match: re.Match[str]) -> str:
        is_reference = match[1] is not None
        return str(json.loads(f'"{match[0]}"')) if is_reference else json.dumps(match[0])[1:-1]

    return re.sub(f"{values.REFERENCE.pattern}|[^\\x00-\\x7f]", spell, text) + "\n"
