"""The table of codes is complete, and the manual has all of it."""

import copy
import os
import re
import typing
from pathlib import Path

from boatyard.cli.render.preview import RISKS
from boatyard.cloudup.plan import Risk
from boatyard.cloudup.review.codes import CHECK_CODES, RISK_CODES, WARNING_CODES, code_of
from boatyard.errors import CodedWarning
from tests.support import warnings_page

ROOT = Path(__file__).parents[2]
CODE = re.compile(r'(?:CodedWarning\(|Finding\([^"]*?,)\s*"([a-z-]+)"')


def codes_in_source():
    for path in (ROOT / "boatyard").rglob("*.py"):
        yield from CODE.findall(path.read_text("utf-8"))


def test_every_code_in_the_source_is_in_the_table():
    used = set(codes_in_source())
    assert {"open-to-internet", "quota-exceeded"} <= used
    assert used - {*WARNING_CODES, *CHECK_CODES} == set(), "Add these to review/codes.py."
    assert set(typing.get_args(Risk.__annotations__["risk"])) == set(RISK_CODES) == set(RISKS)


def test_the_page_is_current():
    if os.environ.get("UPDATE_GOLDEN"):
        warnings_page.PAGE.write_text(warnings_page.page(), "utf-8")
    assert warnings_page.PAGE.read_text("utf-8") == warnings_page.page(), "run `make golden`"


def test_a_copy_keeps_its_code_and_a_plain_text_has_the_general_one():
    assert code_of(copy.deepcopy(CodedWarning("never-settles", "text"))) == "never-settles"
    assert code_of("text") == "general"
