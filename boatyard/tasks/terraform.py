"""What a kind says about itself in Terraform. `cloudup.terraform` turns it into text.

In a body, `None` is left out, a mapping is an object, and a string may hold references.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

VARIABLE = "var"
NOT_IN_IDENTIFIER = re.compile(r"[^A-Za-z0-9-]")


class Block(dict[str, Any]):
    """A nested block. A list of them repeats the block, and an empty list leaves it out."""


@dataclass(frozen=True)
class Expression:
    """Terraform code, written as it is. It must hold none of the user's text."""

    code: str


@dataclass(frozen=True, init=False)
class Call:
    """A call of a Terraform function, such as `jsonencode`, on values."""

    function: str
    arguments: tuple[Any, ...]

    def __init__(self, function: str, *arguments: Any) -> None:
        object.__setattr__(self, "function", function)
        object.__setattr__(self, "arguments", arguments)


@dataclass(frozen=True)
class File:
    """The path of a file that is written under `data/`, for `file` or `filebase64` to read."""

    name: str
    content: bytes


@dataclass(frozen=True)
class Resource:
    type: str
    name: str
    """As kops names the task. `address` makes it a valid identifier."""
    body: Mapping[str, Any]
    is_data: bool = False
    attributes: Mapping[str, str] = field(default_factory=dict)
    """Terraform's name for each attribute that a reference calls something else."""

    @property
    def address(self) -> str:
        return f"{'data.' if self.is_data else ''}{self.type}.{identifier(self.name)}"


def data_source(
    type: str, name: str, body: Mapping[str, Any], attributes: Mapping[str, str] | None = None
) -> Resource:
    return Resource(type, name, body, is_data=True, attributes=attributes or {})


def variable(name: str, description: str) -> Resource:
    """An input in place of a data source, for an id that the provider cannot look up."""
    return Resource(VARIABLE, name, {"description": description, "type": Expression("string")})


def identifier(name: str) -> str:
    """kops' spelling of a name in an address. What kops leaves invalid becomes `_` too."""
    name = name.replace(".", "-").replace("/", "--")
    name = NOT_IN_IDENTIFIER.sub("_", name)
    return name if name[:1].isalpha() or name[:1] == "_" else f"prefix_{name}"
