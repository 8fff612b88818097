"""What the README and the pages under docs/ point at exists."""

import functools
import re
from urllib.parse import urlsplit

import pytest

from tests.support import manual
from tests.support.manual import PAGES, README, ROOT

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
tokens = functools.cache(manual.tokens)

# A path that follows a slash or a dot is part of another, such as `CONFIGBASE/boatyard/lock.json`.
REPOSITORY_PATH = re.compile(
    r"(?<![\w/.-])(?:\.ci|benchmarks|boatyard|deploy|docs|examples|tests)/[\w./*-]*[\w/*]"
)
# These only look like paths: a namespace with its service account, and the files of an example.
NOT_IN_THE_REPOSITORY = {
    "boatyard/boatyard",
    "boatyard/model/aws/endpoints.py",
    "boatyard/tasks/aws/vpc_endpoint.py",
}


def links(page):
    """The file and the anchor of each link and image that stays in the repository."""
    for token in tokens(page):
        for child in token.children or ():
            url = urlsplit(child.attrs.get("href") or child.attrs.get("src") or "")
            if not url.scheme and (url.path or url.fragment):
                yield (page.parent / url.path).resolve() if url.path else page, url.fragment


def anchors(page):
    """As GitHub spells them."""
    parsed = tokens(page)
    titles = [parsed[n + 1].content for n, one in enumerate(parsed) if one.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@every_page
def test_links_and_anchors_lead_somewhere(page):
    broken = [
        f"{target.relative_to(ROOT)}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


@every_page
def test_paths_in_the_repository_exist(page):
    named = set(REPOSITORY_PATH.findall(page.read_text())) - NOT_IN_THE_REPOSITORY
    assert not sorted(path for path in named if not any(ROOT.glob(path)))


@every_page
def test_make_targets_exist(page):
    named = set(re.findall(r"(?:`|^)make ([a-z-]+)(?=`|$| +#| [A-Z]+=)", page.read_text(), re.M))
    assert named <= set(re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.M))


def test_the_readme_links_every_page():
    assert set(PAGES) - {target for target, _ in links(README)} == {README}


def test_the_readme_has_the_benchmarks_figures():
    text = (ROOT / "docs/internals/performance.md").read_text()
    measured, _, of_kops = text.partition("<!-- bench:end -->")

    def cells(row, text):
        """The cells of each row with that label. AWS' table comes first."""
        rows = re.findall(rf"^\| {re.escape(row)} \|(.*)\|$", text, re.M)
        return [[cell.strip() for cell in one.split("|")] for one in rows]

    readme = README.read_text()
    for row, run in [("A preview with nothing to change", "Preview"), ("A first apply", "Apply")]:
        both = zip(cells(f"{run}, calls", measured), cells(f"{run}, s", measured), strict=True)
        at_100 = [f"{calls[2]} calls, {float(seconds[2]):.1f} s" for calls, seconds in both]
        assert cells(row, readme) == [at_100]
    rows = [
        ("Preview, calls", measured),
        ("Preview, calls", of_kops),
        ("`terraform plan`, calls", measured),
    ]
    at_30 = [cells(*row)[0][1] for row in rows]
    assert cells("Calls to preview 30 groups on AWS", readme) == [at_30]
