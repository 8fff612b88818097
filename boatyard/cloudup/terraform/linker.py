"""Decides what stands for each task in Terraform, and turns references into that.

A task whose lifecycle writes is a resource. Any other appears only where something refers to it:
as a literal if the spec gives the value, or else as a data source. With neither, that is an error.
"""

import dataclasses
import functools
import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

import networkx as nx

from boatyard.cloudup.terraform.hcl import Template, expression
from boatyard.errors import BoatyardError
from boatyard.tasks.graph import TaskGraph
from boatyard.tasks.rules import SECRET
from boatyard.tasks.task import Task, fields_of
from boatyard.tasks.terraform import VARIABLE, Block, Call, Expression, File, Resource
from boatyard.tasks.values import OPEN, REFERENCE, Ref

LONGEST_FILE_NAME = 200


class Linker:
    """Turns references into expressions, and gathers the data sources and files that they need."""

    def __init__(self, graph: TaskGraph) -> None:
        self.graph = graph
        self.files: dict[str, bytes] = {}
        self.data_sources: dict[str, Resource] = {}
        self._data_source_of: dict[str, Resource] = {}
        self.resource_of = {
            node.task.key: resource
            for node in graph
            if node.lifecycle.writes and (resource := _without_secrets(node.task).terraform())
        }

    def resources(self) -> Iterator[Resource]:
        for key, resource in self.resource_of.items():
            body = self.link(resource.body, key)
            if self.graph[key].task.holds_data:
                body["lifecycle"] = Block(body.get("lifecycle") or {}, prevent_destroy=True)
            body["depends_on"] = [Expression(address) for address in self._awaited_by(key)]
            yield dataclasses.replace(resource, body=body)

    def link(self, value: Any, user: str) -> Any:
        """Return the value as `hcl` takes it. `user` names what holds it, for messages."""
        match value:
            case str() if OPEN not in value:
                return value
            case str():
                parts = tuple(self._parts(value, user))
                return parts[0] if len(parts) == 1 else Template(parts)
            case Expression(code):
                return Expression(REFERENCE.sub(lambda m: expression(self.link(m[0], user)), code))
            case Call(function, arguments):
                return Call(function, *self.link(arguments, user))
            case File():
                return Template((Expression("path.module"), f"/{self._add_file(value, user)}"))
            case list() | tuple():
                return [self.link(item, user) for item in value]
            case Mapping():
                linked = {name: self.link(item, user) for name, item in value.items()}
                return Block(linked) if isinstance(value, Block) else linked
        return value

    def _parts(self, text: str, user: str) -> Iterator[str | Expression]:
        start = 0
        for match in REFERENCE.finditer(text):
            yield from filter(None, [text[start : match.start()]])
            yield from self._stand_in(Ref(match[1], match[2]), user)
            start = match.end()
        yield from filter(None, [text[start:]])

    def _stand_in(self, ref: Ref, user: str) -> Iterator[str | Expression]:
        if ref.key not in self.graph:
            raise BoatyardError(f"{user} -> {ref.key}: no builder made that task.")
        resource = self.resource_of.get(ref.key)
        if resource is None:
            literal = _without_secrets(self.graph[ref.key].task).known().get(ref.attribute)
            if literal is not None:
                yield from self._parts(literal, ref.key)
                return
            resource = self._data_source_of.get(ref.key) or self._add_data_source(ref, user)
        if resource.type == VARIABLE:
            yield Expression(resource.address)
            return
        attribute = resource.attributes.get(ref.attribute, ref.attribute)
        yield Expression(f"{resource.address}.{attribute}")

    def _add_data_source(self, ref: Ref, user: str) -> Resource:
        node = self.graph[ref.key]
        source = _without_secrets(node.task).terraform_data()
        if source is None:
            raise BoatyardError(
                f"{user} needs the {ref.attribute} of {ref.key}, whose lifecycle is "
                f"{node.lifecycle}, and Terraform cannot look that up. Give {node.task.kind()} "
                "the lifecycle Sync, or ignore what needs it, with --lifecycle-overrides."
            )
        source = dataclasses.replace(source, body=self.link(source.body, ref.key))
        if self.data_sources.setdefault(source.address, source).body != source.body:
            other = next(k for k, s in self._data_source_of.items() if s.address == source.address)
            raise BoatyardError(
                f"two different look-ups would both have the Terraform address {source.address}. "
                "Rename one of them.\n"
                f"  {other}, from {self.graph[other].source}\n"
                f"  {ref.key}, from {node.source}"
            )
        self._data_source_of[ref.key] = source
        return source

    def _add_file(self, file: File, user: str) -> str:
        name = re.sub(r"^\.|[^A-Za-z0-9._-]", "_", file.name)[:LONGEST_FILE_NAME]
        if name != file.name:
            name += "-" + hashlib.sha256(file.name.encode()).hexdigest()[:8]
        path = f"data/{name}"
        if self.files.setdefault(path, file.content) != file.content:
            raise BoatyardError(f"{user} and another task would both write {path}. Rename one.")
        return path

    def _awaited_by(self, key: str) -> list[str]:
        """Return the addresses for a task's `after`, looking through tasks that render nothing."""
        awaited = set(self.graph[key].task.after)
        for unrendered in [one for one in awaited if one in self._needs_of_unrendered]:
            awaited |= nx.descendants(self._needs_of_unrendered, unrendered)
        return sorted({self.resource_of[one].address for one in awaited if one in self.resource_of})

    @functools.cached_property
    def _needs_of_unrendered(self) -> "nx.DiGraph[str]":
        edges = self.graph.dag.edges
        return nx.DiGraph((user, need) for need, user in edges if user not in self.resource_of)


def _without_secrets(task: Task) -> Task:
    """Return the task with its `SECRET` fields emptied, so that its kind cannot render them."""
    secrets: dict[str, Any] = {own.name: None for own in fields_of(type(task)) if own.has(SECRET)}
    return dataclasses.replace(task, **secrets) if secrets else task
