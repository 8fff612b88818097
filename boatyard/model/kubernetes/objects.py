"""Publishing objects under `CONFIGBASE/boatyard/`, for instances to read."""

import json
import re
from collections.abc import Sequence
from typing import Any

from boatyard.model.builder import Build
from boatyard.spec.source import Position
from boatyard.spec.spec import Spec
from boatyard.tasks import values
from boatyard.tasks.aws import objects as aws
from boatyard.tasks.gce import objects as gce
from boatyard.tasks.objects import ManagedFile

FILE_KINDS: dict[str, type[ManagedFile]] = {"aws": aws.ManagedFile, "gce": gce.ManagedFile}


def home(spec: Spec) -> str:
    return f"{spec.config_base}/boatyard"


def publish_file(b: Build, path: str, data: bytes, at: Position) -> str:
    """For a file that is named by its content. Returns the task's key."""
    return b.add(FILE_KINDS[b.spec.cloud].of_bytes(home(b.spec), path, data), at).key


def publish_json(b: Build, path: str, value: Any, at: Position, after: Sequence[str] = ()) -> str:
    """The value may hold references. Returns the task's key."""
    task = FILE_KINDS[b.spec.cloud](
        home=home(b.spec), path=path, text=_json(value), after=tuple(after)
    )
    return b.add(task, at).key


def _json(value: Any) -> str:
    """In ASCII, since Terraform would normalise other text. References stay as they are."""
    text = json.dumps(values.plain(value), indent=2, sort_keys=True, ensure_ascii=False)

    def spell(match: re.Match[str]) -> str:
        is_reference = match[1] is not None
        return str(json.loads(f'"{match[0]}"')) if is_reference else json.dumps(match[0])[1:-1]

    return re.sub(f"{values.REFERENCE.pattern}|[^\\x00-\\x7f]", spell, text) + "\n"
