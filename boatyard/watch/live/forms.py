"""Which form of each live Ingress to build, so that a bad one holds up no other.

An Ingress is invalid if its document would be refused, if it names an address or a certificate that
does not exist, or if it wants a port of another's address. It then keeps its last good form, or is
skipped if it has none.
"""

from dataclasses import dataclass, field

from boatyard.cloudup.compile import owner_of
from boatyard.cloudup.options import Options
from boatyard.cloudup.planner import PlanError
from boatyard.model.builder import Build
from boatyard.model.gce.ingress import ingress
from boatyard.operate.plans import plan_graph
from boatyard.spec.kinds.ingress import Ingress, Service
from boatyard.spec.live import Form, Object, full_name, read_form, service_names, with_live
from boatyard.spec.problems import SpecError
from boatyard.spec.spec import Spec
from boatyard.tasks.graph import GraphError, TaskGraph


def form_of(one: Object, services: dict[str, Object]) -> Form:
    names = (f"{one['metadata']['namespace']}/{name}" for name in service_names(one))
    return Form(one, [services[name] for name in names if name in services])


def load_balancers(spec: Spec, options: Options) -> TaskGraph:
    """Their tasks alone, which is quick. References to the cluster's other tasks lead nowhere."""
    graph = TaskGraph(owner_of(spec), options.lifecycles)
    ingress(Build(spec, graph, ingress.__name__))
    graph.check_claims(graph)
    return graph


@dataclass
class Chooser:
    base: Spec
    uid: str
    options: Options
    allow_unsupported: bool
    warnings: list[str] = field(default_factory=list)
    _read: dict[str, tuple[Ingress, list[Service], list[str]]] = field(default_factory=dict)

    def spec(self, forms: dict[str, Form]) -> Spec:
        for form in forms.values():
            if repr(form) not in self._read:
                self._read[repr(form)] = read_form(form, self.allow_unsupported)
        return with_live(self.base, self.uid, (self._read[repr(form)] for form in forms.values()))

    def choose(
        self, ingresses: list[Object], services: dict[str, Object], last_good: dict[str, Form]
    ) -> dict[str, Form]:
        wanted = {full_name(one): form_of(one, services) for one in ingresses}
        if not self._refusal(wanted):
            return wanted
        # What is built already goes first, so that a newcomer cannot take its address.
        chosen: dict[str, Form] = {}
        for name in sorted(wanted.keys() & last_good.keys()):
            old = last_good[name]
            for form in (form_of(old.ingress, services), old):
                if not (_reaches_a_stranger(form, services) or self._admit(chosen, name, form)):
                    break
        for name, form in sorted(wanted.items()):
            if chosen.get(name) != form and (refusal := self._admit(chosen, name, form)):
                fate = "keeps its last good form" if name in chosen else "is skipped"
                self.warnings.append(f"The Ingress {name} {fate}: {refusal}")
        return chosen

    def _admit(self, chosen: dict[str, Form], name: str, form: Form) -> str | None:
        """Adds it, or says why not."""
        refusal = self._refusal({name: form}) or self._refusal(chosen | {name: form}, asks=False)
        if not refusal:
            chosen[name] = form
        return refusal

    def _refusal(self, forms: dict[str, Form], *, asks: bool = True) -> str | None:
        """With `asks`, the cloud must also have what they name and do not make."""
        try:
            spec = self.spec(forms)
            graph = load_balancers(spec, self.options)
            shared = TaskGraph(graph.owner, graph.lifecycles)
            for node in graph:
                if asks and node.task.shared:
                    shared.add(node.task, min(node.origins))
            if kinds := list({type(node.task) for node in shared}):
                plan_graph(spec, shared, self.options, guarded=False, kinds=kinds)
        # A failed call is not caught. It fails the pass, and says nothing about an Ingress.
        except SpecError as error:
            return " | ".join(problem.message for problem in error.problems)
        except PlanError as error:
            return " | ".join(error.problems)
        except GraphError as error:
            return " ".join(str(error).split())
        return None


def _reaches_a_stranger(form: Form, services: dict[str, Object]) -> bool:
    """A node port that was given up may have gone to another namespace, which must stay private."""

    def ports(service: Object) -> set[int]:
        return {port["nodePort"] for port in service["spec"]["ports"] or () if "nodePort" in port}

    used = {port for service in form.services for port in ports(service)}
    namespace = form.ingress["metadata"]["namespace"]
    return any(
        used & ports(s) for s in services.values() if s["metadata"]["namespace"] != namespace
    )
