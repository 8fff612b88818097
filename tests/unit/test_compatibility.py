"""docs/compatibility.md says what the code does."""

import os

import pytest

from boatyard.spec.documents import KINDS
from tests.support import compatibility


@pytest.mark.parametrize("kind", KINDS)
def test_every_unsupported_field_has_a_reason(kind):
    unsupported = [path for path, clouds in compatibility.fields(kind) if not clouds]
    unexplained = [path for path in unsupported if not compatibility.why_not(path)]
    assert not unexplained, "add them to tests/support/compatibility.tsv"


def test_fields_are_judged_by_cloud_and_folded():
    fields = dict(compatibility.fields("Cluster"))
    assert fields["Cluster.spec.subnets.egress"] == {"aws", "gce"}
    assert fields["Cluster.spec.subnets.additionalRoutes.target"] == {"aws"}
    assert fields["Cluster.spec.project"] == {"gce"}
    assert fields["Cluster.spec.docker"] == set()
    assert "Cluster.spec.docker.version" not in fields
    assert compatibility.why_not("Cluster.spec.somethingNew") is None


def test_commands_are_looked_up_in_the_program():
    assert compatibility.has_command("get clusters")
    assert not compatibility.has_command("get nothing")
    assert not compatibility.has_command("toolbox enroll")


def test_the_page_is_current():
    if os.environ.get("UPDATE_GOLDEN"):
        compatibility.PAGE.write_text(compatibility.page())
    assert compatibility.PAGE.read_text() == compatibility.page(), "run `make golden`"
