"""`boatyard.Cluster`, as a script uses it."""

import re
import subprocess
import sys

import networkx as nx
import pytest

import boatyard as package
from boatyard import (
    ApplyError,
    BoatyardError,
    Cluster,
    Lifecycle,
    Lifecycles,
    Options,
    PlanError,
    SavedPlan,
    SpecError,
    StalePlanError,
    StepProgress,
)
from tests.support import manual
from tests.support.specs import EXAMPLES, edited

PAGE = manual.ROOT / "docs/reference/python-api.md"
POOL = "ContainerNodePool/orchard,batch"

# Written against the release, whose functions these are.
RELEASED_SCRIPT = """
from boatyard.cloudup.compile import compile_spec
from boatyard.cloudup.run import Options, plan_update
from boatyard.cloudup.terraform import render
from boatyard.spec.load import load_spec
from boatyard.spec.source import read_sources

spec = load_spec(read_sources([path]))
graph = compile_spec(spec)
keys = {node.task.key for node in graph if node.lifecycle.writes}
planned = {change.key for change in plan_update(spec, Options()).plan.changes}
files = render(spec, graph)
"""


@pytest.fixture
def load(boatyard, tmp_path):
    def load(text):
        (tmp_path / "cluster.yaml").write_text(text)
        return Cluster.from_files(tmp_path / "cluster.yaml")

    return load


@pytest.mark.slow
def test_the_pages_first_script_builds_and_deletes_a_cluster(aws, boatyard, tmp_path, monkeypatch):
    (tmp_path / "cluster.yaml").write_text(edited("aws-public"))
    monkeypatch.chdir(tmp_path)
    before, names = aws.snapshot(), {}
    exec(manual.blocks(PAGE, "python")[0], names)

    graph, made = names["graph"], names["result"].outcome.done
    assert isinstance(graph, nx.DiGraph)
    assert "VPC/dev.example.com" in nx.ancestors(graph, "AutoscalingGroup/nodes.dev.example.com")
    assert {change.key for change in made} == {
        key for key, lifecycle in graph.nodes(data="lifecycle") if lifecycle.writes
    }
    assert 'resource "aws_vpc"' in names["files"]["kubernetes.tf"]
    assert aws.snapshot() == before
    assert "no clusters" in boatyard("get", "clusters").err


def test_the_pages_other_scripts_run(boatyard):
    names = {}
    for code in manual.blocks(PAGE, "python")[1:]:
        exec(code, names)
    assert "maxSize: 5" in names["specs"].text("new.example.com", "nodes-us-east-1a")
    graph = Cluster.from_store("new.example.com").compile(names["options"])
    assert graph.nodes["IAMRole/nodes.new.example.com"]["lifecycle"] is Lifecycle.IGNORE


def test_a_plan_is_applied_only_while_it_holds(google, load, capsys, tmp_path):
    events = []
    load(edited("gke")).update(progress=events.append)
    assert StepProgress(POOL, "create", "done") in events
    assert Cluster.from_store("orchard").plan().changes == ()

    larger = load(edited("gke", ("maxNodeCount: 5", "maxNodeCount: 6")))
    plan = larger.plan()
    larger.save_plan(plan, tmp_path / "plan")
    with pytest.raises(StalePlanError, match="In the spec"):
        Cluster.from_store("orchard").apply(plan)
    assert [change.key for change in larger.apply(plan).outcome.done] == [POOL]

    google.forget_calls()
    for used in (plan, SavedPlan.read(tmp_path / "plan")):
        with pytest.raises(StalePlanError, match="no longer a need to update"):
            larger.apply(used)
    assert google.writes() == []
    assert capsys.readouterr() == ("", "")


def test_a_guard_and_a_failure_are_errors_that_hold_the_details(google, load):
    whole = edited("gke")
    google.fail("container.projects.locations.clusters.nodePools.create", 400, "badRequest")
    with pytest.raises(ApplyError) as failure:
        load(whole).update()
    assert [change.key for change in failure.value.result.outcome.failed] == [POOL]
    load(whole).update()

    without_pool = load(whole.rpartition("---\n")[0])
    plan = without_pool.plan()
    with pytest.raises(PlanError, match="--allow-group-deletion"):
        without_pool.apply(plan)
    without_pool.apply(plan, Options(allow_group_deletion=True))
    with pytest.raises(BoatyardError, match="cannot be applied"):
        without_pool.apply(without_pool.diff(None))


