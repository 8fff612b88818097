"""Listing, taking and restoring snapshots of etcd. `node/snapshot_requests.py` is the other end."""

import contextlib
import json
import re
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from boatyard.clouds.retry import pauses, sleep
from boatyard.clouds.storage import Storage
from boatyard.cloudup.options import Options
from boatyard.cloudup.progress import Notice, Progress, ignore
from boatyard.cloudup.run import home_of
from boatyard.errors import BoatyardError
from boatyard.node import layout
from boatyard.operate.console import cleaned
from boatyard.operate.loading import LoadedSpec
from boatyard.operate.roll.lock import locked
from boatyard.spec.spec import Spec

Json = dict[str, Any]
Answers = dict[str, Json]

STAMP = "%Y%m%dT%H%M%SZ"
NO_ANSWER = (
    "A member answers once its boot has reached its volumes, and only from boot revision 2 on. "
    "`boatyard validate cluster` shows where each stands."
)


@dataclass(frozen=True)
class EtcdSnapshot:
    """One snapshot, as `get snapshots` lists it."""

    name: str
    """The time at which it was taken, such as `20260115T093000Z`."""
    parts: dict[str, str]
    """By etcd cluster, its newest snapshot up to that time, which a restore gives it."""
    requested: bool
    """Whether a command asked for it, so that it is not thinned out after a day."""

    @property
    def time(self) -> datetime:
        return datetime.strptime(self.name, STAMP).replace(tzinfo=UTC)

    def to_json(self) -> Json:
        return {**vars(self), "time": self.time.isoformat()}


@dataclass(frozen=True)
class Restore:
    """What `restore snapshot` did, or would do."""

    name: str
    parts: dict[str, str]
    members: Sequence[str]
    """The control-plane groups."""
    resumed: bool = False
    """Whether an earlier run began this restore, so that nothing is restored a second time."""
    kept: str | None = None
    """The snapshot of the data that it replaced. There is none if the API was down."""
    ended: bool = False
    """Whether that earlier restore had ended already, so that the cluster has run on since."""


class Snapshots:
    """A cluster's snapshots. These calls reach only the bucket, never the Kubernetes API."""

    def __init__(self, loaded: LoadedSpec) -> None:
        self._loaded = loaded

    def list(self) -> Sequence[EtcdSnapshot]:
        """Return the snapshots, oldest first."""
        taken: dict[str, list[str]] = {}
        requested = set()
        for one in self._home.list(layout.SNAPSHOTS):
            if found := re.search(r"([^/]+)/(\d{8}T\d{6}Z)\.(db\.gz|keep)$", one.path):
                if found[3] == "keep":
                    requested.add(found[2])
                else:
                    taken.setdefault(found[1], []).append(found[2])
        return [
            EtcdSnapshot(name, dict(_newest_up_to(name, taken)), name in requested)
            for name in taken.get("main", ())
        ]

    def create(
        self, options: Options | None = None, progress: Progress = ignore, *, timeout: float = 300
    ) -> EtcdSnapshot:
        """Have one member take a snapshot of each etcd cluster now, and wait for it."""
        members = self._members()
        with self._asking("snapshot", options, progress, timeout) as request:
            try:
                request.send(id=_new_id(), groups=members)
                answers = request.wait("a member to take the snapshot", _snapshot_in, NO_ANSWER)
            finally:
                request.withdraw()
        return self._named(_snapshot_in(answers) or "")

    def plan_restore(self, name: str) -> Restore:
        """Say what `restore` would do. Nothing is written."""
        begun = _read(self._home, layout.request_path("restore"))
        if not begun.get("confirmed"):
            return Restore(name, self._named(name).parts, self._members())
        answers = _answers(self._home, "restore", begun)
        if (other := begun["snapshots"]["main"]) == name:
            ended = _all_in("running")(answers)
            return Restore(name, begun["snapshots"], begun["groups"], resumed=True, ended=ended)
        # Once all have the same data, another restore may follow, even if no API server came up.
        if not _all_in("restored", "running")(answers):
            raise BoatyardError(
                f"An earlier run began to restore {other}. Finish that first, with "
                f"`boatyard restore snapshot {other} --yes`, which restores nothing twice."
            )
        return Restore(name, self._named(name).parts, self._members())

    def restore(
        self,
        name: str,
        options: Options | None = None,
        progress: Progress = ignore,
        *,
        timeout: float = 900,
    ) -> Restore:
        """Put a snapshot in the place of etcd's data on every member, and wait for the API."""
        self.plan_restore(name)
        with self._asking("restore", options, progress, timeout) as request:
            plan = self.plan_restore(name)
            if not plan.resumed:
                _prepare(request, plan)
                request.send(**{**request.body, "confirmed": True})
            advice = (
                "The members go on by themselves. Run the command again to wait for them; "
                "`boatyard validate cluster` shows where each stands."
            )
            if undo := _snapshot_in(_answers(self._home, "restore", request.body)):
                advice += f" If the API stays down, restoring {undo} undoes this."
            answers = request.wait("every member to restore and start", _all_in("running"), advice)
            request.withdraw()
        return replace(plan, kept=_snapshot_in(answers))

    @cached_property
    def _home(self) -> Storage:
        spec = self._loaded.valid_spec
        if not isinstance(spec, Spec):
            raise BoatyardError(f"{spec.name} is a GKE cluster, whose etcd Google keeps.")
        self._loaded.spec_update()  # It refuses files that would make this another cluster.
        return home_of(spec, Options())

    def _members(self) -> Sequence[str]:
        """Those that were applied, which the spec may be ahead of."""
        if members := sorted(_read(self._home, layout.MEMBERS).keys() - {"dns"}):
            return members
        raise BoatyardError("There is no control plane yet. Run `boatyard update cluster --yes`.")

    def _named(self, name: str) -> EtcdSnapshot:
        if found := next((each for each in self.list() if each.name == name), None):
            return found
        raise BoatyardError(f"There is no snapshot {name}. `boatyard get snapshots` lists them.")

    @contextlib.contextmanager
    def _asking(
        self, kind: str, options: Options | None, progress: Progress, timeout: float
    ) -> Iterator["_Request"]:
        def tell(text: str) -> None:
            progress(Notice(text))

        options = options or Options()
        with locked(self._home, options.doing, options.lock_timeout, tell, options.stop):
            yield _Request(self._home, kind, timeout, tell)


