"""docs/reference/commands.md says what the program does."""

import re

from boatyard.cli.main import VERBS
from tests.support import commands_page
from tests.support.commands_page import PAGE
from tests.support.generated_page import assert_current
from tests.support.manual import ROOT


def test_the_page_is_current():
    assert_current(PAGE, commands_page.page())


def test_every_verb_has_a_section():
    assert set(VERBS) <= set(re.findall(r"^### (\S+)", commands_page.page(), re.M))


def test_every_variable_that_the_program_reads_is_listed():
    # The node runs elsewhere, and the sandbox's machines only set theirs.
    elsewhere = ("node", "machines")
    sources = [path for path in ROOT.glob("boatyard/**/*.py") if path.parent.name not in elsewhere]
    read = {name for path in sources for name in re.findall(r'"(BOATYARD_\w+)"', path.read_text())}
    for_tests_only = {"BOATYARD_CHECK_CALLS"}
    assert set(re.findall(r"`(BOATYARD_\w+)`", PAGE.read_text())) == read - for_tests_only
