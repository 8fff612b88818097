"""The one call of a YAML parser for specs: libyaml, as ruamel.yaml ships it.

ruamel.yaml also has a parser in Python, and each refuses some valid YAML that the other reads.
The Python one refuses a tab between words or before a comment, and takes over twenty times the CPU
time: 1.5 s for 1,000 groups, and over 10 s to find that a file has too many values.

Of what libyaml refuses, people write these:

    [s3://a, ::/0, a=b:NoSchedule, /ping?a]    `:` or `?` without quotes in brackets or braces
    "\\ud83d\\ude00"                             JSON's escapes for a character beyond U+FFFF
    a block after `|` whose text starts with a tab
    &nodes.defaults                            an anchor with a dot or a slash in its name

So libyaml is given a stand-in for the character that it stumbles on, and each scalar gets the real
one back. One character replaces one, which keeps every position.

Some valid YAML is still refused: a `>` block whose text starts with a tab, unless it gives its
indentation as in `>2`; in brackets or braces, a line indented with a tab, or an unquoted value with
`?` after a space or `:` after a quote; U+0085, U+2028 or U+2029 outside quotes; an empty key or one
of over 1,024 characters; and a directive other than %YAML and %TAG.
"""

import hashlib
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ruamel.yaml.cyaml import CSafeLoader
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import ScalarEvent

# Unicode reserves these code points for a program's own use. The reader refuses them in a file.
_STAND_INS = {":": "\U0001fffe", "?": "\U0001ffff", "\\": "\U0002fffe", "\t": "\U0002ffff"}
STAND_IN = r"[\U0001fffe\U0001ffff\U0002fffe\U0002ffff]|\\U000[12](?i:fff[ef])"
_ORIGINALS = str.maketrans({stand_in: real for real, stand_in in _STAND_INS.items()})
_MOST_RENAMES = 200
_SURROGATE = re.compile(_STAND_INS["\\"] + "u(....)")
# A match ends with the character to replace, unless it is one of those to keep.
_REFUSED = re.compile(
    r"""(?=[]"'}!%\\:?|])(?:
        (?P<keep>
            []"'}][ \t]*:                   # JSON needs no space after a key's colon
          | (?<![^\s[{,])![\w!<>/.,:-]*     # a tag
          | ^%TAG\ .*
          | \\\\                            # an escaped backslash
        )
      | :(?=[^ \t\n\x85\u2028\u2029])
      | (?<=[^\s[{,])\?
      | \\(?=u[dD][89a-fA-F][0-9a-fA-F]{2})
      | (?<=[:-]\ )\|[-+]?(?:\ +\#.{0,200})?\ *\n[ \n]*\ \t
    )""",
    re.VERBOSE | re.MULTILINE,
)


def events(text: str) -> Iterator[Any]:
    """The parser's events for the text. Raises `MarkedYAMLError` at a syntax error."""
    text, given = _REFUSED.sub(_with_stand_in, text), 0
    for renames_left in reversed(range(_MOST_RENAMES)):
        try:
            # `YAML().parse` would repeat its set-up for every document.
            for event in islice(iter(CSafeLoader(text).get_event, None), given, None):
                if type(event) is ScalarEvent and not event.value.isascii():
                    event.value = _restored(event.value, has_escapes=event.style == '"')
                given += 1
                yield event
            return
        except MarkedYAMLError as error:
            if not (renames_left and (renamed := _with_plain_anchor(text, error))):
                raise
            text = renamed


def _with_plain_anchor(text: str, error: MarkedYAMLError) -> str | None:
    """If libyaml stopped at a name such as `&a.b`, give it a name of that length in hex digits.

    No pattern could find these beforehand, since text may hold `&` and `*` too.
    """
    if error.context not in ("while scanning an anchor", "while scanning an alias"):
        return None
    *_, line = text.split("\n", error.context_mark.line)
    start = len(text) - len(line) + error.context_mark.column + 1
    name = re.split(r"[][\s,{}]", text[start:], maxsplit=1)[0]
    plain = hashlib.shake_128(name.encode()).hexdigest(len(name))[: len(name)]
    is_anchor = name and (text[start - 1] == "&" or f"&{plain}" in text)
    return text[:start] + plain + text[start + len(name) :] if is_anchor else None


def _with_stand_in(found: re.Match[str]) -> str:
    return found["keep"] or found[0][:-1] + _STAND_INS[found[0][-1]]


def _restored(text: str, *, has_escapes: bool) -> str:
    if not has_escapes:
        return text.translate(_ORIGINALS)
    text = _SURROGATE.sub(lambda found: chr(int(found[1], 16)), text).translate(_ORIGINALS)
    # This joins each pair of surrogates into its character.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
