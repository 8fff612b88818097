"""`Keypairs`, which `Cluster.keypairs` hands out."""

import functools
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace

from boatyard.clouds.storage import Storage
from boatyard.cloudup.options import Options
from boatyard.cloudup.plan import Plan
from boatyard.cloudup.planner import PlanError
from boatyard.cloudup.progress import Notice, Progress, ignore
from boatyard.cloudup.run import home_of
from boatyard.errors import BoatyardError
from boatyard.model.kubernetes.keys import KEYSETS_OF
from boatyard.node import layout
from boatyard.operate.keypairs.listing import (
    KeypairInfo,
    first_keyset,
    info,
    keyset_names,
    list_keypairs,
    read_keysets,
)
from boatyard.operate.keypairs.rotation import (
    EXPORT_AFTER,
    STAGES,
    Rotation,
    stage_before,
    standing,
)
from boatyard.operate.keypairs.steps import Edit
from boatyard.operate.keypairs.users import KeyUsers
from boatyard.operate.loading import LoadedSpec
from boatyard.operate.roll.lock import locked
from boatyard.operate.roll.run import RollOptions, roll
from boatyard.platforms.kubeadm.groups import RunningCluster, find_running_cluster
from boatyard.spec.kinds.group import Role
from boatyard.spec.spec import Spec
from boatyard.tasks.bucket.objects import VERSION

Infos = list[KeypairInfo]


@dataclass(frozen=True, kw_only=True)
class KeyOptions:
    """The flags of `create`, `promote`, `distrust` and `trust keypair`."""

    force: bool = False
    """Take the step even if it causes an outage."""
    dry_run: bool = False
    kubeconfig: str | None = None
    lock_timeout: float = 0


