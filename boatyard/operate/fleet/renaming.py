"""Gives one cluster's spec another's identity, so that both compile to the same names.

The name, configBase, project and region are set outright. Any other text changes only if that
makes it equal to what the other spec has in the same field. So a name such as `dev` is left alone
in `/dev/null`, and renaming can remove a difference but cannot invent one.
"""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from boatyard.cloudup.compile import owner_of
from boatyard.spec.base import Model
from boatyard.spec.gke import GkeSpec
from boatyard.spec.spec import BaseSpec, Spec

Field = tuple[str, ...]
# These fields name a part of the spec or refer to one, so a text must change alike in them all.
NAMING = {"name", "subnets", "instance_group"}


def renamed(spec: BaseSpec, like: BaseSpec) -> BaseSpec:
    """Return `spec` as it would be written for the cluster `like`."""
    pairs = zip(_spellings(spec), _spellings(like), strict=True)
    swaps = {own: other for own, other in pairs if own != other}
    longest_first = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True))) or "(?!)"
    # A zone's letter may follow a region. Otherwise only a whole word counts.
    word = re.compile(rf"(?<![^\W_])({longest_first})(?=(?<=\d)[a-z](?![^\W_])|[\W_]|$)")
    ours, theirs = _lines(spec), _lines(like)

    def line_like(field: Field, line: str) -> str:
        parts = word.split(line)
        # A machine type or a disk type is the cloud's own term, even in a cluster named `standard`.
        if len(parts) == 1 or line in theirs[field] or field[-1].endswith("_type"):
            return line
        pattern = "".join(
            f"(?:{re.escape(part)}|{re.escape(swaps[part])})" if index % 2 else re.escape(part)
            for index, part in enumerate(parts)
        )
        return min(filter(re.compile(pattern).fullmatch, theirs[field] - ours[field]), default=line)

    result: BaseSpec = _map_lines(spec, (), line_like)
    identity = {one: getattr(like, one) for one in ("name", "config_base", "project", "region")}
    if isinstance(result, GkeSpec) and isinstance(like, GkeSpec):
        names = {"name": like.cluster.name, "resource_id": like.cluster.resource_id}
        identity["cluster"] = result.cluster.model_copy(update=names)
    elif isinstance(result, Spec):
        identity["cluster"] = result.cluster.model_copy(update={"config_base": like.config_base})
    return dataclasses.replace(result, **identity)


def _spellings(spec: BaseSpec) -> list[str]:
    """List the texts in which a spec can spell out its cluster's identity. A later one wins."""
    cloud_name = spec.cluster.cloud_name if isinstance(spec, GkeSpec) else spec.name
    bucket_path = spec.config_base.partition("://")[2]
    dashed = spec.name.replace(".", "-")
    return [
        owner_of(spec).id,
        bucket_path,
        spec.project,
        spec.region,
        cloud_name,
        dashed,
        spec.name,
    ]


def _lines(spec: BaseSpec) -> dict[Field, set[str]]:
    found: dict[Field, set[str]] = defaultdict(set)

    def note(field: Field, line: str) -> str:
        found[field].add(line)
        return line

    _map_lines(spec, (), note)
    return found


def _map_lines(value: Any, field: Field, change: Callable[[Field, str], str]) -> Any:
    """Change each line of each text in a spec. The items of a list count as one field."""
    if isinstance(value, str):
        field = ("name",) if field[-1] in NAMING else field
        text = "\n".join(change(field, line) for line in value.split("\n"))
        return value if text == value else text  # An enum stays one.
    if isinstance(value, list | tuple):
        items = [_map_lines(item, field, change) for item in value]
        return value if items == list(value) else items
    if isinstance(value, dict):
        keys = {key: _map_lines(key, (*field, ""), change) for key in value}
        return {new: _map_lines(value[key], (*field, new), change) for key, new in keys.items()}

    def changed(names: Iterable[str]) -> dict[str, Any]:
        return {name: _map_lines(getattr(value, name), (*field, name), change) for name in names}

    if isinstance(value, Model):
        return value.model_copy(update=changed(type(value).model_fields))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.replace(value, **changed(f.name for f in dataclasses.fields(value)))
    return value
