"""Fills models from nodes, value by value, so that one bad value hides no other error."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from boatyard.spec.base import Model, Steps
from boatyard.spec.clouds import ByCloud, OnlyOn
from boatyard.spec.data import Data, read_data
from boatyard.spec.kinds.effects import Mark
from boatyard.spec.problems import Report, Unsupported
from boatyard.spec.undeclared import Undeclared
from boatyard.spec.yaml.nodes import Entry, YamlNode
from boatyard.spec.yaml.source import Position

M = TypeVar("M", bound=Model)

_NO_VALUE: Any = object()
_EXPECTED = {"int_parsing": "a whole number", "bool_parsing": "true or false"}
_FOUND: dict[type, str] = {str: "one value", list: "a list", dict: "a mapping", NoneType: "nothing"}
_LONGEST_QUOTED = 80


@dataclass(frozen=True)
class _Shape:
    """What a type looks like in YAML: a model, a list, a map or, with `scalar`, one value."""

    model: type[Model] | None = None
    item: "_Shape | None" = None
    key: "_Shape | None" = None
    scalar: Callable[[], TypeAdapter[Any]] | None = None
    """Made on first use, since a spec gives few of its models' fields."""


@dataclass(frozen=True)
class _Field:
    name: str
    shape: _Shape
    required: bool
    always_present: bool
    elsewhere: bool  # it has an effect only on another cloud


@dataclass
class _Notes:
    """Where each of a model's values is written, and which of its fields had an error."""

    positions: dict[Steps, Position]
    broken: set[str] = field(default_factory=set)


def read(
    model: type[M], node: YamlNode, kind: str, path: str, report: Report, cloud: str = "aws"
) -> M:
    """Read `node`, found at `path` in a document of `kind`. See `Model.sound` for bad values."""
    return _Reader(Undeclared(kind, report), report, cloud).model(model, node, path, node.position)


