"""Takes each scenario through its whole life once, then judges every scenario and every kind."""

from dataclasses import dataclass
from functools import partial

import pytest

from boatyard.cloudup.compile import compile_spec
from boatyard.cloudup.discover import Discovery, in_background
from boatyard.cloudup.ledger import Ledger
from boatyard.cloudup.platforms import PLATFORMS
from boatyard.spec.load import load_spec
from boatyard.spec.source import Source
from boatyard.tasks.registry import kinds_of
from tests.support.command import run_boatyard
from tests.support.scenarios import AWS_SCENARIOS

every_scenario = pytest.mark.parametrize("name", AWS_SCENARIOS)


@dataclass
class Run:
    changes: list
    writes: list

    def actions(self, kind):
        return {one["key"]: one["action"] for one in self.changes if one["kind"] == kind.kind()}


class Life:
    """What happened to one cluster, from its first preview to its deletion."""

    def __init__(self, aws, scenario, path):
        self._aws, self._path = aws, path
        region = _load(scenario.text).region
        path.write_text(scenario.prepare(partial(aws.client, region=region), scenario.text))
        self._spec = _load(path.read_text())
        self.graph = compile_spec(self._spec)

        self.account_before = aws.snapshot(region)
        self.preview = self._run("update")
        self.apply = self._run("update", "--yes")
        self.second_apply = self._run("update", "--yes")
        discovery = self._discovery()
        self.found = {node.task.key: discovery.match(node.task) for node in self.graph}

        groups = aws.client("autoscaling", region)
        self.group = f"nodes.{self._spec.name}"
        self.size_before = _max_size(groups, self.group)
        groups.update_auto_scaling_group(AutoScalingGroupName=self.group, MaxSize=99)
        self.mend = self._run("update", "--yes")
        self.size_mended = _max_size(groups, self.group)

        self.delete_preview = self._run("delete")
        self.delete = self._run("delete", "--yes")
        self.account_after = aws.snapshot(region)
        discovery = self._discovery()
        self.left = {node.task.key: discovery.match(node.task) for node in self.graph}

    def _run(self, verb, *flags):
        self._aws.forget_calls()
        plan = run_boatyard(verb, "cluster", "-f", self._path, "-o", "json", *flags).json()
        return Run(plan["changes"], self._aws.writes())

    def _discovery(self):
        cloud = PLATFORMS[self._spec.cloud].connect(self._spec)
        return Discovery(cloud, self.graph, in_background(Ledger))


def _load(text):
    return load_spec([Source("cluster.yaml", text)])


def _max_size(client, name):
    reply = client.describe_auto_scaling_groups(AutoScalingGroupNames=[name])
    return reply["AutoScalingGroups"][0]["MaxSize"]


@pytest.fixture(scope="module")
def lives(aws_server, tmp_path_factory):
    result = {}
    for name, scenario in AWS_SCENARIOS.items():
        folder = tmp_path_factory.mktemp(name)
        environment = {"HOME": str(folder), "BOATYARD_STATE_STORE": str(folder / "state")}
        with pytest.MonkeyPatch.context() as patch:
            for variable, value in (aws_server.environment | environment).items():
                patch.setenv(variable, value)
            aws_server.reset()
            result[name] = Life(aws_server, scenario, folder / "cluster.yaml")
    return result


@pytest.mark.parametrize("kind", kinds_of("aws"), ids=lambda kind: kind.kind())
def test_a_kind_is_created_discovered_found_equal_and_deleted(lives, kind):
    tasks = [
        (life, node.task)
        for life in lives.values()
        for node in life.graph
        if type(node.task) is kind
    ]
    assert tasks, (
        f"No scenario makes a {kind.kind()}. Use it in a spec under examples/, "
        "or add a scenario to tests/support/scenarios.py."
    )
    for life, task in tasks:
        key, found = task.key, life.found[task.key]
        assert life.apply.actions(kind).get(key) == (None if task.shared else "create"), key
        assert found, f"{key} was not discovered"
        assert life.second_apply.actions(kind) == {}
        deleted = {one["id"] for one in life.delete.changes if one["kind"] == kind.kind()}
        if task.shared:
            assert found.id not in deleted
            assert life.left[key], f"{key} is not ours, and is gone"
        else:
            assert found.id in deleted, f"the plan did not delete {key}"
            assert life.left[key] is None, f"{key} is still there"
            if kind.marked:
                assert found.owner == life.graph.owner.id, f"{key} bears no mark"


@every_scenario
def test_a_preview_writes_nothing_and_is_what_then_happens(lives, name):
    life = lives[name]
    for preview, real in ((life.preview, life.apply), (life.delete_preview, life.delete)):
        assert preview.writes == []
        assert preview.changes == real.changes
        assert real.writes


@every_scenario
def test_a_second_apply_plans_nothing_and_writes_nothing(lives, name):
    assert lives[name].second_apply == Run(changes=[], writes=[])


@every_scenario
def test_a_change_by_hand_shows_as_exactly_that_and_is_mended(lives, name):
    life = lives[name]
    assert [(one["action"], one["key"], one["fields"]) for one in life.mend.changes] == [
        (
            "update",
            f"AutoscalingGroup/{life.group}",
            [{"path": "max_size", "before": 99, "after": life.size_before}],
        )
    ]
    assert life.size_mended == life.size_before


@every_scenario
def test_deleting_leaves_the_account_as_it_was(lives, name):
    assert lives[name].account_after == lives[name].account_before