def test_options_at_apply_are_added_to_the_plans_own(google, load):
    cluster = load(edited("gke"))
    no_pools = Lifecycles(overrides={"ContainerNodePool": Lifecycle.IGNORE})
    assert POOL in {change.key for change in cluster.plan().changes}
    same = cluster.check(cluster.plan(Options(lifecycles=no_pools)), Options(lock_timeout=5))
    assert POOL not in {change.key for change in same.changes}

    cluster.update()
    google.forget_calls()
    with pytest.raises(PlanError, match="--fail-on delete"):
        cluster.apply(cluster.plan_deletion(Options(fail_on=["delete"])), Options(lock_timeout=5))
    assert google.writes() == []


def test_fail_on_is_never_dropped_in_silence(google, load, tmp_path):
    whole = edited("gke")
    load(whole).update()
    cluster = load(whole.rpartition("---\n")[0])
    for call in (cluster.plan, cluster.delete, lambda options: cluster.diff(None, options)):
        with pytest.raises(BoatyardError, match="no code 'delte'; did you mean 'delete'"):
            call(Options(fail_on=["delte"]))

    plan = cluster.plan(Options(fail_on="delete", allow_group_deletion=True))
    assert plan.guards == (f"--fail-on delete: the plan would delete {POOL}.",)
    with pytest.raises(PlanError, match="--fail-on delete"):
        cluster.save_plan(plan, tmp_path / "plan")
    with pytest.raises(BoatyardError, match="fail_on is for plans"):
        cluster.write_terraform(tmp_path / "out", Options(fail_on=["warning"]))
    assert not (tmp_path / "plan").exists()
    assert not (tmp_path / "out").exists()


def test_an_invalid_spec_is_good_only_for_deleting_and_unlocking(aws, load, tmp_path):
    valid = load(edited("aws-public"))
    (tmp_path / "bad.yaml").write_text(edited("aws-public", ("maxSize: 2", "maxSze: 2")))
    bad = Cluster.from_files(tmp_path / "bad.yaml", lenient=True)
    for call in (
        *(bad.compile, bad.terraform, bad.plan, bad.update, bad.instances, bad.validate, bad.roll),
        lambda: bad.write_terraform(tmp_path / "out"),
        lambda: bad.diff(valid),
        lambda: valid.diff(bad),
    ):
        with pytest.raises(SpecError, match="maxSze"):
            call()
    assert bad.plan_deletion().changes == ()
    assert bad.unlock() is None


def test_a_deletion_is_refused_once_another_spec_is_stored(google, load):
    load(edited("gke")).update()
    old = Cluster.from_store("orchard")
    load(edited("gke", ("maxNodeCount: 5", "maxNodeCount: 6"))).update()
    google.forget_calls()
    with pytest.raises(BoatyardError, match="has changed since this run read it"):
        old.apply(old.plan_deletion())
    assert google.writes() == []

    current = Cluster.from_store("orchard")
    assert POOL in {change.key for change in current.delete().outcome.done}
    assert current.delete().outcome.done == []


def test_a_saved_plan_is_read_by_the_name_that_saved_it(google, load, tmp_path):
    cluster, path = load(edited("gke")), str(tmp_path / "plan")
    with pytest.raises(BoatyardError, match="cannot read"):
        SavedPlan.read(path)
    cluster.save_plan(plan := cluster.plan(), path)
    assert cluster.check(SavedPlan.read(path)).to_json() == plan.to_json()


def test_a_script_for_the_released_functions_still_runs(aws):
    names = {"path": EXAMPLES / "aws-public.yaml"}
    exec(RELEASED_SCRIPT, names)
    assert names["planned"] == names["keys"]
    assert b'resource "aws_vpc"' in names["files"]["kubernetes.tf"]


def test_the_page_lists_all_of_the_api():
    named = set(re.findall(r"^(?:### |- `(?:Cluster\.)?)(\w+)", PAGE.read_text(), re.M))
    methods = {name for name in vars(Cluster) if not name.startswith("_")}
    assert {*package.__all__, *methods} - named == set()
    assert all(hasattr(package, name) for name in package.__all__)


def test_importing_the_package_loads_nothing_heavy():
    script = "import boatyard, sys; assert not {'pydantic', 'networkx', 'click'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
