"""Passes over clusters whose Ingresses, Services and ingress UID come from the running cluster.

Until the Ingresses, the Services and the UID have been listed once, a pass leaves the load
balancers alone and reconciles the rest. Without --yes, nothing is written to the cluster. The first
UID is the spec's, and later ones are kept in `live-ingresses.json`. A missing or empty UID is
written back, and an invalid one is left for the user to correct.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from boatyard.clouds import errors
from boatyard.clouds.connections import closing_clients
from boatyard.clouds.kubernetes import Kube, Object
from boatyard.cloudup.apply import describe
from boatyard.cloudup.compile import owner_of
from boatyard.cloudup.options import Options
from boatyard.cloudup.run import home_of
from boatyard.errors import BoatyardError
from boatyard.model.gce.common import ingress_uid
from boatyard.model.gce.ingress import address_of
from boatyard.spec.kinds.ingress import is_uid
from boatyard.spec.live import Form, essence, full_name
from boatyard.spec.spec import BaseSpec, Spec
from boatyard.state.ingress_record import IngressRecord
from boatyard.watch.live.forms import Chooser, load_balancers
from boatyard.watch.live.objects import CONFIG_MAPS, INGRESSES, UID_MAP, LiveObjects
from boatyard.watch.monitor import Monitor
from boatyard.watch.pass_result import Pass

FIRST_LIST_SECONDS = 2
_MAP = "The ConfigMap kube-system/ingress-uid"


class LiveIngresses:
    """Each cluster is reached through the kubeconfig's context of its name, and no other."""

    def __init__(
        self,
        kubeconfig: Path | None,
        poke: Callable[[str], object],
        options: Options,
        monitor: Monitor,
        *,
        yes: bool,
        allow_unsupported: bool = False,
    ) -> None:
        self._kubeconfig, self._poke, self._options = kubeconfig, poke, options
        self._monitor, self._yes, self._allow_unsupported = monitor, yes, allow_unsupported
        self._clusters: dict[str, tuple[bytes, LiveObjects]] = {}

    def reconcile(self, spec: BaseSpec, one_pass: Callable[[BaseSpec], Pass]) -> Pass:
        """Calls `one_pass` with the live objects in the spec, if it opts in. It never raises."""
        if not (isinstance(spec, Spec) and spec.lacks_live_ingresses):
            self.forget(spec.name)
            return one_pass(spec)
        live = self._connected(spec.name)
        if live is None:
            # Such a spec ignores the load balancers, and may build the cluster that we wait for.
            return one_pass(spec)
        try:
            with closing_clients():
                return self._reconcile(spec, live, one_pass)
        except Exception as error:
            failure = Pass(error=describe(error))
            self._monitor.record(spec.name, failure)
            return failure

    def forget(self, name: str) -> None:
        if known := self._clusters.pop(name, None):
            known[1].stop.set()

    def _warn(self, name: str, message: str) -> None:
        self._monitor.log("ingress", "warning", cluster=name, message=message)

    def _connected(self, name: str) -> LiveObjects | None:
        """None until everything has been listed once. A renewed kubeconfig is taken up here."""
        warn, left = partial(self._warn, name), "The load balancers are left as they are"
        if self._kubeconfig is None:
            warn(f"{left}: their Ingresses are in the cluster. Add --kubeconfig.")
            return None
        try:
            content = self._kubeconfig.read_bytes()
            if name not in self._clusters or self._clusters[name][0] != content:
                kube = Kube.from_kubeconfig(self._kubeconfig, context=name)
                self.forget(name)
                self._clusters[name] = content, LiveObjects(name, kube, self._poke, warn)
        except (OSError, BoatyardError) as error:
            warn(f"{left}: {error}")
            return None
        live = self._clusters[name][1]
        if live.synced.wait(FIRST_LIST_SECONDS):
            return live
        warn(f"{left} until the Ingresses, the Services and the UID have been listed.")
        return None

    def _reconcile(self, base: Spec, live: LiveObjects, one_pass: Callable[[Spec], Pass]) -> Pass:
        record = IngressRecord.read(home_of(base, self._options))
        ingresses, services, uid_map = live.read([form.ingress for form in record.forms.values()])
        uid = self._uid(base, live.kube, uid_map, record.uid)
        chooser = Chooser(base, uid, self._options, self._allow_unsupported)
        essences = [essence(one, INGRESSES.kind) for one in ingresses]
        forms = chooser.choose(essences, services, record.forms)
        for warning in chooser.warnings:
            self._warn(base.name, warning)
        result = one_pass(chooser.spec(forms))
        if result.outcome:
            record.write(uid, forms)
            self._write_addresses(result, chooser, forms, live.kube, ingresses)
        return result

    def _uid(self, spec: Spec, kube: Kube, uid_map: Object | None, recorded: str) -> str:
        found: str = (uid_map or {}).get("data", {}).get("uid", "").strip()
        if is_uid(found):
            return found
        first = ingress_uid(spec, owner_of(spec))
        uid, warn = recorded or first, partial(self._warn, spec.name)
        if found:
            warn(
                f"{_MAP} holds {found!r}, so the UID {uid} stays in force. "
                "Give up to 32 lower-case letters, digits and single dashes."
            )
            return uid
        state = f"{_MAP} is {'empty' if uid_map else 'missing'}. The UID {uid} stays in force"
        if not self._yes:
            warn(f"{state}.")
            return uid
        try:
            _write_uid(kube, uid_map, uid, first)
            warn(f"{state}, and was written back.")
        except BoatyardError as error:
            warn(f"{state}, but could not be written back: {error}")
        return uid

    def _write_addresses(
        self, result: Pass, chooser: Chooser, forms: dict[str, Form], kube: Kube, seen: list[Object]
    ) -> None:
        assert result.plan and result.plan.basis and result.outcome
        planned_with, outcome = result.plan.basis.discovery, result.outcome
        discovery = planned_with.afresh() if outcome.done else planned_with
        unmade = {change.key for change in (*outcome.failed, *outcome.left, *outcome.cut_short)}
        for obj in seen:
            if (name := full_name(obj)) not in forms:
                continue
            spec = chooser.spec({name: forms[name]})
            graph = load_balancers(spec, self._options)
            address = graph[address_of(spec, spec.ingresses[0]).key]
            if any(node.task.key in unmade for node in graph):
                continue
            found = discovery.match(address.task)
            status = {"loadBalancer": {"ingress": [{"ip": found and found.attribute("address")}]}}
            if found and obj.get("status") != status:
                metadata = obj["metadata"]
                try:
                    # With its version, since it may have gone to another controller meanwhile.
                    kube.patch(
                        INGRESSES.resource,
                        metadata["name"],
                        {
                            "metadata": {"resourceVersion": metadata["resourceVersion"]},
                            "status": status,
                        },
                        metadata["namespace"],
                        subresource="status",
                    )
                except errors.NotFound:
                    continue
                except errors.Stale:
                    self._poke(spec.name)
                except BoatyardError as error:
                    self._warn(spec.name, f"The Ingress {name} lacks its address: {error}")


def _write_uid(kube: Kube, uid_map: Object | None, uid: str, first: str) -> None:
    """It fails if someone has written a UID of their own since."""
    # The cloud controller names things by `provider-uid`, which the add-on set to the first UID.
    provider = (uid_map or {}).get("data", {}).get("provider-uid") or first
    data = {"data": {"uid": uid, "provider-uid": provider}}
    if uid_map is None:
        kube.create(CONFIG_MAPS.resource, {"metadata": UID_MAP, **data})
    else:
        body = {"metadata": {"resourceVersion": uid_map["metadata"]["resourceVersion"]}, **data}
        kube.patch(CONFIG_MAPS.resource, UID_MAP["name"], body, UID_MAP["namespace"])
