"""Values as HCL text, laid out as `terraform fmt` would.

The user's text stays text: `${`, `%{`, quotes, backslashes and control characters are escaped.
Terraform itself normalises every string to Unicode's NFC.
"""

import itertools
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from boatyard.tasks.terraform import Block, Call, Expression

INDENT = "  "
WIDEST_INLINE_LIST = 64
ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
BARE_KEY = re.compile(r"(?!(?:for|if|in|null|true|false)\Z)[A-Za-z_][A-Za-z0-9_]*")

# What may be invisible, or turn the direction of the text, is spelt out for the reviewer.
UNSAFE_IN_TEXT = re.compile(
    r'[\\"\x00-\x1f\x7f-\xa0\xad\u061c\u2000-\u200f\u2028-\u202f\u205f-\u206f\ufeff]'
)
# `terraform fmt` aligns by graphemes, and below U+0300 each character is one.
MAY_COMBINE = re.compile(r"[^\x00-\u02ff]")


@dataclass(frozen=True)
class Template:
    """Text with expressions in it."""

    parts: tuple[str | Expression, ...]


def block(header: str, body: Mapping[str, Any]) -> str:
    """Short arguments first, then each long one and each nested block as a paragraph."""
    arguments, nested = [], []
    for name, value in body.items():
        items = value if isinstance(value, list | tuple) else [value]
        if all(isinstance(item, Block) for item in items):
            nested += [block(name, item) for item in items]
        elif value is not None:
            arguments.append((name, expression(value)))
    short = _assignments(pair for pair in arguments if "\n" not in pair[1])
    long = [f"{name} = {text}" for name, text in arguments if "\n" in text]
    return _enclosed(f"{header} {{", "\n\n".join(filter(None, [short, *long, *nested])), "}")


def definitions(header: str, values: Mapping[str, Any]) -> str:
    """A block such as `locals`, in which every name is kept, even that of an empty list."""
    pairs = ((name, expression(value)) for name, value in values.items())
    return _enclosed(f"{header} {{", _assignments(pairs), "}")


def expression(value: Any) -> str:
    match value:
        case Expression(code):
            return code
        case str():
            return f'"{_escaped(value)}"'
        case Template(parts):
            return _quoted(parts)
        case None | bool() | int() | float():
            return json.dumps(value)
        case Mapping():
            return _object(value)
        case list() | tuple():
            items = [expression(item) for item in value]
            line = ", ".join(items)
            fits = "\n" not in line and (len(items) < 2 or len(line) <= WIDEST_INLINE_LIST)
            return f"[{line}]" if fits else _one_a_line("[", items, "]")
        case Call(function, arguments):
            items = [expression(item) for item in arguments]
            if any("\n" in item for item in items[:-1]):
                return _one_a_line(f"{function}(", items, ")")
            return f"{function}({', '.join(items)})"
    raise TypeError(f"HCL has no spelling for a {type(value).__name__}")


def _object(entries: Mapping[str, Any]) -> str:
    names = sorted(name for name, value in entries.items() if value is not None)
    bare = all(BARE_KEY.fullmatch(name) for name in names)
    pairs = (
        (name if bare else MAY_COMBINE.sub(_escape, _quoted([name])), expression(entries[name]))
        for name in names
    )
    return _enclosed("{", _assignments(pairs), "}")


def _assignments(pairs: Iterable[tuple[str, str]]) -> str:
    """`=` lines up in each run of values that take one line."""
    lines = []
    for is_long, group in itertools.groupby(pairs, key=lambda pair: "\n" in pair[1]):
        run = list(group)
        width = 0 if is_long else max(len(name) for name, _ in run)
        lines += [f"{name.ljust(width)} = {text}" for name, text in run]
    return "\n".join(lines)


def _one_a_line(opening: str, items: list[str], closing: str) -> str:
    return _enclosed(opening, "\n".join(f"{item}," for item in items), closing)


def _enclosed(opening: str, inside: str, closing: str) -> str:
    if not inside:
        return opening + closing
    return "\n".join([opening, *(line and INDENT + line for line in inside.split("\n")), closing])


def _quoted(parts: Iterable[str | Expression]) -> str:
    text = ""
    # Neighbouring texts are joined first, or `$` and `{` could meet after they were escaped.
    for is_text, run in itertools.groupby(parts, key=lambda part: isinstance(part, str)):
        pieces = [part if isinstance(part, str) else f"${{{part.code}}}" for part in run]
        if is_text:
            text += _escaped("".join(pieces))
        else:
            # A `$` just before `${` would turn the expression into text.
            text = re.sub(r"\$(?=\$*\Z)", _escape, text) + "".join(pieces)
    return f'"{text}"'


def _escaped(text: str) -> str:
    text = UNSAFE_IN_TEXT.sub(_escape, text)
    if "{" not in text:
        return text
    # HCL reads `$${` only where no other `$` or `%` comes just before it.
    text = re.sub(r"[$%](?=[$%]+\{)", _escape, text)
    return re.sub(r"([$%])\{", r"\1\1{", text)


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    return ESCAPES.get(match[0]) or (f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}")
