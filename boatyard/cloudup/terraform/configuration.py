"""The files of a graph's Terraform configuration."""

from collections.abc import Iterable
from typing import Any

from boatyard.cloudup.platforms import PLATFORMS
from boatyard.cloudup.terraform import hcl
from boatyard.cloudup.terraform.linker import Linker
from boatyard.spec.spec import BaseSpec
from boatyard.tasks.graph import TaskGraph
from boatyard.tasks.lifecycle import Lifecycle
from boatyard.tasks.terraform import Resource, identifier
from boatyard.tasks.values import references
from boatyard.templates import template

MAIN_FILE = "kubernetes.tf"


def render(spec: BaseSpec, graph: TaskGraph) -> dict[str, bytes]:
    """Each file's content by its relative path. The main file comes last, after what it reads."""
    platform = PLATFORMS[spec.cloud]
    linker = Linker(graph)
    resources = list(linker.resources())
    outputs = {
        identifier(name): linker.link(value, f"the output {name}")
        for name, value in sorted(graph.outputs.items())
        if value is not None and not _refers_to_ignored(value, graph)
    }
    text = template(f"{MAIN_FILE}.j2").render(
        platform=platform,
        provider=hcl.block(f'provider "{platform.provider}"', platform.provider_settings(spec)),
        locals=hcl.definitions("locals", outputs),
        outputs=list(outputs),
        blocks=[*_blocks(linker.data_sources.values()), *_blocks(resources)],
    )
    return {**dict(sorted(linker.files.items())), MAIN_FILE: text.encode()}


def _refers_to_ignored(value: Any, graph: TaskGraph) -> bool:
    keys = (ref.key for ref in references(value))
    return any(key in graph and graph[key].lifecycle is Lifecycle.IGNORE for key in keys)


def _blocks(resources: Iterable[Resource]) -> Iterable[str]:
    for resource in sorted(resources, key=lambda resource: resource.address):
        keyword = "data" if resource.is_data else "resource"
        header = f'{keyword} "{resource.type}" "{identifier(resource.name)}"'
        yield hcl.block(header, resource.body)
