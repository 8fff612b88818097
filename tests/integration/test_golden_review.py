"""What a reviewer reads. `make golden` writes golden/review/ anew."""

import os
import re
from pathlib import Path

import pytest

from tests.support.specs import EXAMPLES, edited

FOLDER = Path(__file__).parent / "golden/review"
SSH = ("sshAccess: [203.0.113.0/24]", "sshAccess: [0.0.0.0/0]")
POLICY = '[{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}]'
TAINTED = "role: Node\n  taints: [team=web:NoSchedule]"
EDITS = {
    "aws-public": [
        (SSH[0], f"{SSH[1]}\n  additionalPolicies:\n    node: '{POLICY}'"),
        ("t3.large", "m5.large\n  nodeLabels: {team: web}"),
        ("maxSize: 2", "maxSize: 5"),
    ],
    "gce-public": [SSH, ("e2-standard-4", "e2-standard-8"), ("role: Node", TAINTED)],
}


def check(name, text):
    if os.environ.get("UPDATE_GOLDEN") == "1":
        (FOLDER / name).write_text(text, "utf-8")
    stale = "If the change is meant, run `make golden` and review the diff."
    assert text == (FOLDER / name).read_text("utf-8"), stale


@pytest.mark.parametrize(("form", "suffix"), [("text", "txt"), ("markdown", "md")])
@pytest.mark.parametrize("example", EDITS)
def test_diff(boatyard, example, form, suffix):
    new = edited(example, *EDITS[example])
    result = boatyard("diff", EXAMPLES / f"{example}.yaml", "-", "-o", form, input=new)
    check(f"diff-{example}.{suffix}", result.out)


def test_update_and_delete(boatyard, google):
    """On Google Cloud, where ids follow from names."""
    old, new = edited("gce-public"), edited("gce-public", *EDITS["gce-public"])
    flags = ["cluster", "-f", "-", "-o", "markdown"]
    applied = boatyard("update", *flags, "--yes", input=old).out
    made = applied.splitlines()[0].rpartition(": ")[2].removesuffix(" to create")
    assert f"**Made {made} of {made} changes.**" in applied
    check("update-gce-public.md", boatyard("update", *flags, input=new).out)
    # A member's template is named by its content, with an address that it races the API for.
    deletion = boatyard("delete", *flags, input=old).out
    check("delete-gce-public.md", re.sub(r"(control-plane\S*-)[0-9a-f]{12}`", r"\1HASH`", deletion))
