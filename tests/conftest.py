"""Fixtures for every test. No test sees the credentials of the person who runs it.

`aws` and `google` give new local clouds. tests/support/aws.py and tests/support/google.py have
their methods, which make plain clients, list the calls that arrived, take snapshots and inject
faults. `boatyard` runs a command in the test's process: see tests/support/command.py. `kube` is a
real API server, and makes a test `slow`. `site` is a web server and proxy.

`tests.support.programs.program` finds an outside program, and `tests.support.proxy.proxied` puts
faults between boatyard and a cloud.

Tests can set these variables for the boot program:

BOATYARD_CONSOLE       The file that stands for the serial console.
BOATYARD_METADATA_URL  The metadata server.
BOATYARD_NODE_SECONDS  How long a worker waits for its Node.
BOATYARD_WAIT_SECONDS  Replaces the limit of every wait.
"""

import gc
import os
import tempfile
from pathlib import Path

import pytest

from boatyard.sandbox.aws import local_aws
from boatyard.sandbox.environment import without_credentials
from boatyard.sandbox.google import local_google
from tests.support import sdk_caches
from tests.support.command import run_boatyard

pytest.register_assert_rewrite("tests.support.cluster")


def pytest_configure(config):
    folder = tempfile.TemporaryDirectory(prefix="boatyard-tests-")
    config.add_cleanup(folder.cleanup)
    hidden = without_credentials(os.environ, Path(folder.name))
    os.environ.clear()
    # Terraform's settings could make two processes share a data folder or a plug-in cache.
    os.environ.update({name: text for name, text in hidden.items() if not name.startswith("TF_")})
    # The local clouds list at once what they have made, unless a test puts a proxy in between.
    os.environ["BOATYARD_SETTLE_SECONDS"] = "0"
    # So every test also fails when a kind makes a call that it did not declare.
    os.environ["BOATYARD_CHECK_CALLS"] = "1"
    # The boot program would otherwise report to the console of the machine that runs the tests.
    os.environ["BOATYARD_CONSOLE"] = os.devnull
    sdk_caches.install()
    # At the default of 700, the collector spends a fifth of the run on the SDKs' models.
    gc.set_threshold(100_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "kube" in item.fixturenames:
            item.add_marker("slow")


def pytest_collection_finish():
    # The modules and the collected tests live to the end, so no collection need look at them.
    gc.freeze()


def _failed_if_skipped_in_ci(report):
    # These need specs from outside the repository. `.ci/run` says when those may be missing.
    if report.nodeid.endswith("test_conformance_cases.py"):
        return report
    # These need an old commit, which a shallow clone or a source archive lacks.
    if "test_upgrade_from_release.py::" in report.nodeid:
        return report
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped when CI is set. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _failed_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _failed_if_skipped_in_ci((yield))


@pytest.fixture(scope="session")
def aws_server():
    """One local AWS for each pytest process, started when a test first needs it."""
    from tests.support.aws import Aws

    with local_aws() as environment:
        yield Aws(environment)


@pytest.fixture
def aws(aws_server, monkeypatch):
    """A new account, with the environment pointing at it."""
    aws_server.reset()
    for name, value in aws_server.environment.items():
        monkeypatch.setenv(name, value)
    return aws_server


@pytest.fixture(scope="session")
def google_server():
    """One local Google Cloud for each pytest process, started when a test first needs it."""
    from tests.support.google import Google

    with local_google() as environment:
        yield Google(environment)


@pytest.fixture
def google(google_server, monkeypatch):
    """New projects, with the environment pointing at them."""
    google_server.reset()
    for name, value in google_server.environment.items():
        monkeypatch.setenv(name, value)
    return google_server


@pytest.fixture
def boatyard(tmp_path_factory, monkeypatch):
    """The command, with a home folder and a state store of its own."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("BOATYARD_STATE_STORE", str(tmp_path_factory.mktemp("state")))
    return run_boatyard


@pytest.fixture
def cluster(boatyard):
    from tests.support.cluster import ClusterCommands

    return ClusterCommands(boatyard)


@pytest.fixture(scope="session")
def kube(tmp_path_factory):
    """One real API server for each pytest process. A test removes the objects that it makes."""
    from tests.support.kube import ApiServer

    server = ApiServer(tmp_path_factory.mktemp("kube"))
    try:
        server.start()
        yield server
    finally:
        server.stop()


@pytest.fixture
def site(tmp_path):
    """A web server and proxy on loopback, which answers for any URL in `site.files`."""
    from tests.support.site import running_site

    with running_site(tmp_path / "site") as running:
        yield running
