"""docs/reference/compatibility.md says what the code does."""

import fnmatch
import os
from collections import Counter

import pytest

from boatyard.cli.kops_commands import INSTEAD
from boatyard.spec.documents import KINDS
from boatyard.spec.other_fields import rule_for, rules
from tests.support import compatibility


@pytest.mark.parametrize("kind", KINDS)
def test_every_field_is_supported_on_both_clouds_or_has_a_reason(kind):
    rows = compatibility.fields(kind)
    unexplained = [row.path for row in rows if len(row.clouds) < 2 and not row.rule]
    assert not unexplained, "add them to a table in boatyard/spec/other-fields/"


def test_every_pattern_is_written_once_and_is_for_a_field_that_some_cloud_lacks():
    rows = [row for kind in KINDS for row in compatibility.fields(kind) if row.rule]
    paths = {compatibility.short(row.path) for row in rows}
    # A row's parents count, and `a.*` is for `a` too.
    subjects = {path[:end] for path in paths for end, c in enumerate(f"{path}.") if c == "."}
    subjects |= {f"{path}." for path in paths}
    patterns = Counter(rule.pattern for rule in rules())
    assert [pattern for pattern, count in patterns.items() if count > 1] == []
    assert [p for p in patterns if not fnmatch.filter(subjects, p.partition("=")[0])] == []


def test_fields_are_judged_by_cloud_and_folded():
    rows = {compatibility.short(row.path): row for row in compatibility.fields("Cluster")}
    assert (rows["subnets.egress"].clouds, rows["subnets.egress"].rule) == ({"aws", "gce"}, None)
    assert rows["subnets.additionalRoutes.target"].clouds == {"aws"}
    assert rows["subnets.additionalRoutes.target"].rule.pattern == "subnets.additionalRoutes"
    assert rows["project"].clouds == {"gce"}
    assert rows["docker"].clouds == set()
    assert "docker.version" not in rows
    assert rule_for("somethingNew") is None


def test_every_command_is_there_or_says_what_to_use():
    missing = [words for words in compatibility.commands() if not compatibility.has_command(words)]
    assert [words for words in missing if words not in INSTEAD] == []


def test_commands_are_looked_up_in_the_program():
    assert compatibility.has_command("get clusters")
    assert not compatibility.has_command("get nothing")
    assert not compatibility.has_command("toolbox enroll")


def test_the_page_is_current():
    if os.environ.get("UPDATE_GOLDEN"):
        compatibility.PAGE.write_text(compatibility.page())
    assert compatibility.PAGE.read_text() == compatibility.page(), "run `make golden`"
