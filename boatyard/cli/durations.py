"""Options that take a length of time."""

import re
from typing import Any

import click

UNITS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
PART = r"(\d+(?:\.\d+)?)(h|ms|m|s)"


class Duration(click.ParamType):  # type: ignore[type-arg]  # Generic only in newer clicks.
    """As kops writes them, such as `90s` or `1h30m`. A bare number is seconds."""

    name = "duration"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = f"{value}s" if str(value)[-1:].isdigit() else str(value)
        if not re.fullmatch(f"(?:{PART})+", text):
            self.fail(f"{value!r} is not a duration such as 30s, 5m or 1h30m.", param, ctx)
        return float(sum(float(number) * UNITS[unit] for number, unit in re.findall(PART, text)))
