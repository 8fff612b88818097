"""Examples, edited for one test."""

from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def edited(example, *pairs):
    """An example's text with each (old, new) pair replaced. A pair that does not apply fails."""
    text = (EXAMPLES / f"{example}.yaml").read_text()
    for old, new in pairs:
        assert old in text, old
        text = text.replace(old, new)
    return text


def actions(plan):
    return {change["key"]: change["action"] for change in plan["changes"]}
