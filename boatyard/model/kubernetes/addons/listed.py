"""The entries of `spec.addons`: a user's own objects and charts, and changes to the built-ins.

A manifest is read as kubectl reads it, and nothing in it is expanded. An object or a release with
no namespace goes to `default`, and a release's namespace is made if it is missing. Values are not
checked against the chart. An object with the name of one that a chart of ours made adds its fields
to that one, and they stay when the entry is removed.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from boatyard.model.kubernetes.addons.common import Object, split_image
from boatyard.node.addon_objects import RELEASE, Name
from boatyard.node.addons import RECORD
from boatyard.spec.kinds.listed_addons import ListedAddon
from boatyard.spec.manifests import objects_in
from boatyard.spec.problems import Problem, SpecError, did_you_mean
from boatyard.spec.spec import Spec
from boatyard.spec.yaml.source import Position
from boatyard.tasks.values import plain

# The control plane keeps its own records in these.
_RESERVED = (RECORD, RECORD._replace(name="boatyard-addons-applied"))


def own_objects(spec: Spec, built_in: Sequence[Object]) -> list[Object]:
    """Return the user's own objects and releases, in the order in which the spec has them."""
    owners = dict.fromkeys([*_RESERVED, *map(_identity, built_in)], "a built-in add-on")
    found, problems = [], []
    for entry in spec.cluster.addons:
        for item in _objects_of(entry, spec):
            if (name := _identity(item)) in owners:
                advice = f"{name} belongs to {owners[name]} already; remove or rename this one"
                problems.append(Problem(entry.at(), advice))
            owners.setdefault(name, f"the add-on at {entry.at()}")
            found.append(item)
    if problems:
        raise SpecError(problems)
    return found


def check_names(spec: Spec, on: Sequence[str], every: Sequence[str]) -> None:
    """Refuse an entry with no manifest and no chart, unless it names a built-in that is on."""
    problems = []
    for entry in spec.cluster.addons:
        if entry.is_built_in and entry.name not in on:
            name = entry.name or ""
            why = (
                f"the built-in add-on {name} is off; turn it on, or remove this entry"
                if name in every
                else f"{name} has no manifest or chart, and is none of the cluster's built-in "
                f"add-ons ({', '.join(on)}){did_you_mean(name, every, 0.8)}"
            )
            problems.append(Problem(entry.at("name"), why))
    if problems:
        raise SpecError(problems)


def chart_version(entry: ListedAddon | None, from_own_field: str | None) -> str | None:
    if entry and entry.version and from_own_field:
        _refuse(entry.at("version"), f"{entry.name} has a version in its own field too; keep one")
    return (entry and entry.version) or from_own_field


def changed(entry: ListedAddon | None, objects: list[Object]) -> list[Object]:
    """Return the objects of a built-in that has no chart, with the entry's version and values."""
    if not entry:
        return objects
    by_title = {f"{one['kind']}/{one['metadata']['name']}": one for one in plain(objects)}
    if entry.version:
        _set_tag(entry, list(by_title.values()))
    for title, change in entry.values.items():
        if title not in by_title or not isinstance(change, dict):
            _refuse(
                entry.at("values"),
                f"{entry.name} has no chart, so its values are mappings of fields under "
                f"{', '.join(by_title)}; {title} is not one",
            )
        before, after = by_title[title], _without_nulls(merged(by_title[title], change))
        if _address(before) != _address(after):
            _refuse(entry.at("values"), f"the values may not rename or move {title}")
        by_title[title] = after
    return list(by_title.values())


def merged(ours: Any, theirs: Any) -> Any:
    """Lay `theirs` over `ours`. Mappings merge by key, and lists of named things by name."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return ours | {key: merged(ours.get(key), value) for key, value in theirs.items()}
    # So one more variable does not drop those for the add-on's role or for the proxy.
    if (mine := _by_name(ours)) and (others := _by_name(theirs)):
        return list(merged(mine, others).values())
    return theirs


def _by_name(value: Any) -> dict[str, Any]:
    items = value if isinstance(value, list) else []
    named = {
        one["name"]: one for one in items if isinstance(one, dict) and type(one.get("name")) is str
    }
    return named if len(named) == len(items) else {}


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _address(item: Object) -> tuple[Any, ...]:
    metadata = item["metadata"] if isinstance(item.get("metadata"), dict) else {}
    return item.get("apiVersion"), item.get("kind"), metadata.get("name"), metadata.get("namespace")


def _set_tag(entry: ListedAddon, objects: list[Object]) -> None:
    """Give the version to the add-on's main image, which is the first of its last workload."""
    workloads = (one for one in objects if one["kind"] in ("DaemonSet", "Deployment"))
    if not (pods := [one["spec"]["template"]["spec"] for one in workloads]):
        _refuse(entry.at("version"), f"{entry.name} runs no image of its own; remove version")
    main = pods[-1]["containers"][0]["image"]
    for pod in pods:
        for container in (*pod.get("initContainers", ()), *pod["containers"]):
            if container["image"] == main:
                container["image"] = f"{split_image(main.partition('@')[0])[0]}:{entry.version}"


def _objects_of(entry: ListedAddon, spec: Spec) -> Iterator[Object]:
    if entry.manifest:
        yield from plain(objects_in(entry.manifest))
    elif entry.repository:
        repository = entry.repository.rstrip("/")
        chart = {"repository": repository, "chart": entry.chart, "version": entry.version}
        if files := spec.cluster.assets.file_repository:
            # Two publishers may have charts of one name.
            folder = re.sub(r"[^-\w.]+", "_", repository.partition("://")[2], flags=re.ASCII)
            file = f"{entry.chart}-{entry.version}.tgz".replace("+", "_")  # S3 reads + as a space
            chart["url"] = f"{files}/charts/{folder}/{file}"
        metadata = {"name": entry.name, "namespace": entry.namespace or "default"}
        yield {**RELEASE, "metadata": metadata, "spec": {**chart, "values": entry.values}}


def _identity(item: Object) -> Name:
    name = Name.of(item)
    return name._replace(namespace="") if name.namespace == "default" else name


def _refuse(position: Position, message: str) -> NoReturn:
    raise SpecError([Problem(position, message)])
