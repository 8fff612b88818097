"""A plan's JSON, rearranged for a person to read. Text and Markdown both start from this."""

import base64
import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def for_reading(plan: Json, *, full: bool) -> tuple[list[Json], list[str]]:
    """Returns the changes to show, and a count by action and kind of those that are left out.

    Unless `full` is set, the fields for which the plan's settings stand are left out.
    """
    explained = {} if full else plan.get("explained", {})
    shown: list[Json] = []
    left_out: Counter[tuple[str, str]] = Counter()
    for change in plan["changes"]:
        key = change["key"]
        fields = [one for one in change["fields"] if one["path"] not in explained.get(key, ())]
        if key in explained and not fields:
            left_out[change["action"], change["kind"]] += 1
            continue
        fields = [each for one in fields for each in readable_fields(one)]
        shown.append({**change, "fields": fields, "words": plan.get("descriptions", {}).get(key)})
    return shown, [f"{action} {many} {kind}" for (action, kind), many in sorted(left_out.items())]


def settings_by_groups(plan: Json) -> Iterator[tuple[list[str], list[Json]]]:
    """The plan's settings in the form of fields, under the groups that get them."""
    for groups, settings in itertools.groupby(plan.get("settings", ()), lambda one: one["groups"]):
        yield groups, [{**one, "path": one["name"]} for one in settings]


def rolls_by_reasons(plan: Json) -> dict[str, list[str]]:
    """The groups to roll, under the reasons that they have in common."""
    groups: dict[str, list[str]] = {}
    for roll in plan.get("rolls", ()):
        groups.setdefault("; ".join(roll["reasons"]), []).append(roll["group"])
    return groups


def readable_fields(field: Json) -> Iterator[Json]:
    before, after = field["before"], field["after"]
    if field["path"] == "user_data":
        yield {**field, "before": _decoded(before), "after": _decoded(after)}
    elif _is_map_of_texts(before) and _is_map_of_texts(after):
        # Entry by entry, since the cloud returns a map in any order.
        for name in sorted(before.keys() | after.keys()):
            if (old := before.get(name)) != (new := after.get(name)):
                yield {**field, "path": f"{field['path']}.{name}", "before": old, "after": new}
    else:
        yield field


def _is_map_of_texts(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(item, str) for item in value.values())


def _decoded(user_data: str | None) -> str | None:
    """The user data with each part that travels as base64 shown as its text."""
    if not user_data or "Content-Transfer-Encoding: base64" not in user_data:
        return user_data
    from boatyard.model.user_data import parts_of

    for part in parts_of(user_data):
        if part.text:
            encoded = base64.encodebytes(part.text.encode()).decode()
            user_data = user_data.replace(f"\n\n{encoded}", f"\n\n{part.text}")
    return user_data
