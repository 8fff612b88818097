"""`Cluster`: every use case, as a call that returns a value. See docs/reference/python-api.md.

No call prints or exits. Each raises `BoatyardError`, and a long one reports to `progress`.
What a preview does not need is imported by the call that needs it, so that a preview starts sooner.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from boatyard.clouds.connections import sharing_clients
from boatyard.cloudup.options import Options, Request
from boatyard.cloudup.plan import Plan
from boatyard.cloudup.planner import PlanError
from boatyard.cloudup.progress import Progress, ignore
from boatyard.cloudup.review.checks import check_offline
from boatyard.cloudup.review.fail_on import refusals
from boatyard.cloudup.run import Run, home_of
from boatyard.cloudup.saved_plan import SavedPlan, SpecSource, StalePlanError
from boatyard.cloudup.writing import Result, carry_out
from boatyard.errors import BoatyardError
from boatyard.operate.diff import diff
from boatyard.operate.loading import LoadedSpec, load, store_at
from boatyard.operate.plans import deletion_guards, plan_request
from boatyard.platforms import PLATFORMS, compile_spec
from boatyard.platforms.kubeadm.groups import RunningCluster, find_running_cluster
from boatyard.spec.spec import BaseSpec
from boatyard.spec.yaml.source import read_sources
from boatyard.state.lock import LockState, break_lock
from boatyard.state.store import Store

if TYPE_CHECKING:
    from networkx import DiGraph

    from boatyard.operate.assets.asset import AssetList
    from boatyard.operate.fleet.comparison import Comparison
    from boatyard.operate.keypairs.calls import Keypairs
    from boatyard.operate.maintenance import Maintenance
    from boatyard.operate.roll.run import RollOptions, RollReport
    from boatyard.operate.secrets.secrets import Secrets
    from boatyard.operate.secrets.ssh_keys import SshKeys
    from boatyard.operate.snapshots import Snapshots
    from boatyard.operate.terraform import WrittenTerraform
    from boatyard.operate.validate import Validation

StateStore = str | os.PathLike[str] | Store | None


class Cluster:
    """One cluster's spec, and all that can be done with it."""

    def __init__(self, loaded: LoadedSpec) -> None:
        self._loaded = loaded

    @classmethod
    def from_files(
        cls,
        *paths: str | Path,
        name: str | None = None,
        state: StateStore = None,
        allow_unsupported: bool = False,
        lenient: bool = False,
    ) -> Self:
        """Load files or folders, as `-f` does. An apply makes them the cluster's stored spec.

        `state` is the state store, by default the one that the environment names. With `lenient`,
        an invalid spec can still be deleted or unlocked, and other calls raise `SpecError`.
        """
        sources, store = read_sources(paths), store_at(state)
        loaded = load(sources, store, name, allow_unsupported=allow_unsupported, lenient=lenient)
        return cls(replace(loaded, paths=[str(path) for path in paths]))

    @classmethod
    def from_store(
        cls,
        name: str,
        *,
        state: StateStore = None,
        allow_unsupported: bool = False,
        lenient: bool = False,
    ) -> Self:
        """Load a stored spec. An apply is refused if someone has stored another spec since.

        The keywords are those of `from_files`.
        """
        store = store_at(state)
        stored = store.existing(name)
        loaded = load(
            [stored.source], store, name, allow_unsupported=allow_unsupported, lenient=lenient
        )
        return cls(replace(loaded, stored=stored))

    @staticmethod
    def unregister(name: str, *, state: StateStore = None, dry_run: bool = False) -> None:
        """Remove a stored spec and its revisions, and leave the cloud as it is."""
        store = store_at(state)
        stored = store.existing(name)
        if refusal := next(deletion_guards(name, [stored.source]), None):
            raise BoatyardError(refusal)
        if not dry_run:
            store.remove(name, stored)

    @property
    def spec(self) -> BaseSpec:
        return self._loaded.spec

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def warnings(self) -> Sequence[str]:
        """The warnings from loading the spec."""
        return self._loaded.problems or self.spec.warnings

    @property
    def secrets(self) -> Secrets:
        """The secrets that its instances read."""
        from boatyard.operate.secrets.secrets import Secrets

        return Secrets(self._loaded)

    @property
    def ssh_keys(self) -> SshKeys:
        """The SSH public keys in its stored spec."""
        from boatyard.operate.secrets.ssh_keys import SshKeys

        return SshKeys(self._loaded)

    # Offline.

    def compile(self, options: Options | None = None) -> DiGraph[str]:
        """Return the graph of task keys, with an edge from each task to those that need it.

        Each node has a `task`, a `lifecycle` and `origins`. The call is offline.
        """
        return compile_spec(self._loaded.valid_spec, (options or Options()).lifecycles).dag

    def terraform(
        self, options: Options | None = None, *, module: bool = False
    ) -> dict[str, str | bytes]:
        """Render Terraform offline, and return each file by its path.

        A `.tf` file is text, and the files under `data/` are bytes.
        """
        from boatyard.operate.terraform import render

        graph = compile_spec(self._loaded.valid_spec, (options or Options()).lifecycles)
        check_offline(PLATFORMS[self.spec.cloud], self.spec, graph)
        files = render(self.spec, graph, module=module)
        return {path: data.decode() if "/" not in path else data for path, data in files.items()}

    def diff(self, old: Cluster | None, options: Options | None = None) -> Plan:
        """Compare this spec with `old` offline, as `diff` does. The plan cannot be applied."""
        before = old._loaded.valid_spec if old else None
        return diff(before, self._loaded.valid_spec, options or Options())

    def compare(self, other: Cluster) -> Comparison:
        """Say how another cluster on the same cloud differs from this one, their names aside."""
        from boatyard.operate.fleet.comparison import compare

        return compare(self._loaded.valid_spec, other._loaded.valid_spec)

    # What the machines download.

    def addons(self) -> list[dict[str, Any]]:
        """Return the charts and objects that the control plane applies, in order. It is offline."""
        from boatyard.operate.addons import published_addons
        from boatyard.operate.assets.listing import kubeadm_spec

        return published_addons(kubeadm_spec(self._loaded.valid_spec))

    def assets(self, *, offline: bool = False) -> AssetList:
        """List the files, charts, images and packages. Unless `offline`, charts are fetched."""
        from boatyard.operate.assets.listing import list_assets

        return list_assets(self._loaded.valid_spec, offline)

    def copy_assets(
        self, progress: Progress = ignore, *, files_to: str | Path | None = None
    ) -> AssetList:
        """Copy the assets that the spec's mirrors lack, as `get assets --copy` does."""
        from boatyard.operate.assets.copying import copy_assets

        return copy_assets(self._loaded.valid_spec, str(files_to) if files_to else None, progress)

    # Reading the cloud.

    def plan(self, options: Options | None = None) -> Plan:
        """Compare the cloud with the spec. Nothing is written."""
        return self._plan(Request("update", options or Options())).plan

    def plan_deletion(
        self, options: Options | None = None, *, delete_volumes: bool = False
    ) -> Plan:
        """Preview `delete cluster`. Nothing is written."""
        request = Request("delete", options or Options(), delete_volumes=delete_volumes)
        return self._plan(request).plan

    def plan_group_deletion(self, group: str, options: Options | None = None) -> Plan:
        """Preview `delete instancegroup`. Nothing is written."""
        return self._plan(Request("delete-group", options or Options(), group)).plan

    def check(self, plan: Plan | SavedPlan, options: Options | None = None) -> Plan:
        """Plan the same again, and raise `StalePlanError` unless that gives the same plan."""
        run = self._plan(*_to_repeat(plan, options))
        if run.refusal:
            raise run.refusal
        return run.plan

    def save_plan(self, plan: Plan, path: str | Path) -> None:
        """Write a plan of an update to a file, for `SavedPlan.read` or `update cluster --plan`."""
        loaded, path = self._loaded, Path(path)
        if plan.basis and plan.basis.request.goal != "update":
            raise BoatyardError("Only the plan of an update can be saved.")
        fail_on = plan.basis.request.options.fail_on if plan.basis else ()
        if refused := list(refusals(plan, fail_on)):
            raise PlanError(refused)  # The file does not keep `fail_on`.
        if path.resolve() in {Path(source.name).resolve() for source in loaded.sources}:
            raise BoatyardError(f"--save-plan would overwrite {path}, which is part of the spec.")
        files = [name if name == "-" else str(Path(name).absolute()) for name in loaded.paths]
        store = loaded.store.url if loaded.store else ""
        source = SpecSource(name=self.name, store=store, files=files)
        SavedPlan.of(plan, source, loaded.allow_unsupported).write(path)

    # Writing, under the cluster's lock.

    def apply(
        self, plan: Plan | SavedPlan, options: Options | None = None, progress: Progress = ignore
    ) -> Result:
        """Plan again under the lock, and apply only if that gives the same plan.

        `options` are added to the plan's own.
        """
        request, expected = _to_repeat(plan, options)
        return self._carry_out(request, progress, expected)

    def update(self, options: Options | None = None, progress: Progress = ignore) -> Result:
        """Plan and apply in one step, which reads the cloud only once."""
        return self._carry_out(Request("update", options or Options()), progress)

    def delete(
        self,
        options: Options | None = None,
        progress: Progress = ignore,
        *,
        delete_volumes: bool = False,
    ) -> Result:
        """Delete the cluster and then its stored spec."""
        request = Request("delete", options or Options(), delete_volumes=delete_volumes)
        return self._carry_out(request, progress)

    def delete_group(
        self, group: str, options: Options | None = None, progress: Progress = ignore
    ) -> Result:
        """Delete one instance group from the cloud, and then from the stored spec."""
        return self._carry_out(Request("delete-group", options or Options(), group), progress)

    def write_terraform(
        self,
        out: str | Path,
        options: Options | None = None,
        progress: Progress = ignore,
        *,
        module: bool = False,
        imports: bool = False,
        hand_over: bool = False,
    ) -> WrittenTerraform:
        """Write Terraform to a folder, as `--target terraform` does.

        `hand_over` is that command's `--yes`: it makes the keys, and records that Terraform manages
        the cluster. The options `fail_on`, `adopt` and `take_from_terraform` are refused.
        """
        from boatyard.operate.terraform import write_terraform

        request = Request("hand-over", self._loaded.with_store_folder(options or Options()))
        return write_terraform(
            self._loaded.valid_spec,
            Path(out),
            request.options,
            module=module,
            imports=imports,
            hand_over=(lambda: self._carry_out(request, progress)) if hand_over else None,
        )

    def unlock(self) -> str | None:
        """Free a lock that a dead run left behind. Return whose it was, if it was held."""
        home = home_of(self.spec, self._loaded.with_store_folder(Options()))
        state = LockState.read(home)
        if state.holder is None or not state.until:
            return None
        break_lock(home, state)
        return str(state)

    # A running cluster.

    @property
    def keypairs(self) -> Keypairs:
        """The calls that list and rotate the CAs and the service-account key."""
        from boatyard.operate.keypairs.calls import Keypairs

        return Keypairs(self._loaded, self.plan, self.update)

    def instances(self, progress: Progress = ignore) -> list[dict[str, Any]]:
        """List the instances, as `get instances -o json` does."""
        from boatyard.operate.roll.plan import instances

        return instances(self._running(Options()), progress)

    def validate(
        self,
        wait: float = 0,
        kubeconfig: str | None = None,
        progress: Progress = ignore,
        **patience: Any,
    ) -> Validation:
        """Check the groups, nodes and system pods, for up to `wait` seconds until all is well.

        The keywords are `count`, `interval` and `max_unready_nodes`.
        """
        from boatyard.operate.validate import validate

        options = Options()
        return validate(
            self._running(options), wait, kubeconfig, options.stop, progress, **patience
        )

    def plan_roll(self, how: RollOptions | None = None) -> RollReport:
        """Say which instances are out of date, and why."""
        from boatyard.operate.roll.run import RollOptions, roll

        return roll(self._running(Options()), how or RollOptions(), Options(), ignore, yes=False)

    def roll(
        self,
        how: RollOptions | None = None,
        options: Options | None = None,
        progress: Progress = ignore,
    ) -> RollReport:
        """Replace the instances that are out of date, a few at a time."""
        from boatyard.operate.roll.run import RollOptions, roll

        options = options or Options()
        return roll(self._running(options), how or RollOptions(), options, progress, yes=True)

    @property
    def maintenance(self) -> Maintenance:
        """The calls that upgrade and reconcile the cluster, delete an instance and make a dump."""
        from boatyard.operate.maintenance import Maintenance

        return Maintenance(self._loaded, self._running, self.update)

    @property
    def snapshots(self) -> Snapshots:
        """The calls that list, take and restore snapshots of etcd."""
        from boatyard.operate.snapshots import Snapshots

        return Snapshots(self._loaded)

    def _running(self, options: Options) -> RunningCluster:
        self._loaded.spec_update()  # It refuses files that would make this another cluster.
        return find_running_cluster(self._loaded.valid_spec, options)

    @sharing_clients()
    def _plan(self, request: Request, expected: SavedPlan | None = None) -> Run:
        run = plan_request(self._loaded, request)
        changed = expected and expected.changed_since(run.plan)
        return replace(run, refusal=StalePlanError(changed)) if changed else run

    @sharing_clients()
    def _carry_out(
        self, request: Request, progress: Progress, expected: SavedPlan | None = None
    ) -> Result:
        options = self._loaded.with_store_folder(request.options)
        home = home_of(self.spec, options)
        return carry_out(lambda: self._plan(request, expected), home, options, progress)


def _to_repeat(plan: Plan | SavedPlan, options: Options | None) -> tuple[Request, SavedPlan]:
    """Return the request that gave a plan, and the plan as it is compared with the next."""
    if isinstance(plan, SavedPlan):
        request, expected = Request("update", plan.flags.options()), plan
    else:
        expected = SavedPlan.of(plan)
        assert plan.basis
        request = plan.basis.request
    if options:
        request = replace(request, options=options.added_to(request.options))
    return request, expected
