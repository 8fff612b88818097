"""The `filter` of a listing: comparisons, joined by AND, OR or nothing, and not nested."""

import re

from boatyard.sandbox.google.compute.paths import values
from boatyard.sandbox.google.core import Json, Request
from boatyard.sandbox.google.errors import invalid

_TERM = re.compile(
    r"""\s*(?P<join>AND\s|OR\s)?\s*(?P<open>\()?\s*(?P<field>[-\w.]+)"""
    r"""\s*(?P<test>!=|=|:|\seq\s|\sne\s)\s*(?P<value>"[^"]*"|'[^']*'|[^\s()]+)\s*(?(open)\))"""
)


def kept(request: Request, resources: list[Json]) -> list[Json]:
    text = request.params.get("filter", "").strip()
    # OR binds more tightly than AND.
    groups: list[list[re.Match[str]]] = []
    position = 0
    while position < len(text):
        if not (term := _TERM.match(text, position)):
            raise invalid(
                f"Invalid value for field 'filter': '{text}'. Invalid list filter expression."
            )
        if not groups or (term["join"] or "").strip() != "OR":
            groups.append([])
        groups[-1].append(term)
        position = term.end()
    return [r for r in resources if all(any(_holds(t, r) for t in group) for group in groups)]


def _holds(term: re.Match[str], resource: Json) -> bool:
    test, value = term["test"].strip(), term["value"].strip("\"'")
    pattern = value if test in ("eq", "ne") else re.escape(value).replace(r"\*", ".*")
    texts = [str(v).lower() if type(v) is bool else str(v) for v in values(resource, term["field"])]
    return any(re.fullmatch(pattern, text) for text in texts) != (test in ("!=", "ne"))