@dataclass(frozen=True)
class Keypairs:
    """The `keypair` commands. A `keyset` may be `all`, or kops' name for one.

    `create`, `promote`, `distrust` and `trust` return the keypairs that they changed.
    """

    _loaded: LoadedSpec
    _plan: Callable[[Options], Plan]
    _update: Callable[[Options, Progress], object]

    def get(self, *keysets: str, distrusted: bool = False) -> Infos:
        return list_keypairs(self._home, keyset_names(*keysets), distrusted)

    def create(
        self,
        keyset: str,
        how: KeyOptions | None = None,
        *,
        certificate: str | None = None,
        key: str | None = None,
        primary: bool = False,
    ) -> Infos:
        """Add a trusted keypair: a new one, or the one in these PEM texts."""
        from boatyard.operate.keypairs.given import new_pair

        how, names = how or KeyOptions(), keyset_names(keyset)
        if keyset == "all" and (primary or (certificate, key) != (None, None)):
            raise BoatyardError("--cert, --key and --primary are for one keyset. Name it.")
        pairs = {name: new_pair(name, certificate, key) for name in names}
        if primary and "key" in pairs[names[0]] and self._is_new(names[0]):
            return self._store_first(names[0], pairs[names[0]], how)
        with self._editing(names, how) as edit:
            for name, pair in pairs.items():
                id = edit.create(name, pair)
                if primary:
                    edit.promote(name, id)
        return edit.changed

    def promote(self, keyset: str, id: str | None = None, how: KeyOptions | None = None) -> Infos:
        """Make a keypair the one that signs. By default that is the newest after the primary."""
        ids = [] if id is None else [id]
        return self._step("promote", _names(keyset, ids), ids, how or KeyOptions())

    def distrust(self, keyset: str, *ids: str, how: KeyOptions | None = None) -> Infos:
        """Stop trusting keypairs. By default those are the ones from before the primary."""
        return self._step("distrust", _names(keyset, ids), ids, how or KeyOptions())

    def trust(self, keyset: str, *ids: str, how: KeyOptions | None = None) -> Infos:
        if not ids:
            raise BoatyardError("Give the ids. `boatyard get keypairs --distrusted` lists them.")
        return self._step("trust", _names(keyset, ids), ids, how or KeyOptions())

    def plan_rotation(self, *keysets: str, options: Options | None = None) -> Rotation:
        """Say which steps `rotate` has left, or raise the error for which it would not start."""
        options, names = options or Options(), keyset_names(*keysets)
        record, running = read_keysets(self._home, names), self._running(options)
        users = KeyUsers(running)
        if not users.has_groups:
            raise BoatyardError(
                "there is nothing to rotate yet. Run `boatyard update cluster --yes`."
            )
        names, left = standing(record, names, users)
        if running.discovery.ledger.terraform_kinds:
            raise BoatyardError(
                "Terraform manages this cluster, so boatyard cannot update it between the steps. "
                "Take each with `create`, `promote` and `distrust keypair`, and then run `update "
                "cluster --target terraform --yes`, `terraform apply` and `rolling-update cluster`."
            )
        plan = self._plan(options)
        if plan.guards:
            raise PlanError(plan.guards)
        # Even a step that is still to be applied, since an edit of the spec could come with it.
        if plan.changes:
            raise BoatyardError(
                f"there are changes that are not applied, such as to {plan.changes[-1].key}, "
                "and a rotation would apply them unseen. Run `boatyard update cluster` first."
            )
        return Rotation(self._spec.name, names, [], left)

    def rotate(
        self,
        *keysets: str,
        how: RollOptions | None = None,
        options: Options | None = None,
        progress: Progress = ignore,
        pause: bool = True,
    ) -> Rotation:
        """Go on with a rotation, or start one. With `pause`, stop where clients must catch up."""
        how, options = how or RollOptions(), options or Options()
        if how.groups or how.roles or how.force or how.cloudonly:
            raise BoatyardError(
                "A rotation drains every group. Leave out groups, roles, force, cloudonly."
            )
        planned = self.plan_rotation(*keysets, options=options)
        names, left, advice = planned.keysets, list(planned.left), ""
        done: list[str] = []
        if how.kubeconfig and "ca" in names and not pause:
            raise BoatyardError("--kubeconfig would stop working half way. Leave out --no-pause.")
        has_workers = any(name in KEYSETS_OF[Role.NODE] for name in names)
        while left and not (pause and advice):
            step = left.pop(0)
            progress(Notice(f"Rotating {', '.join(names)}: {step}."))
            if step == "update":
                self._update(options, progress)
            elif step == "roll":
                roll(self._running(options), how, options, progress, yes=True)
                if has_workers:
                    self._replace_early_nodes(how, options, progress)
                self._end_stage(names, options)
                advice = EXPORT_AFTER[stage_before(left)] if "ca" in names else ""
            else:
                if has_workers and not done and step != STAGES[0]:
                    self._replace_early_nodes(how, options, progress)
                self._stage(step, names, how, options)
            done.append(step)
        if not pause and advice:
            advice = "Run `boatyard export kubeconfig --admin`. Every earlier kubeconfig has ended."
        return Rotation(planned.cluster, names, done, left, advice)

    def _stage(self, step: str, names: Sequence[str], how: RollOptions, options: Options) -> None:
        from boatyard.operate.keypairs.given import new_pair

        flags = KeyOptions(kubeconfig=how.kubeconfig, lock_timeout=options.lock_timeout)
        if step != "create":
            self._step(step, names, (), flags, options)
            return
        with self._editing(names, flags, options) as edit:
            # Another run may have begun since this one looked.
            for name in (name for name in names if not edit.record.keysets[name].newer):
                edit.create(name, new_pair(name, None, None))

    def _replace_early_nodes(self, how: RollOptions, options: Options, progress: Progress) -> None:
        # Twice, since new APIServer nodes make the workers early in their turn.
        for _ in range(2):
            early = self._users(how.kubeconfig, options).early_nodes
            if not (groups := sorted(set(filter(None, early.values())))):
                return
            progress(Notice(f"Nodes of {', '.join(groups)} joined before the control plane did."))
            forced = replace(how, groups=groups, force=True)
            roll(self._running(options), forced, options, progress, yes=True)

    def _end_stage(self, names: Sequence[str], options: Options) -> None:
        keysets, users = read_keysets(self._home, names).keysets, self._users(None, options)
        for name in names:
            if behind := users.instances_before(name, keysets[name].step):
                raise BoatyardError(
                    f"the roll has left {behind[0]}, as it does where drainAndTerminate is false. "
                    "Replace such instances, and run the command again."
                )
        with self._locked(KeyOptions(lock_timeout=options.lock_timeout), options):
            record = read_keysets(self._home, names)
            for name in names:
                record.keysets[name].rolling = False
            record.write(self._home)

    def _step(
        self,
        verb: str,
        names: Sequence[str],
        ids: Sequence[str],
        how: KeyOptions,
        options: Options | None = None,
    ) -> Infos:
        with self._editing(names, how, options) as edit:
            change = {"promote": edit.promote, "distrust": edit.distrust, "trust": edit.trust}[verb]
            for name in names:
                keyset = edit.record.keysets[name]
                usual = keyset.newer[-1:] if verb == "promote" else keyset.older
                for id in ids or [one.id for one in usual]:
                    change(name, id)
        return edit.changed

    @contextmanager
    def _editing(
        self, names: Sequence[str], how: KeyOptions, options: Options | None = None
    ) -> Iterator[Edit]:
        """Yield an edit to store under the lock. Only a rotation gives its `options`."""
        run = options or Options(doing="a change of keypairs")
        users = functools.cache(lambda: self._users(how.kubeconfig, run))
        read_keysets(self._home, names)  # Without keys, there may be no bucket to lock in.
        with self._locked(how, run):
            yield (
                edit := Edit(self._home, names, None if how.force else users, options is not None)
            )
            if not how.dry_run:
                edit.store()

    def _is_new(self, name: str) -> bool:
        paths = {one.path for one in self._home.list(layout.CONTROL_PLANE)}
        return paths.isdisjoint((VERSION, layout.key_path(name)))

    def _store_first(self, name: str, pair: dict[str, str], how: KeyOptions) -> Infos:
        """Store the key that the cluster will be built with."""
        keyset, data = first_keyset(name, pair), json.dumps(pair).encode()
        if not how.dry_run:
            self._home.create()
            with self._locked(how, Options(doing="a change of keypairs")):
                self._home.write(layout.key_path(name), data, replacing=None, secret=True)
        return [info(name, keyset, keyset.signer)]

    def _locked(self, how: KeyOptions, options: Options) -> AbstractContextManager[None]:
        if how.dry_run:
            return nullcontext()
        return locked(self._home, options.doing, how.lock_timeout, lambda _: None, options.stop)

    def _users(self, kubeconfig: str | None, options: Options) -> KeyUsers:
        return KeyUsers(self._running(options), kubeconfig)

    def _running(self, options: Options) -> RunningCluster:
        return find_running_cluster(self._spec, options)

    @functools.cached_property
    def _spec(self) -> Spec:
        if not isinstance(spec := self._loaded.valid_spec, Spec):
            raise BoatyardError(
                f"{spec.name} is a GKE cluster, whose keys are Google's. Run `gcloud container "
                f"clusters update {spec.name} --start-credential-rotation`."
            )
        self._loaded.spec_update()  # It refuses files that would make this another cluster.
        return spec

    @functools.cached_property
    def _home(self) -> Storage:
        return home_of(self._spec, Options())


def _names(keyset: str, ids: Sequence[str]) -> list[str]:
    if keyset == "all" and ids:
        raise BoatyardError("An id belongs to one keyset. Name that in place of `all`.")
    return keyset_names(keyset)