class _Request:
    """The request of one kind that stands in the bucket. Only with the cluster's lock."""

    def __init__(
        self, home: Storage, kind: str, timeout: float, tell: Callable[[str], None]
    ) -> None:
        self._home, self._kind, self._timeout, self._tell = home, kind, timeout, tell
        self._path = layout.request_path(kind)
        stored = home.read(self._path)
        self._version = stored.version if stored else None
        self.body = _read(home, self._path)

    def send(self, **body: Any) -> None:
        data = json.dumps(body).encode()
        self._version = self._home.write(self._path, data, replacing=self._version)
        self.body = body

    def withdraw(self) -> None:
        # With the version, so that a run that has lost the lock leaves the next one's alone.
        if self._version:
            self._home.delete(self._path, version=self._version)

    def wait(self, what: str, is_over: Callable[[Answers], object], advice: str) -> Answers:
        deadline, pause, told = time.monotonic() + self._timeout, pauses(), ""
        while not is_over(answers := _answers(self._home, self._kind, self.body)):
            if (left := deadline - time.monotonic()) <= 0:
                raise BoatyardError(
                    f"waited {self._timeout:g}s for {what}. {_states(answers)}.\n{advice}"
                )
            if _states(answers) != told:
                self._tell(f"Waiting for {what}. {(told := _states(answers))}.")
            sleep(min(next(pause), left))
        return answers


def _answers(home: Storage, kind: str, request: Json) -> Answers:
    found = {group: _read(home, layout.answer_path(kind, group)) for group in request["groups"]}
    return {name: one if one.get("id") == request["id"] else {} for name, one in found.items()}


def _prepare(request: _Request, plan: Restore) -> None:
    """Have every member unpack the snapshots. If one cannot, take the request back."""
    is_ready, untouched = _all_in("ready"), "Nothing was stopped or replaced."
    try:
        request.send(id=_new_id(), groups=plan.members, snapshots=plan.parts, confirmed=False)
        answers = request.wait(
            "every member to unpack the snapshot",
            lambda answers: is_ready(answers) or any(one.get("error") for one in answers.values()),
            f"{untouched} {NO_ANSWER}",
        )
        if not is_ready(answers):
            raise BoatyardError(f"{plan.name} cannot be restored. {_states(answers)}.\n{untouched}")
    except BaseException:
        request.withdraw()
        raise


def _all_in(*states: str) -> Callable[[Answers], bool]:
    return lambda answers: all(one.get("state") in states for one in answers.values())


def _snapshot_in(answers: Answers) -> str | None:
    return next((one["snapshot"] for one in answers.values() if one.get("snapshot")), None)


def _states(answers: Answers) -> str:
    def state(answer: Json) -> str:
        said = answer.get("error") or answer.get("state") or ("asked" if answer else "no answer")
        return " ".join(cleaned(str(said)))

    return "; ".join(f"{group}: {state(answer)}" for group, answer in answers.items())


def _newest_up_to(name: str, taken: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    for cluster, stamps in taken.items():
        if earlier := [each for each in stamps if each <= name]:
            yield cluster, max(earlier)


def _new_id() -> str:
    return f"{datetime.now(UTC).strftime(STAMP)}-{secrets.token_hex(4)}"


def _read(home: Storage, path: str) -> Json:
    stored = home.read(path)
    try:
        return dict(json.loads(stored.data)) if stored else {}
    except (ValueError, TypeError) as error:
        raise BoatyardError(f"{home.url}/{path} is damaged ({error}).") from error
