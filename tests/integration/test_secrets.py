"""Nothing that boatyard prints or writes to a file holds a credential."""

import pytest

from tests.support.specs import EXAMPLES

SECRET = "do-not-show-3f9a1c0b"
CREDENTIALS = {
    "aws-public": ("aws", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
    "gce-public": ("google", "CLOUDSDK_AUTH_ACCESS_TOKEN"),
}


@pytest.mark.parametrize("example", CREDENTIALS)
def test_no_secret_is_shown_saved_or_rendered(boatyard, request, monkeypatch, tmp_path, example):
    fixture, *variables = CREDENTIALS[example]
    request.getfixturevalue(fixture)
    for variable in variables:
        monkeypatch.setenv(variable, SECRET)
    spec = ("cluster", "-f", EXAMPLES / f"{example}.yaml", "--state", tmp_path / "state")
    plan = tmp_path / "plan.json"

    results = [
        boatyard("update", *spec, "--save-plan", plan),
        boatyard("update", *spec, "--plan", plan, "--yes"),
        boatyard("update", *spec, "--plan", plan, "--yes", code=1),
        boatyard("update", *spec, "--target", "terraform", "--out", tmp_path / "out", "--yes"),
        boatyard("delete", *spec, "-o", "json"),
    ]

    shown = [text for result in results for text in (result.out, result.err)]
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {"plan.json", "kubernetes.tf", "spec.yaml"} <= {path.name for path in files}
    for text in [*shown, *(path.read_text("latin-1") for path in files)]:
        assert SECRET not in text
        assert "BEGIN PRIVATE KEY" not in text
