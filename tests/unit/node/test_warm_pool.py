"""A warm instance, against a metadata service and an Auto Scaling endpoint on loopback."""

import os
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

import botocore.session
import pytest
from botocore.validate import validate_parameters

from boatyard.node import system, warm_pool
from tests.support.metadata import metadata_server
from tests.support.stand_ins import StandIns

SETTINGS = {"region": "us-east-1"}
POOL = {"hookOf": "nodes.dev.example.com", "images": ["example.com/app:1"], "mirrors": "/m"}


@pytest.fixture
def instance(monkeypatch, tmp_path):
    """Starts one that is bound for a state. Gives the requests that it makes, and its programs."""

    def start(state, refusal=b""):
        requests, programs = [], StandIns(tmp_path)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                requests.append(dict(parse_qsl(body.decode())))
                self.send_response(400 if refusal else 200)
                self.end_headers()
                self.wfile.write(refusal)

        server = stack.enter_context(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        stack.callback(server.shutdown)
        also = {"/latest/meta-data/autoscaling/target-lifecycle-state": state}
        url = stack.enter_context(metadata_server("i-1", "us-east-1a", "10.0.0.1", also=also))
        programs.add("ctr")
        monkeypatch.setenv("PATH", f"{programs.bin}:{os.environ['PATH']}")
        monkeypatch.setenv("BOATYARD_METADATA_URL", url)
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("BOATYARD_WAIT_SECONDS", "0")
        return requests, programs

    with ExitStack() as stack:
        yield start


def test_a_warm_instance_pulls_completes_the_hook_and_goes_no_further(instance):
    requests, programs = instance("Warmed:Stopped")
    with pytest.raises(system.NodeError, match="to leave the warm pool"):
        warm_pool.wait_until_needed(SETTINGS, POOL)
    assert programs.calls() == [
        "ctr --namespace k8s.io images pull --hosts-dir /m example.com/app:1"
    ]
    [request] = requests
    model = botocore.session.Session().get_service_model("autoscaling")
    assert request.pop("Version") == model.api_version
    shape = model.operation_model(request.pop("Action")).input_shape
    validate_parameters(request, shape)
    assert request == {
        "AutoScalingGroupName": "nodes.dev.example.com",
        "LifecycleHookName": "kops-warmpool",
        "InstanceId": "i-1",
        "LifecycleActionResult": "CONTINUE",
    }


def test_an_instance_bound_for_service_goes_on_with_the_hook_still_open(instance):
    requests, _ = instance("InService")
    warm_pool.wait_until_needed(SETTINGS, POOL)
    assert requests == []


def test_only_a_hook_that_is_not_waiting_is_no_error(instance):
    requests, _ = instance("InService", b"No active Lifecycle Action found with instance ID i-1")
    warm_pool.complete_hook(SETTINGS, POOL)
    assert len(requests) == 1
    instance("InService", b"AccessDenied")
    with pytest.raises(system.NodeError, match="AccessDenied"):
        warm_pool.complete_hook(SETTINGS, POOL)