@dataclass
class _Reader:
    undeclared: Undeclared
    report: Report
    cloud: str

    def model(self, model: type[M], node: YamlNode, path: str, position: Position) -> M:
        fields = _fields(model, self.cloud)
        notes = _Notes({(): position})
        values: dict[str, Any] = {}
        if isinstance(node.value, dict):
            for key, entry in node.value.items():
                if key not in fields:
                    self.undeclared.key(model, fields.keys(), key, entry, path)
                elif entry.node.value is None:
                    continue
                elif fields[key].elsewhere and key in model.ESSENTIAL:
                    message = f"{path}.{key} is unsupported on {self.cloud}; choose another"
                    self.report.error(entry.key_position, message)
                elif fields[key].elsewhere:
                    self.undeclared.of_other_cloud(self.cloud, key, entry, path)
                else:
                    name = fields[key].name
                    value = self._value(fields[key].shape, entry, f"{path}.{key}", (name,), notes)
                    if value is not _NO_VALUE:
                        values[name] = value
        elif node.value is not None:
            self._mismatch(node, path, "a mapping of fields")
            notes.broken.update(model.model_fields)

        for key, missing in fields.items():
            if missing.name in values:
                continue
            if missing.required:
                if missing.name not in notes.broken:
                    self.report.error(position, f"{path}.{key} is required; add it")
                notes.broken.add(missing.name)
                values[missing.name] = None if missing.shape.item is None else []
            elif missing.shape.model and missing.always_present:
                absent = YamlNode(position, None)
                inner = f"{path}.{key}"
                values[missing.name] = self.model(missing.shape.model, absent, inner, position)

        # pydantic would inspect each factory's signature on every call, which is most of a load.
        made = {name: make() for name, make in _factories(model).items() if name not in values}
        instance = model.model_construct(set(values), **values, **made)
        instance._positions = notes.positions
        instance._broken = frozenset(notes.broken)
        return instance

    def _value(self, shape: _Shape, entry: Entry, path: str, steps: Steps, notes: _Notes) -> Any:
        node = entry.node
        position = node.position if isinstance(node.value, str) else entry.key_position
        errors_before = len(self.report.errors)
        value: Any
        if shape.model:
            notes.positions[steps] = position
            return self.model(shape.model, node, path, position)
        if shape.scalar:
            value = self._scalar(shape.scalar, node, path, may_be_unset=len(steps) == 1)
        elif shape.key and shape.item:
            value = self._map(shape.key, shape.item, node, path, steps, notes)
        elif shape.item:
            value = self._list(shape.item, node, path, steps, notes)
        elif isinstance(node.value, dict):  # a shape with no parts is that of `Data`
            self.undeclared.check_spelling(node, path)
            value = read_data(node, path, self.report)
        else:
            value = self._mismatch(node, path, "a mapping, such as {key: value}")
        failed = value is _NO_VALUE and len(self.report.errors) > errors_before
        if failed:
            notes.broken.add(str(steps[0]))
        if failed or value is not _NO_VALUE:
            notes.positions[steps] = position
        return value

    def _list(self, item: _Shape, node: YamlNode, path: str, steps: Steps, notes: _Notes) -> Any:
        if not isinstance(node.value, list):
            return self._mismatch(node, path, "a list, such as [a, b]")
        items: list[Any] = []
        for index, child in enumerate(node.value):
            entry = Entry(child.position, child)
            value = self._value(item, entry, f"{path}[{index}]", (*steps, len(items)), notes)
            if value is not _NO_VALUE:
                items.append(value)
        return items

    def _map(
        self, key: _Shape, item: _Shape, node: YamlNode, path: str, steps: Steps, notes: _Notes
    ) -> Any:
        if not isinstance(node.value, dict):
            return self._mismatch(node, path, "a mapping, such as {key: value}")
        assert key.scalar
        items: dict[str, Any] = {}
        for written, (position, child, _) in node.value.items():
            name = self._scalar(key.scalar, YamlNode(position, written), path, may_be_unset=False)
            if name is _NO_VALUE:
                continue
            if name in items:
                self.report.error(position, f"{path} has {name} twice, in two spellings; join them")
            entry = Entry(position, YamlNode(position, "") if child.value is None else child)
            value = self._value(item, entry, f"{path}.{written}", (*steps, name), notes)
            if value is not _NO_VALUE:
                items[name] = value
        return items

    def _scalar(
        self, scalar: Callable[[], TypeAdapter[Any]], node: YamlNode, path: str, may_be_unset: bool
    ) -> Any:
        if not isinstance(node.value, str):
            return self._mismatch(node, path, "one value (quote it, or write a block after |)")
        try:
            return scalar().validate_python(node.value)
        except ValidationError as failure:
            error = failure.errors()[0]
        if may_be_unset and not node.value:  # kops reads "" as a field left out
            return _NO_VALUE
        quotable = len(node.value) <= _LONGEST_QUOTED and "\n" not in node.value
        subject = f"{path}: {repr(node.value) if quotable else 'this value'}"
        cause = error.get("ctx", {}).get("error")
        if isinstance(cause, Unsupported):
            say = self.report.unsupported if cause.ignorable else self.report.error
            say(node.position, f"{subject} is unsupported: {cause}")
        else:
            if error["type"] in _EXPECTED:
                cause = f"expected {_EXPECTED[error['type']]}"
            cause = cause or re.sub(r"^\w+ should", "it should", error["msg"])
            self.report.error(node.position, f"{subject} is not valid: {cause}")
        return _NO_VALUE

    def _mismatch(self, node: YamlNode, path: str, expected: str) -> Any:
        found = _FOUND[type(node.value)]
        self.report.error(node.position, f"{path}: found {found}, expected {expected}")
        return _NO_VALUE


@cache
def _fields(model: type[Model], cloud: str) -> dict[str, _Field]:
    return {
        info.alias or name: _field(name, info, cloud)
        for name, info in model.model_fields.items()
        if not info.exclude
    }


@cache
def _factories(model: type[Model]) -> dict[str, Any]:
    fields = model.model_fields.items()
    return {name: info.default_factory for name, info in fields if info.default_factory}


def _field(name: str, info: FieldInfo, cloud: str) -> _Field:
    only = next((note for note in info.metadata if isinstance(note, OnlyOn)), OnlyOn(cloud))
    rules = [note for note in info.metadata if note is not only and not isinstance(note, Mark)]
    return _Field(
        name,
        _shape(Annotated[info.annotation, *rules] if rules else info.annotation, cloud),
        required=info.is_required() or (only.required and only.cloud == cloud),
        always_present=info.default is not None,
        elsewhere=only.cloud != cloud,
    )


def _shape(annotation: Any, cloud: str) -> _Shape:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated and isinstance(arguments[-1], ByCloud):
        return _shape(getattr(arguments[-1], cloud), cloud)
    if origin in (Union, UnionType):
        (present,) = (argument for argument in arguments if argument is not NoneType)
        return _shape(present, cloud)
    if annotation == Data:
        return _Shape()
    if origin is list:
        return _Shape(item=_shape(arguments[0], cloud))
    if origin is dict:
        return _Shape(key=_shape(arguments[0], cloud), item=_shape(arguments[1], cloud))
    if origin is None and issubclass(annotation, Model):
        return _Shape(model=annotation)
    return _Shape(scalar=cache(lambda: TypeAdapter(annotation)))
