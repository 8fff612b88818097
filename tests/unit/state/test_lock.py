import dataclasses
import subprocess
import sys
import threading
import time

import pytest

from boatyard.clouds.storage import Conflict, open_storage
from boatyard.state.holder import Holder
from boatyard.state.lock import Lease, Locked, LockState, break_lock, wait_until_free


@pytest.fixture
def home(tmp_path):
    return open_storage(str(tmp_path))


def take(home, on_loss=lambda: None):
    return Lease(home, LockState.read(home), "boatyard update cluster", on_loss)


def free(home, seconds=0):
    return wait_until_free(home, time.monotonic() + seconds, lambda _: None, threading.Event())


def held_by(home, until, **holder):
    someone = dataclasses.replace(Holder.this_process(), **holder)
    LockState(holder=someone, doing="boatyard delete cluster", until=until).written(home)


def test_a_held_lock_names_its_holder(home):
    lease = take(home)
    with pytest.raises(
        Locked, match=r"\(pid \d+\), who has been running `boatyard update cluster`"
    ):
        free(home)
    lease.release(["VPC/a"])
    assert (free(home).holder, free(home).made) == (None, ("VPC/a",))


def test_it_cannot_be_taken_if_someone_has_held_it_since_it_was_seen(home):
    take(home).release()
    seen = LockState.read(home)
    take(home).release()
    with pytest.raises(Conflict):
        Lease(home, seen, "", lambda: None)


def test_a_dead_holder_is_taken_over_at_once_only_on_its_own_machine(home, tmp_path):
    with subprocess.Popen([sys.executable, "-c", ""]) as dead:
        pass
    held_by(home, time.time() + 3600, pid=dead.pid)
    assert free(home).holder.pid == dead.pid

    for name, elsewhere in enumerate(({"host": "laptop"}, {"machine": "another container"})):
        other = open_storage(str(tmp_path / str(name)))
        held_by(other, time.time() + 3600, pid=dead.pid, **elsewhere)
        with pytest.raises(Locked):
            free(other)


def test_any_holder_is_taken_over_when_its_lease_ends(home):
    held_by(home, time.time() + 0.2, host="laptop")
    assert free(home, seconds=30).holder.host == "laptop"


def test_a_lease_is_renewed_until_it_is_broken_and_then_its_holder_is_told(home, monkeypatch):
    monkeypatch.setenv("BOATYARD_LEASE_SECONDS", "4")
    lost = threading.Event()
    lease = take(home, lost.set)
    first = LockState.read(home)
    while (renewed := LockState.read(home)).until == first.until:
        assert not lost.wait(0.05)

    break_lock(home, renewed)
    successor = take(home)
    assert lost.wait(30)
    lease.release()
    assert LockState.read(home).is_held
    successor.release(for_good=True)
    assert home.list() == []
