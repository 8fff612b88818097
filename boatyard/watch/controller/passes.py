"""One pass over one cluster's custom resources.

Each resource gets `status.observedGeneration` and its cluster's `Ready` condition. The cluster also
gets `status.cloudCluster` once the controller has charge of it, and an event for each new result.
"""

from boatyard.clouds.kubernetes import Kube, Object, Objects
from boatyard.cloudup.plan import Plan
from boatyard.errors import BoatyardError
from boatyard.spec.gke import GkeSpec
from boatyard.spec.load import load_spec
from boatyard.spec.spec import BaseSpec
from boatyard.spec.yaml.source import Source
from boatyard.state.protection import deletion_protected
from boatyard.state.store import Store, documents_of
from boatyard.watch.controller import resources
from boatyard.watch.controller.crds import KINDS
from boatyard.watch.controller.leases import Claims, Replicas
from boatyard.watch.controller.resources import Verdict, name_of
from boatyard.watch.monitor import Monitor
from boatyard.watch.pass_result import Pass
from boatyard.watch.reconcile import Reconciler


class Refused(BoatyardError):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.verdict = Verdict(reason, message)


class Passes:
    def __init__(
        self,
        kube: Kube,
        store: Store,
        reconciler: Reconciler,
        monitor: Monitor,
        replicas: Replicas,
        claims: Claims,
    ) -> None:
        self._kube, self._store, self._reconciler = kube, store, reconciler
        self._monitor, self._replicas, self._claims = monitor, replicas, claims

    def run(self, cluster: Object) -> bool:
        """Whether it succeeded. Raises if the API server or the store fails."""
        parts: Objects = []
        try:
            if resources.is_going(cluster):
                self._finalize(cluster)
                return True
            self._follow_opt_in(cluster)
            parts = resources.parts_of(self._kube, cluster)
            verdict = self._update(cluster, parts)
        except Refused as refusal:
            verdict = refusal.verdict
        except resources.Untied as error:
            verdict = Verdict("InvalidSpec", str(error))
        for part in parts:
            resources.set_ready(self._kube, part, verdict)
        if resources.set_ready(self._kube, cluster, verdict):
            self._tell(cluster, verdict.reason, verdict.message, warns=verdict.is_failure)
        return not verdict.is_failure

    def _update(self, cluster: Object, parts: Objects) -> Verdict:
        sources = [resources.source_of(one) for one in (cluster, *parts)]
        spec = self._load(cluster, sources)
        self._claim(cluster, spec)

        def before_plan() -> None:
            snapshot = self._store.snapshot(spec.name)
            if others := sorted({each.kind for each in snapshot.documents} - KINDS.keys()):
                raise BoatyardError(
                    f"the stored spec of {spec.name} has documents ({', '.join(others)}) that no "
                    "custom resource can hold, so what they made would be deleted. Use `boatyard "
                    "watch` for this cluster, or remove them with `boatyard edit`."
                )

        def before_apply(plan: Plan) -> None:
            self._check_still_wanted(cluster)
            if cluster.get("status", {}).get("cloudCluster") != _cloud_cluster(spec):
                resources.set_status(self._kube, cluster, {"cloudCluster": _cloud_cluster(spec)})
                self._follow_opt_in(cluster)
            if plan.changes:
                resources.set_ready(self._kube, cluster, Verdict("Applying", _changes(plan)))

        # The stored spec is the one that is deleted, when the groups may be gone already.
        documents = [each for source in sources for each in documents_of(source)]
        result = self._reconciler.reconcile(
            spec, documents=documents, before_plan=before_plan, before_apply=before_apply
        )
        if result.error or result.plan is None:
            return Verdict("Failed", result.error or "")
        plan = result.plan
        if plan.changes and result.outcome:
            self._tell(cluster, "Applied", _changes(plan))
            if denied := result.outcome.to_json()["denied"]:
                return Verdict("Failed", "\n".join(f"{d['key']}: {d['error']}" for d in denied))
        elif plan.changes:
            return Verdict("ChangesPending", "\n".join((_changes(plan), *plan.guards)))
        if plan.held:
            return Verdict("Unsettled", "\n".join(plan.warnings))
        return Verdict("UpToDate", "\n".join(("The cloud matches the spec.", *spec.warnings)))

    def _finalize(self, cluster: Object) -> None:
        if resources.FINALIZER not in cluster["metadata"].get("finalizers", ()):
            return
        if not self._reconciler.yes:
            raise Refused("ChangesPending", "Only a controller with --yes ends a deletion.")
        name = cluster["metadata"]["name"]
        stored = self._store.snapshot(name)
        if resources.opts_in(cluster) and stored.version is not None:
            if deletion_protected(documents_of(resources.source_of(cluster))):
                raise Refused(
                    "DeletionProtected",
                    f"{name} has spec.deletionProtection. Set it to false to delete the cluster, "
                    f"or remove the annotation {resources.ON_DELETE} to keep it.",
                )
            spec = self._load(cluster, [stored.source])
            self._claim(cluster, spec)
            resources.set_ready(self._kube, cluster, Verdict("Deleting", _cloud_cluster(spec)))
            if error := self._reconciler.delete(spec).error:
                raise Refused("DeletionFailed", error)
            self._store.remove(name, stored)
            self._tell(cluster, "Deleted", f"Deleted {_cloud_cluster(spec)}.")
        elif resources.opts_in(cluster):
            message = f"{self._store.url} holds no {name}, so nothing was deleted."
            self._tell(cluster, "NotStored", message, warns=True)
        resources.set_finalizer(self._kube, cluster, present=False)

    def _follow_opt_in(self, cluster: Object) -> None:
        """A resource that never had charge of a cluster gets no finalizer, so it deletes none."""
        if self._reconciler.yes:
            has_charge = "cloudCluster" in cluster.get("status", {})
            wanted = has_charge and resources.opts_in(cluster)
            resources.set_finalizer(self._kube, cluster, present=wanted)

    def _load(self, cluster: Object, sources: list[Source]) -> BaseSpec:
        name, store = cluster["metadata"]["name"], self._store
        default = (lambda name: f"{store.url}/{name}") if store.storage.is_bucket else None
        try:
            resources.check_on_delete(cluster)
            return load_spec(sources, name=name, default_config_base=default)
        except BoatyardError as error:
            self._monitor.record(name, Pass(error=str(error)))
            raise Refused("InvalidSpec", str(error)) from error

    def _claim(self, cluster: Object, spec: BaseSpec) -> None:
        """The name too, since a state store has one folder for each."""
        for subject in (f"the name {spec.name}", _cloud_cluster(spec)):
            if (holder := self._claims.take(subject, name_of(cluster))) != name_of(cluster):
                message = f"{holder} already has {subject}. Delete one of the two resources."
                raise Refused("Conflict", message)

    def _check_still_wanted(self, cluster: Object) -> None:
        """Groups that vanish along with their cluster's resource must stay in the cloud."""
        now = resources.fetch(self._kube, name_of(cluster))
        namespace = self._kube.get("v1/namespaces", cluster["metadata"]["namespace"])
        is_same = now is not None and now["metadata"]["uid"] == cluster["metadata"]["uid"]
        if not (now and is_same) or resources.is_going(now) or resources.is_going(namespace):
            raise BoatyardError("nothing was changed, because the resource is being deleted")
        if not self._replicas.owns(name_of(cluster)):
            raise BoatyardError("nothing was changed, because another replica has taken over")

    def _tell(self, cluster: Object, reason: str, message: str, *, warns: bool = False) -> None:
        level = "warning" if warns else "info"
        self._monitor.log("event", level, resource=name_of(cluster), reason=reason, message=message)
        resources.send_event(self._kube, cluster, reason, message, warns=warns)


def _cloud_cluster(spec: BaseSpec) -> str:
    if isinstance(spec, GkeSpec):
        cluster = spec.cluster
        return f"projects/{spec.project}/locations/{cluster.location}/clusters/{cluster.cloud_name}"
    return f"{spec.name} at {spec.config_base}"


def _changes(plan: Plan) -> str:
    return ", ".join(f"{change.action} {change.key}" for change in plan.changes)
