"""However a spec came to be, the cloud ends as a fresh apply of it would leave it."""

import os
from random import Random
from unittest.mock import patch

import pytest

from boatyard.sandbox.aws import local_aws
from boatyard.sandbox.google import local_google
from tests.support.aws import Aws
from tests.support.command import run_boatyard
from tests.support.comparable import difference, things, with_contents, without_ids
from tests.support.edits import Draft, edit
from tests.support.google import Google
from tests.support.specs import actions

NAME = "dev.example.com"
EDITS_PER_APPLY = 3


@pytest.fixture(scope="module")
def second_aws():
    with local_aws() as environment:
        yield Aws(environment)


@pytest.fixture(scope="module")
def second_google():
    with local_google() as environment:
        yield Google(environment)


class Account:
    """An emptied local cloud, with a state store of its own."""

    def __init__(self, server, folder):
        server.reset()
        self._server, self._path = server, folder / "cluster.yaml"
        store = {"HOME": str(folder), "BOATYARD_STATE_STORE": str(folder / "state")}
        self._environment = server.environment | store

    def run(self, verb, draft, *flags):
        self._path.write_text(draft.text())
        with patch.dict(os.environ, self._environment):
            return run_boatyard(verb, "cluster", "-f", self._path, "-o", "json", *flags).json()

    def things(self):
        return things(with_contents(self._server))


def fresh_apply(account, draft):
    before = account.things()
    owner = account.run("update", draft, "--yes")["owner"]
    return without_ids(account.things() - before, owner)


def runs(cloud):
    yield pytest.param(cloud, 0, 3, marks=pytest.mark.slow, id=f"{cloud}-0")
    for seed in range(1, 11):
        yield pytest.param(cloud, seed, 6, marks=pytest.mark.sweep, id=f"{cloud}-{seed}")


@pytest.mark.parametrize(("cloud", "seed", "applies"), [*runs("aws"), *runs("gce")])
def test_edits_end_as_a_fresh_apply(request, tmp_path_factory, cloud, seed, applies):
    fixture = "aws" if cloud == "aws" else "google"
    account = Account(request.getfixturevalue(fixture), tmp_path_factory.mktemp("edited"))
    second = request.getfixturevalue(f"second_{fixture}")
    neighbour, draft, random = Draft(cloud, f"b.{NAME}"), Draft(cloud, NAME), Random(seed)
    account.run("update", neighbour, "--yes")
    not_ours = account.things()
    edit(draft, random, 2 * EDITS_PER_APPLY)
    account.run("update", draft, "--yes")

    for _ in range(applies):
        print("Edits:", *edit(draft, random, EDITS_PER_APPLY), sep="\n  ")
        owner = account.run("update", draft, "--yes", "--allow-group-deletion")["owner"]
        assert actions(account.run("update", draft)) == {}
        found = account.things()
        assert not_ours - found == set()
        fresh = fresh_apply(Account(second, tmp_path_factory.mktemp("fresh")), draft)
        if text := difference(fresh, without_ids(found - not_ours, owner)):
            pytest.fail(text, pytrace=False)

    account.run("delete", draft, "--yes")
    assert account.things() == not_ours
    assert actions(account.run("update", neighbour)) == {}
