"""Logs, metrics, the health check, and fields that never settle."""

import json
import re
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import click
import pytest
from click.testing import CliRunner
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from boatyard.cli.monitoring import monitoring_options
from boatyard.clouds import calls
from boatyard.clouds.aws import Aws
from boatyard.cloudup.options import Options
from boatyard.errors import BoatyardError
from boatyard.spec.load import load_spec
from boatyard.spec.yaml.source import Source
from boatyard.state.store import open_store
from boatyard.watch.monitor import Monitor
from boatyard.watch.reconcile import Reconciler
from tests.support.manual import ROOT
from tests.support.specs import edited

CLUSTER = "projects/example-project/locations/europe-west4/clusters/orchard"


def gke(**labels):
    line = "  name: orchard\n  namespace: platform\n"
    text = edited("gke", (line, f"{line}  labels: {json.dumps(labels)}\n"))
    return load_spec([Source("gke.yaml", text)])


def get(port, path):
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}") as reply:
        return reply.read().decode()


def total(port, name):
    families = text_string_to_metric_families(get(port, "/metrics"))
    return sum(one.value for family in families for one in family.samples if one.name == name)


def test_metrics_and_logs_tell_what_the_passes_did(google, tmp_path, capsys):
    monitor = Monitor("json")
    reconciler = Reconciler(False, Options(), monitor, open_store(str(tmp_path)))
    with monitor.serving("127.0.0.1", 0) as port:
        google.forget_calls()
        earlier = total(port, "boatyard_api_calls_total")
        changes = len(reconciler.reconcile(gke()).plan.changes)
        assert total(port, "boatyard_api_calls_total") - earlier == len(google.calls()) > 0
        google.disable_api("example-project", "container")
        error = reconciler.reconcile(gke()).error
        assert total(port, "boatyard_passes_total") == 2
        assert total(port, "boatyard_failures_total") == 1
        assert total(port, "boatyard_drift") == changes > 0
        assert total(port, "boatyard_pass_duration_seconds_count") == 2
        monitor.forget("orchard")
        assert "orchard" not in get(port, "/metrics")
        assert get(port, "/healthz") == "ok\n"
        with pytest.raises(HTTPError, match="404"):
            get(port, "/other")
        with pytest.raises(BoatyardError, match="--listen"), Monitor().serving("127.0.0.1", port):
            pass
    lines = map(json.loads, capsys.readouterr().err.splitlines())
    passes = [(line["level"], line.get("error")) for line in lines if line["event"] == "pass"]
    assert passes == [("info", None), ("error", error)]


@pytest.mark.slow
def test_aws_calls_are_counted_as_the_server_counts_them(aws):
    earlier = calls.sent()
    Aws("us-east-1").sts.get_caller_identity()
    # The count is the whole process's, in which earlier tests may have left calls retrying.
    counted = {call: count for call, count in (calls.sent() - earlier).items() if call[1] == "sts"}
    assert counted == {("aws", *call): 1 for call in aws.calls() if call.service == "sts"} != {}


def test_a_text_log_has_one_line_for_each_event(capsys):
    Monitor().log("pass", cluster="a.example.com", error="two\nlines", changes=None)
    line = capsys.readouterr().err.partition(" ")[2]
    assert line == 'level=info event=pass cluster=a.example.com error="two\\nlines"\n'


@pytest.mark.parametrize(
    ("listen", "said"),
    [("0", "host=127.0.0.1"), (":0", "host=127.0.0.1"), ("x", "HOST:PORT"), ("70000", "HOST:PORT")],
)
def test_an_address_without_a_host_is_on_loopback(listen, said):
    command = click.command("run")(monitoring_options(lambda monitor: None))
    assert said in CliRunner().invoke(command, ["--listen", listen]).stderr
    assert "127.0.0.1:9464" in CliRunner().invoke(command, ["--help"]).stdout


@pytest.mark.slow
def test_a_field_that_never_settles_is_left_until_the_spec_changes_it(google, tmp_path, capsys):
    clusters = google.client("container").projects().locations().clusters()
    monitor = Monitor()
    reconciler = Reconciler(True, Options(), monitor, open_store(str(tmp_path)))

    def labels():
        return clusters.get(name=CLUSTER).execute()["resourceLabels"]

    def meddle(team="theirs"):
        now = clusters.get(name=CLUSTER).execute()
        body = {"labelFingerprint": now["labelFingerprint"]}
        body["resourceLabels"] = now["resourceLabels"] | {"team": team}
        operation = clusters.setResourceLabels(name=CLUSTER, body=body).execute()
        operations = google.client("container").projects().locations().operations()
        name = f"{CLUSTER.partition('/clusters')[0]}/operations/{operation['name']}"
        while operation["status"] != "DONE":
            operation = operations.get(name=name).execute()

    def writes(**wanted):
        google.forget_calls()
        assert reconciler.reconcile(gke(**wanted)).error is None
        return len(google.writes())

    def held():
        return monitor.registry.get_sample_value(
            "boatyard_unsettled_fields", {"cluster": "orchard"}
        )

    assert writes(team="ours")
    meddle()
    assert writes(team="ours") == 1
    assert writes(team="ours") == 0  # It settled, so the count starts again.
    for expected in (1, 1, 1, 0, 0):
        meddle()
        assert writes(team="ours") == expected
    assert held() == 1
    warning = [line for line in capsys.readouterr().err.splitlines() if "never settles" in line][-1]
    assert all(word in warning for word in ("labels.team", 'has \\"theirs', 'wants \\"ours'))

    assert writes(team="ours", tier="gold") == 1
    assert (labels()["team"], labels()["tier"]) == ("theirs", "gold")

    assert writes(team="new", tier="gold") == 1
    assert (labels()["team"], held()) == ("new", 0)


def test_the_manual_lists_every_metric():
    page = (ROOT / "docs/guides/watch-for-drift.md").read_text()
    served = generate_latest(Monitor().registry).decode()
    names = set(re.findall(r"^# TYPE (boatyard_\w+)", served, re.M))
    # The client library adds a `_created` series to each counter and histogram.
    ours = {name for name in names if not name.endswith("_created")}
    assert set(re.findall(r"^\| `(boatyard_\w+)`", page, re.M)) == ours
