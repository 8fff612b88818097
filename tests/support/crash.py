"""Kills a real boatyard after one of its writes, and compares what the next run leaves."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from boatyard.sandbox.proxy import Faults, Proxy
from tests.support.comparable import difference, things, without_ids
from tests.support.objects import contents, described, stored_keys

# Steps that edit one policy or one group race, so runs differ in how often they write it.
RACING_WRITES = (".setIamPolicy", ".setNamedPorts")


class Point(NamedTuple):
    """A write by its name, since writes that run side by side come in a new order each time."""

    call: str
    number: int
    path: str = ""
    """If given, only the writes of this object count."""

    def __str__(self):
        return f"{self.call} #{self.number} {self.path}".strip()


class _Doomed(Proxy):
    """Calls `kill` in place of the reply to one write, and forwards nothing after it."""

    def __init__(self, upstream, point, kill):
        super().__init__(upstream)
        self._point, self._kill, self._turn = point, kill, threading.Lock()
        if not point.path:
            self.cut_after(point.number, kill, of=point.call)
        self._matches = 0

    def answer(self, call, headers):
        point = self._point
        if not point.path or str(call) != point.call:
            return super().answer(call, headers)
        # In turn, or the cut could fall on another object that is written beside this one.
        with self._turn:
            if point.path in unquote(call.target) + call.body.decode(errors="replace"):
                self._matches += 1
                if self._matches == point.number:
                    self.cut_after(1, self._kill, of=point.call)
            return super().answer(call, headers)


@contextmanager
def launcher():
    command = [sys.executable, "-m", "tests.support.crash_launcher"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], text=True, **pipes) as process:
        yield process


class Cluster:
    """One spec in one local cloud. It first goes through a clean apply and a clean delete."""

    def __init__(self, launcher, server, text, folder):
        self._launcher, self._server, self._folder = launcher, server, folder
        (folder / "cluster.yaml").write_text(text)
        self.points, self._clean = {}, {}
        server.reset()
        for verb in ("update", "delete"):
            with Proxy(server.url) as proxy:
                self._owner = self._succeed(proxy, verb, "--yes")["owner"]
            counts = Counter(map(str, proxy.writes))
            self.points[verb] = [
                Point(call, n + 1) for call, count in counts.items() for n in range(count)
            ]
            self._clean[verb] = self._resources()

    def crash_and_finish(self, verb, point, invisible_seconds=0):
        """Return whether the run was killed. With no `point`, it is not."""
        with Proxy(self._server.url, Faults(invisible_seconds=invisible_seconds)) as cloud:
            was_killed = bool(point) and self._crash(cloud, verb, point)
            cloud.faults = Faults()
            keys = stored_keys(self._server) if verb == "update" else {}
            settle = invisible_seconds and invisible_seconds + 1
            self._succeed(cloud, verb, "--yes", BOATYARD_SETTLE_SECONDS=str(settle))
            if keys:
                now = stored_keys(self._server)
                changed = [path for path in keys if keys[path] != now.get(path)]
                assert not changed, f"keys were made again: {changed}"
            differs = difference(self._clean[verb], self._resources())
            assert not differs, f"not what a clean run leaves:\n{differs}"
            left = self._succeed(cloud, verb)["changes"]
            assert left == [], f"the plan is not empty: {left}"
        return was_killed

    def _crash(self, cloud, verb, point):
        pid = Future()
        # A proxy of its own, so that nothing it had already sent arrives during the next run.
        with _Doomed(cloud.url, point, lambda: os.kill(pid.result(), signal.SIGKILL)) as doomed:
            environment = doomed.rewritten(cloud.rewritten(self._server.environment))
            code = self._run(environment, [verb, "--yes"], pid.set_result)
        sent = list(map(str, doomed.writes)).count(point.call)
        if code == 0 and point.call.endswith(RACING_WRITES) and 0 < sent < point.number:
            return False
        assert code == -signal.SIGKILL, f"it was not killed:\n{self._read('err')}"
        return True

    def _succeed(self, proxy, *words, **variables):
        code = self._run(proxy.rewritten(self._server.environment) | variables, words)
        assert code == 0, f"`{' '.join(words)}` exited with {code}:\n{self._read('err')}"
        return json.loads(self._read("out"))

    def _run(self, variables, words, started=lambda pid: None):
        verb, *flags = words
        folder = str(self._folder)
        own = {
            "HOME": folder,
            "BOATYARD_STATE_STORE": f"{folder}/state",
            # No renewal may add to the writes, and no takeover may rely on the lease's end.
            "BOATYARD_LEASE_SECONDS": "3600",
        }
        request = {
            "arguments": [verb, "cluster", "-f", f"{folder}/cluster.yaml", "-o", "json", *flags],
            "environment": os.environ | own | variables,
            "folder": folder,
        }
        print(json.dumps(request), file=self._launcher.stdin, flush=True)
        started(int(self._launcher.stdout.readline()))
        return int(self._launcher.stdout.readline())

    def _read(self, name):
        return (self._folder / name).read_text()

    def _resources(self):
        snapshot = self._server.snapshot()
        found = things(self._without_chance(snapshot))
        # `without_ids` leaves out instances and their disks, so they are at least counted.
        counts = Counter(kind for kind, text in found if "/lock.json" not in kind + text)
        sorts = Counter(kind.rpartition("/")[0] or kind for kind in counts.elements())
        listed = [f"{count} of {sort}" for sort, count in sorts.items()]
        return [*without_ids(found, self._owner), *listed, *self._buckets(snapshot)]

    def _without_chance(self, snapshot):
        """Without GKE's times, and with what each object holds in place of its hash."""
        for cluster in snapshot.get("container", {}).values():
            cluster.pop("createTime", None)
        for path, item, data in contents(self._server, snapshot):
            for of_the_bytes in ("ETag", "md5Hash", "size"):
                item.pop(of_the_bytes, None)
            item["content"] = described(path, data)
        return snapshot

    def _buckets(self, snapshot):
        if "storage" in snapshot:
            return []  # One call makes a bucket with all its settings.
        s3 = self._server.client("s3")
        settings = []
        for bucket in s3.list_buckets()["Buckets"]:
            for read in (s3.get_bucket_versioning, s3.get_public_access_block):
                try:
                    settings.append(str(read(Bucket=bucket["Name"]) | {"ResponseMetadata": None}))
                except s3.exceptions.ClientError as error:
                    settings.append(str(error))
        return settings
