"""One spelling for IAM documents that mean the same."""

import json
import re
from typing import Any
from urllib.parse import unquote

from boatyard.tasks.values import spell

LISTS = ("Action", "NotAction", "Resource", "NotResource")
PRINCIPALS = ("Principal", "NotPrincipal")
ACCOUNT_ROOT = re.compile(r"\Aarn:[\w-]+:iam::(\d+):root\Z")


def canonical_policy(document: str | dict[str, Any]) -> dict[str, Any]:
    """The document with every list sorted. The empty text or mapping stands for no policy."""
    if isinstance(document, str):
        text = document.strip() or "{}"
        document = dict(json.loads(text if text.startswith("{") else unquote(text)))
    if not document:
        return {}
    statements = [_statement(statement) for statement in _items(document.get("Statement", ()))]
    return dict(sorted({**document, "Statement": _sorted_once(statements)}.items()))


def _statement(statement: dict[str, Any]) -> dict[str, Any]:
    result = dict(statement)
    if not result.get("Sid"):
        result.pop("Sid", None)
    for name in result.keys() & LISTS:
        result[name] = _sorted_once(_items(result[name]))
    for name in result.keys() & PRINCIPALS:
        if isinstance(result[name], dict):
            # AWS stores a bare account id as the ARN of that account's root.
            result[name] = {
                kind: _sorted_once([ACCOUNT_ROOT.sub(r"\1", str(one)) for one in _items(who)])
                for kind, who in sorted(result[name].items())
            }
    if conditions := result.pop("Condition", None):
        result["Condition"] = {
            operator: {
                name: _sorted_once([_text(one) for one in _items(values)])
                for name, values in sorted(tests.items())
            }
            for operator, tests in sorted(conditions.items())
        }
    return dict(sorted(result.items()))


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _sorted_once(items: list[Any]) -> tuple[Any, ...]:
    return tuple(item for _, item in sorted({spell(item): item for item in items}.items()))
