"""Writes the tables in docs/reference/warnings.md from the codes and their meanings."""

from boatyard.cloudup.review.codes import CHECK_CODES, RISK_CODES, WARNING_CODES
from tests.support.manual import ROOT

PAGE = ROOT / "docs/reference/warnings.md"
MARK = (
    "<!-- `make golden` writes the rest of this page from boatyard/cloudup/review/codes.py. -->\n"
)
SECTIONS = {"Risks": RISK_CODES, "Warnings": WARNING_CODES, "Checks": CHECK_CODES}


def page():
    lines = []
    for heading, codes in SECTIONS.items():
        lines += ["", f"## {heading}", "", "| Code | Meaning |", "|---|---|"]
        lines += [f"| `{code}` | {meaning} |" for code, meaning in codes.items()]
    written = PAGE.read_text("utf-8").partition(MARK)[0]
    return written + MARK + "\n".join(lines) + "\n"
