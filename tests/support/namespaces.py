"""Runs a test in user, network, mount and process namespaces of its own, with no route out."""

import ctypes
import os
import select
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

UNSHARE = [
    "unshare",
    "--map-root-user",
    "--net",
    "--mount",
    "--pid",
    "--kill-child",
    "--mount-proc",
]
CLONE_NEWNET = 0x40000000


def is_inside():
    """pytest is the first process of the namespace, so all others end when it does."""
    return os.getpid() == 1 and "BOATYARD_TEST_NAMESPACE" in os.environ


def run_inside(request, folder):
    """Run the requesting test again, in new namespaces."""
    probe = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True)
    if probe.returncode:
        pytest.skip(f"This user cannot make namespaces: {probe.stderr}")
    options = ["-qsx", "-m", "", "--tb=short", "-p", "no:cacheprovider", f"--basetemp={folder}"]
    command = [sys.executable, "-m", "pytest", *options, f"{request.path}::{request.node.name}"]
    done = subprocess.run(
        ["setpriv", "--pdeathsig=KILL", *UNSHARE, *command],
        env={**os.environ, "BOATYARD_TEST_NAMESPACE": "1", "CI": "1"},
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0, f"See its output. The machines' logs are under {folder}."


def in_network_of(pid, function):
    """Call the function so that the sockets it makes are in that process's network."""

    def call():
        with open(f"/proc/{pid}/ns/net") as namespace:
            assert ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET) == 0
        return function()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(call).result()


@contextmanager
def loopback_port_shared(pid, port):
    """Make one of our loopback ports answer on that process's loopback too."""

    def relay(client):
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", port)) as server:
            other = {client: server, server: client}
            while data := (source := select.select(other, [], [])[0][0]).recv(1 << 16):
                other[source].sendall(data)

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=relay, args=listener.accept()[:1], daemon=True).start()

    with in_network_of(pid, lambda: socket.create_server(("127.0.0.1", port))) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield
        listener.shutdown(socket.SHUT_RDWR)
