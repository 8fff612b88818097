"""Takes each scenario through its whole life once, then judges every scenario and every kind.

`make test` takes every Google scenario and `aws-private`. The other AWS scenarios, and the check of
each AWS kind, are slow.
"""

import functools
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest

from boatyard.cloudup.discover import Discovery, in_background
from boatyard.cloudup.ledger import Ledger
from boatyard.platforms import PLATFORMS, compile_spec
from boatyard.spec.load import load_spec
from boatyard.spec.yaml.source import Source
from boatyard.tasks.registry import kinds_of
from tests.support.command import run_boatyard
from tests.support.drifts import DRIFTS
from tests.support.scenarios import SERVERS, all_scenarios

SCENARIOS = all_scenarios()


# The other AWS scenarios repeat this one's life with more kinds, and take two minutes between them.
QUICK_ON_AWS = "aws-private"


def on(platform, value, name):
    """A platform's cases share a process, so that its scenarios run only once."""
    group = pytest.mark.xdist_group(f"every-kind-{platform}")
    slow = [pytest.mark.slow] if platform == "aws" and name != QUICK_ON_AWS else []
    return pytest.param(platform, value, id=name, marks=[group, *slow])


every_scenario = pytest.mark.parametrize(
    ("platform", "name"), [on(one.platform, name, name) for name, one in SCENARIOS.items()]
)
every_kind = pytest.mark.parametrize(
    ("platform", "kind"),
    [on(name, kind, f"{name}-{kind.kind()}") for name in PLATFORMS for kind in kinds_of(name)],
)


@dataclass
class Run:
    changes: list
    writes: list

    def actions(self, kind):
        return {one["key"]: one["action"] for one in self.changes if one["kind"] == kind.kind()}


class Life:
    """What happened to one cluster, from its first preview to its deletion."""

    def __init__(self, server, scenario, path):
        self._server, self._path = server, path
        path.write_text(scenario.prepare(server, scenario.text))
        self._spec = load_spec([Source("cluster.yaml", path.read_text())])
        self.graph = compile_spec(self._spec)

        if self._spec.config_base.startswith("gs://"):
            # The bucket outlives the cluster, so it belongs to the account as it was.
            uniform = {"uniformBucketLevelAccess": {"enabled": True}}
            bucket = {"name": urlsplit(self._spec.config_base).netloc, "iamConfiguration": uniform}
            buckets = server.client("storage").buckets()
            buckets.insert(project=self._spec.project, body=bucket).execute()
        self.account_before = self._snapshot()
        self.preview = self._run("update")
        # Such as a shared security group's own outbound rule, which the cluster wants too.
        planned, discovery = {one["key"] for one in self.preview.changes}, self._discovery()
        unplanned = (n.task for n in self.graph if n.task.key not in planned and not n.task.shared)
        self.there_before = {task.key for task in unplanned if discovery.match(task)}
        self.apply = self._run("update", "--yes")
        self.second_apply = self._run("update", "--yes")
        discovery = self._discovery()
        self.found = {node.task.key: discovery.match(node.task) for node in self.graph}

        self.drift = DRIFTS[scenario.platform](server, self._spec, self.graph)
        self.mend = self._run("update", "--yes")
        self.mended = self.drift.read()

        self.delete_preview = self._run("delete")
        self.delete = self._run("delete", "--yes")
        self.account_after = self._snapshot()
        discovery = self._discovery()
        self.left = {node.task.key: discovery.match(node.task) for node in self.graph}

    def _run(self, verb, *flags):
        self._server.forget_calls()
        plan = run_boatyard(verb, "cluster", "-f", self._path, "-o", "json", *flags).json()
        return Run(plan["changes"], self._server.writes())

    def _snapshot(self):
        if self._spec.cloud == "aws":
            return self._server.snapshot(self._spec.region)
        return self._server.snapshot()

    def _discovery(self):
        cloud = PLATFORMS[self._spec.cloud].connect(self._spec, None)
        home = f"{self._spec.config_base}/boatyard"
        return Discovery(cloud, self.graph, in_background(Ledger), home)


@pytest.fixture(scope="module")
def lives(request, tmp_path_factory):
    """The life of a scenario, by its name."""

    @functools.cache
    def live(name):
        scenario, folder = SCENARIOS[name], tmp_path_factory.mktemp(name)
        server = request.getfixturevalue(SERVERS[scenario.platform])
        environment = {"HOME": str(folder), "BOATYARD_STATE_STORE": str(folder / "state")}
        with pytest.MonkeyPatch.context() as patch:
            for variable, value in (server.environment | environment).items():
                patch.setenv(variable, value)
            server.reset()
            return Life(server, scenario, folder / "cluster.yaml")

    return live


@every_kind
def test_a_kind_is_created_discovered_found_equal_and_deleted(lives, platform, kind):
    names = [name for name, scenario in SCENARIOS.items() if scenario.platform == platform]
    tasks = [
        (life, node.task)
        for life in map(lives, names)
        for node in life.graph
        if type(node.task) is kind
    ]
    assert tasks, (
        f"No scenario makes a {kind.kind()}. Use it in a spec under examples/, "
        "or add a scenario to tests/support/scenarios/."
    )
    for life, task in tasks:
        key, found = task.key, life.found[task.key]
        is_theirs = task.shared or key in life.there_before
        assert life.apply.actions(kind).get(key) == (None if is_theirs else "create"), key
        assert found, f"{key} was not discovered"
        assert life.second_apply.actions(kind) == {}
        deleted = {one["id"] for one in life.delete.changes if one["kind"] == kind.kind()}
        if is_theirs:
            assert found.id not in deleted
            assert life.left[key], f"{key} is not ours, and is gone"
        else:
            assert found.id in deleted, f"the plan did not delete {key}"
            assert life.left[key] is None, f"{key} is still there"
            if kind.marked:
                assert found.owner == life.graph.owner.id, f"{key} bears no mark"


@every_scenario
def test_a_preview_writes_nothing_and_is_what_then_happens(lives, platform, name):
    life = lives(name)
    for preview, real in ((life.preview, life.apply), (life.delete_preview, life.delete)):
        assert preview.writes == []
        assert preview.changes == real.changes
        assert real.writes


@every_scenario
def test_a_second_apply_plans_nothing_and_writes_nothing(lives, platform, name):
    assert lives(name).second_apply == Run(changes=[], writes=[])


@every_scenario
def test_a_change_by_hand_shows_as_exactly_that_and_is_mended(lives, platform, name):
    life = lives(name)
    drift = life.drift
    assert [(one["action"], one["key"], one["fields"]) for one in life.mend.changes] == [
        (
            "update",
            drift.key,
            [{"path": drift.path, "before": drift.by_hand, "after": drift.right}],
        )
    ]
    assert life.mended == drift.right


@every_scenario
def test_deleting_leaves_the_account_as_it_was(lives, platform, name):
    assert lives(name).account_after == lives(name).account_before
