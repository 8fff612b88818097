"""A plan as a comment for a pull request, rendered from its JSON alone.

Text from a spec or a cloud stands only in code spans and fences, or is a plain word. So it can be
no markup, and GitHub makes no mention, link or emoji of it.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from boatyard.cli.render.preview import (
    RISKS,
    Json,
    common_tags,
    counts,
    field_lines,
    folded_fields,
    inline,
    is_long,
    left_out_note,
    line_diff,
    source_of,
    spec_edits,
)
from boatyard.cli.render.reading import for_reading, rolls_by_reasons, settings_by_groups
from boatyard.wording import count, listed, printable

# GitHub takes 65,536 characters. The rest is room for a line of the caller's own.
MOST_BYTES = 65_000
ALL = sys.maxsize
PLAIN_WORD = re.compile(r"\(?[A-Za-z]+(['-][A-Za-z]+)*\)?|\d{1,6}|->")
GRAVEST_FIRST = ("delete", "replace", "update", "create")
CUT = "**Details are cut, to fit in a comment.** Run the command with `-o json` for all of them."


@dataclass(frozen=True)
class Room:
    """The most that is shown."""

    folds: bool = True
    """Whether what is created is folded, as in the text."""
    lines: int = ALL
    """Of one change."""
    width: int = ALL
    changes: int = ALL
    """Of one action."""
    notices: int = ALL
    """Under one heading."""


ROOMS = (
    Room(folds=False),
    Room(),
    *(Room(lines=lines, width=1000) for lines in (200, 60, 20, 8, 0)),
    *(Room(lines=0, width=1000, changes=changes) for changes in (500, 200, 50)),
    Room(lines=0, width=500, changes=20, notices=50),
    Room(lines=0, width=300, changes=10, notices=10),
    Room(lines=0, width=150, changes=3, notices=3),
)


def markdown(plan: Json, *, full: bool = False) -> str:
    shown, left_out = for_reading(plan, full=full)
    for room in ROOMS:
        text = "\n\n".join(_blocks(plan, shown, left_out, room, full=full))
        if len(text.encode()) <= MOST_BYTES:
            break
    return text


def _blocks(
    plan: Json, shown: list[Json], left_out: list[str], room: Room, *, full: bool
) -> Iterator[str]:
    def said(text: str) -> str:
        return _prose(_cut(text, room))

    def about(subject: str, text: str) -> str:
        return f"{code_span(_cut(subject, room))}: {said(text)}"

    cluster, result = code_span(_cut(plan["cluster"], room)), plan.get("result", {})
    if counts(plan):
        yield f"### Plan for {cluster}: {counts(plan)}"
    else:
        yield f"### No changes for {cluster}"
    if result and plan["changes"]:
        yield f"**Made {len(result['done'])} of {count(len(plan['changes']), 'change')}.**"
    sections = {
        "Failed": [about(one["key"], one["error"]) for one in result.get("failed", ())],
        "Left to do": [code_span(_cut(key, room)) for key in result.get("blocked", ())],
        "⚠️ Risks": [
            f"**{RISKS[one['risk']]}** {about(one['key'], one['message'])} "
            f"({code_span(one['risk'])})"
            for one in plan.get("risks", ())
        ],
        "Refused as it is": list(map(said, plan.get("guards", ()))),
        "Warnings": [
            f"{said(text)} ({code_span(code)})" if code else said(text)
            for text, code in zip_longest(plan["warnings"], plan.get("warning_codes", ()))
        ],
        "Groups to roll": [
            about(listed(names, full=full), why) for why, names in rolls_by_reasons(plan).items()
        ],
        "Stored spec": [code_span(_cut(line, room)) for line in spec_edits(plan)],
        "Notes": list(map(said, plan.get("notes", ()))),
    }
    for heading, items in sections.items():
        if items:
            yield f"#### {heading}"
            yield _bullets(items, room.notices)
    if settings := list(_settings(plan, full=full)):
        yield "#### Kubernetes will see"
        # This is the gist of the plan, so it keeps some lines when the changes have none.
        yield fenced(settings, room, most=min(max(room.lines, 60), room.notices))
    if left_out:
        yield said(left_out_note(left_out))
    if room != ROOMS[0]:
        yield CUT
    for action in GRAVEST_FIRST:
        if changes := [change for change in shown if change["action"] == action]:
            yield _details(action.capitalize(), len(changes), list(_changes(changes, room)))
    if stays := [about(one["key"], one["reason"]) for one in plan.get("stays", ())]:
        yield _details("Stay", len(stays), [_bullets(stays, room.changes)])


def _settings(plan: Json, *, full: bool) -> Iterator[str]:
    for groups, settings in settings_by_groups(plan):
        yield f"# On {listed(groups, full=full)}:" if groups else "# In the add-ons:"
        for setting in settings:
            if is_long(setting["before"]) or is_long(setting["after"]):
                yield from _field(setting)
            else:
                yield from (f"  {line}" for line in field_lines(setting, "update"))


def _details(title: str, number: int, blocks: Sequence[str]) -> str:
    return "\n\n".join([f"<details><summary>{title} ({number})</summary>", *blocks, "</details>"])


def _bullets(items: Sequence[str], most: int) -> str:
    more = [f"and {len(items) - most} more"] if len(items) > most else []
    return "\n".join(f"- {item}" for item in (*items[:most], *more))


def _changes(changes: list[Json], room: Room) -> Iterator[str]:
    action = changes[0]["action"]
    if action == "delete" or not room.lines:
        yield _bullets([_title(change, room) for change in changes], room.changes)
        return
    common = common_tags(changes) if action == "create" else []
    for change in changes:
        yield _title(change, room)
        fields = [one for one in change["fields"] if one not in common]
        if action == "create" and room.folds:
            fields = folded_fields(change, common)
        if fields:
            yield _fence(fields, room)
    if common:
        yield "Each of these that has tags also has:"
        yield _fence(common, room)


def _title(change: Json, room: Room) -> str:
    title = code_span(_cut(change["key"], room))
    if change.get("id", "") not in change["key"]:
        title += f" ({code_span(_cut(change['id'], room))})"
    if change["words"]:
        title += f": {code_span(_cut(change['words'], room))}"
    return title + (" **destroys data**" if change.get("destroys_data") else "")


def _fence(fields: Sequence[Json], room: Room) -> str:
    return fenced([line for field in fields for line in _field(field)], room, most=room.lines)


def fenced(lines: Sequence[str], room: Room, *, most: int) -> str:
    shown = [_cut(line, room) for line in lines[:most]]
    if len(lines) > len(shown):
        shown.append(f"# ... and {count(len(lines) - len(shown), 'more line')}")
    text = "\n".join(shown)
    fence = _backticks(text, least=3)
    return f"{fence}diff\n{text}\n{fence}"


def _field(field: Json) -> Iterator[str]:
    path, before, after = field["path"], field["before"], field["after"]
    remark = source_of(field) + ("  (forces replacement)" * bool(field.get("forces_replacement")))
    if is_long(before) or is_long(after):
        yield f"  {path}:{remark}"
        yield from (f"{line[0]}  {line[1:]}" for line in line_diff(before, after))
        return
    if before is not None:
        yield f"- {path}: {inline(before)}{remark if after is None else ''}"
    if after is not None:
        yield f"+ {path}: {inline(after)}{remark}"


def _cut(text: str, room: Room) -> str:
    text = printable(text)
    return text if len(text) <= room.width else f"{text[: room.width]}..."


def _prose(text: str) -> str:
    def word(whole: str) -> str:
        bare = whole[:-1] if len(whole) > 1 and whole[-1] in ",.:;" else whole
        return (bare if PLAIN_WORD.fullmatch(bare) else code_span(bare)) + whole[len(bare) :]

    # At the start of a line, `1.` would open a list.
    return re.sub(r"^(\d+)\.", r"\1\\.", " ".join(map(word, text.split())))


def code_span(text: str) -> str:
    fence = _backticks(text, least=1)
    pad = " " if not text or {text[0], text[-1]} & {"`", " "} else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def _backticks(text: str, *, least: int) -> str:
    """More in a row than the text has."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
