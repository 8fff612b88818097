"""`cluster.maintenance`: upgrading a cluster, deleting one instance, and dumping its state."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from boatyard.cloudup.options import Options
from boatyard.cloudup.progress import Notice, Progress, ignore
from boatyard.cloudup.writing import Result
from boatyard.errors import BoatyardError
from boatyard.operate.boots import boot_lines
from boatyard.operate.dump import MOST_CONSOLES, dump
from boatyard.operate.loading import LoadedSpec
from boatyard.operate.roll.instance import InstanceDeletion, delete_instance
from boatyard.operate.roll.nodes import node_client
from boatyard.operate.roll.options import RollOptions
from boatyard.operate.roll.plan import GroupPlan, plan_roll
from boatyard.operate.roll.run import roll
from boatyard.operate.roll.versions import older_kubelets
from boatyard.operate.upgrade import Upgrade, upgrade
from boatyard.operate.validate import validate
from boatyard.platforms.kubeadm.groups import RunningCluster
from boatyard.spec.spec import Spec
from boatyard.state.roll_journal import Journal


@dataclass(frozen=True)
class Maintenance:
    """`upgrade cluster`, `reconcile cluster`, `delete instance` and `toolbox dump`."""

    _loaded: LoadedSpec
    _running: Callable[[Options], RunningCluster]
    _update: Callable[[Options, Progress], Result]

    def plan_upgrade(self, kubernetes_version: str | None = None) -> Upgrade:
        """Propose the next versions. Nothing is written."""
        return upgrade(self._loaded, kubernetes_version, yes=False)

    def upgrade(self, kubernetes_version: str | None = None) -> Upgrade:
        """Store the next versions. Load the cluster again to apply them."""
        return upgrade(self._loaded, kubernetes_version, yes=True)

    def plan_reconcile(self, how: RollOptions | None = None) -> list[GroupPlan]:
        """Say which instances are out of date already. `Cluster.plan` says what an apply adds."""
        how, options = how or RollOptions(), Options()
        running, older = self._running(options), {}
        if not how.cloudonly and any(group.exists for group in running.groups):
            # A preview is of use while the API is down, too.
            with contextlib.suppress(BoatyardError):
                older = older_kubelets(running, node_client(running, how.kubeconfig, options.stop))
        return plan_roll(running, running.groups, Journal.read(running.home), False, older)

    def reconcile(
        self,
        how: RollOptions | None = None,
        options: Options | None = None,
        progress: Progress = ignore,
    ) -> list[str]:
        """Apply, roll the control plane and then the rest, and validate. Return what was replaced.

        Each step plans from what exists, so a second call goes on where the first one stopped.
        """
        how, options = how or RollOptions(), options or Options()
        if how.groups or how.roles or how.force:
            raise BoatyardError("`reconcile` takes no groups, roles or force. Use `roll`.")
        if not isinstance(self._loaded.valid_spec, Spec):
            self._running(options)  # It says what to do on GKE, before anything is applied.
        self._update(options, progress)
        running = self._running(options)
        replaced: list[str] = []

        def roll_step(name: str, step: RollOptions) -> None:
            progress(Notice(f"Rolling {name}."))
            replaced.extend(roll(running, step, options, progress, yes=True).replaced or ())

        roll_step("the control plane", replace(how, roles=["control-plane"]))
        roll_step("the other groups", how)
        if how.cloudonly:
            return replaced
        wait, count = how.validation_timeout, how.validate_count
        result = validate(running, wait, how.kubeconfig, options.stop, progress, count=count)
        if how.fail_on_validate_error and not result.valid:
            lines = [f"the cluster did not validate within {wait:g}s."]
            lines += [each.message for each in result.failures]
            raise BoatyardError("\n  ".join(lines + boot_lines(result.boots)))
        # Last, when every node has joined and so shows its version.
        if any(plan.due and plan.pace.replaces for plan in self.plan_reconcile(how)):
            roll_step("the nodes that joined too early", replace(how, older_kubelets=True))
        return replaced

    def plan_instance_deletion(self, name: str, how: RollOptions | None = None) -> InstanceDeletion:
        """Find an instance by its id or its Node's name, and say whether it can go."""
        how, options = how or RollOptions(), Options()
        running = self._running(options)
        return delete_instance(running, name, how, options, ignore, surge=False, yes=False)

    def delete_instance(
        self,
        name: str,
        how: RollOptions | None = None,
        options: Options | None = None,
        progress: Progress = ignore,
        *,
        surge: bool = True,
    ) -> InstanceDeletion:
        """Drain and end an instance. With `surge`, a worker's replacement joins first."""
        how, options = how or RollOptions(), options or Options()
        running = self._running(options)
        return delete_instance(running, name, how, options, progress, surge=surge, yes=True)

    def dump(
        self,
        *,
        kubeconfig: str | None = None,
        cloudonly: bool = False,
        most_consoles: int = MOST_CONSOLES,
    ) -> dict[str, Any]:
        """Return the resources, instances, consoles and failures, as `toolbox dump` prints them."""
        running, documents = self._running(Options()), self._loaded.own_documents()
        return dump(running, documents, kubeconfig, cloudonly, most_consoles)
