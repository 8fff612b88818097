"""Each page that shows a shell session, typed into the sandbox as it is written."""

import itertools

import pytest

from tests.support import manual
from tests.support.manual import Step

PAGES = [page for page in manual.PAGES if manual.blocks(page, "console")]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.mark.slow
@every_page
def test_the_commands_print_what_the_page_shows(page, tmp_path):
    steps = manual.steps(page)
    assert steps
    results = manual.run_in_sandbox([step.command for step in steps], tmp_path)
    wrong = [
        f"$ {step.command}\nexited with {code}, and printed:\n{output}"
        for step, (code, output) in zip(steps, results, strict=True)
        if code != step.exit_code or not step.shows(output)
    ]
    assert not wrong, "\n".join(wrong)


@every_page
def test_a_block_that_is_not_run_says_why(page):
    for before, block in itertools.pairwise(manual.tokens(page)):
        if block.type in ("fence", "code_block") and block.info != "console":
            assert before.content.startswith("<!-- not run: "), block.content


@pytest.mark.parametrize(
    ("shown", "output", "is_shown"),
    [
        ([], "", True),
        ([], "a warning\n", False),
        (["one", "...", "four"], "one\ntwo\nthree\nfour\n", True),
        (["one", "...", "four"], "one\nfour\nfive\n", False),
        (["Made ... changes."], "Made 75 changes.\n", True),
        (["Made ... changes."], "Made 75\nmore changes.\n", False),
        (["max_size: 2 -> 5"], "max_size: 2 -> 50\n", False),
    ],
)
def test_only_dots_stand_for_other_text(shown, output, is_shown):
    assert Step("true", shown).shows(output) is is_shown
