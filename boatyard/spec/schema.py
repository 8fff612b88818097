"""A JSON Schema of one document, derived from the models.

It follows the reader, and errs towards accepting: what only boatyard can judge is left to it.

The schema is draft-07. It accepts the other cloud's fields, and names the cloud in the description.
A field or value of kops' that boatyard lacks is marked as deprecated, and is not checked further.
"""

from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from boatyard.spec.all_kinds import ALL_KINDS
from boatyard.spec.base import Model
from boatyard.spec.clouds import ByCloud, OnlyOn
from boatyard.spec.documents import BOOKKEEPING, Kind, Metadata
from boatyard.spec.kinds import scheduler
from boatyard.spec.kinds.effects import Mark
from boatyard.spec.kops_fields import fields_under
from boatyard.spec.other_fields import rule_for, rule_for_other_cloud
from boatyard.spec.schema_values import Schema, deprecated, scalar_schema, unsupported

CLOUDS = {"aws": "AWS", "gce": "Google Cloud"}


def document_schema() -> Schema:
    kinds = {name: _document(name, kind) for name, kind in ALL_KINDS.items()}
    kinds[scheduler.KIND] = _scheduler()
    lists = {"type": "string", "pattern": "List$"}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "boatyard",
        "description": "One document of a cluster's spec.",
        "type": ["object", "array", "null"],
        "items": {"$ref": "#"},
        "properties": {"kind": {"anyOf": [{"enum": [*kinds, "List"]}, lists]}},
        "allOf": [
            {"if": {"minProperties": 1}, "then": {"required": ["kind"]}},
            *(_for_kinds({"const": name}, {"$ref": f"#/definitions/{name}"}) for name in kinds),
            _for_kinds(lists, {"properties": {"items": {"$ref": "#"}}}),
        ],
        "definitions": kinds,
    }


def _for_kinds(kinds: Schema, schema: Schema) -> Schema:
    test = {"type": "object", "required": ["kind"], "properties": {"kind": kinds}}
    return {"if": test, "then": schema}


def _document(name: str, kind: Kind) -> Schema:
    metadata = _model(Metadata, f"{name}.metadata")
    metadata["properties"] |= {key: {"doNotSuggest": True} for key in sorted(BOOKKEEPING)}
    if "namespace" not in kind.model.model_fields:
        metadata["properties"]["namespace"] = {"doNotSuggest": True}
    spec = _model(kind.model, f"{name}.spec")
    required = ["apiVersion"]
    if kind.needs_name:
        metadata["required"] = ["name"]
        required.append("metadata")
    if "required" in spec:
        required.append("spec")
    properties = {
        "apiVersion": {"enum": list(kind.api_versions)},
        "kind": {},
        "metadata": metadata,
        "spec": spec,
        "status": {"doNotSuggest": True},
    }
    return _mapping(properties, required)


def _scheduler() -> Schema:
    version = scheduler.API_VERSION
    properties: dict[str, Schema] = {key: {} for key in ("kind", "metadata", *scheduler.FIELDS)}
    properties["apiVersion"] = {"enum": [version, f"{version}beta2", f"{version}beta3"]}
    return _mapping(properties, ["apiVersion"])


def _model(model: type[Model], path: str) -> Schema:
    fields = {f.alias or name: f for name, f in model.model_fields.items() if not f.exclude}
    properties = {key: _field(info, f"{path}.{key}") for key, info in fields.items()}
    for key in sorted(model.IGNORED):
        properties.setdefault(key, {"description": "Has no effect.", "doNotSuggest": True})
    for key in sorted({*model.UNSUPPORTED, *fields_under(path)}):
        if key not in properties:
            properties[key] = _not_acted_on(model, path, key)
    return _mapping(properties, [key for key, info in fields.items() if info.is_required()])


def _not_acted_on(model: type[Model], path: str, key: str) -> Schema:
    rule = rule_for(_under_spec(f"{path}.{key}")) if fields_under(path) else None
    if rule and not rule.refuses:
        return deprecated(f"Has no effect: {rule.reason}.")
    if reason := rule.reason if rule else model.REASONS.get(key):
        return deprecated(f"Unsupported: {reason}.")
    return unsupported(f"the field {key}")


def _under_spec(path: str) -> str:
    return path.partition(".spec.")[2]


def _mapping(properties: dict[str, Schema], required: list[str]) -> Schema:
    schema = {"type": ["object", "null"], "properties": properties, "additionalProperties": False}
    return schema | {"required": required} if required else schema


def _field(info: FieldInfo, path: str) -> Schema:
    schema = _type(info.annotation, info.metadata, path)
    sentences = [info.description, schema.get("description")]
    for only in (note for note in info.metadata if isinstance(note, OnlyOn)):
        rule = rule_for_other_cloud(_under_spec(path))
        sentences.append(f"Only on {CLOUDS[only.cloud]}{f': {rule.reason}' if rule else ''}.")
    # An empty or a zero default stands for one that depends on other fields.
    if info.default is True or (isinstance(info.default, str) and info.default):
        sentences.append(f"Default: {'true' if info.default is True else info.default}.")
    description = " ".join(filter(None, sentences))
    return schema | {"description": description} if description else schema


def _type(annotation: Any, notes: list[Any], path: str) -> Schema:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is Any:
        return {}
    if origin is Annotated:
        return _type(arguments[0], [*arguments[1:], *notes], path)
    if by_cloud := next((note for note in notes if isinstance(note, ByCloud)), None):
        return _either({cloud: _type(getattr(by_cloud, cloud), [], path) for cloud in CLOUDS})
    if origin in (Union, UnionType):
        (present,) = (argument for argument in arguments if argument is not NoneType)
        return _type(present, notes, path)
    # With a validator of its own, a list or a mapping is read from one text.
    is_text = any(hasattr(note, "func") for note in notes)
    if origin is list and not is_text:
        return {"type": ["array", "null"], "items": _type(arguments[0], [], path)}
    if origin is dict and not is_text:
        item = _type(arguments[1], [], f"{path}.*")
        return {"type": ["object", "null"], "additionalProperties": item}
    if origin is None and issubclass(annotation, Model):
        return _model(annotation, path)
    return scalar_schema(
        annotation, [note for note in notes if not isinstance(note, OnlyOn | Mark)]
    )


def _either(by_cloud: dict[str, Schema]) -> Schema:
    """Return a schema that accepts either cloud's value, since a group does not name its cloud."""
    first, *others = schemas = list(by_cloud.values())
    if all(first == other for other in others):
        return first
    sentences = [
        f"{CLOUDS[cloud]}: {each['description']}"
        for cloud, each in by_cloud.items()
        if "description" in each
    ]
    return {"anyOf": schemas} | ({"description": " ".join(sentences)} if sentences else {})
