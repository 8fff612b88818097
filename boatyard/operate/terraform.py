"""Rendering a cluster as Terraform, and writing that to a folder."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from boatyard.cloudup.options import Options
from boatyard.cloudup.review.checks import check_offline
from boatyard.cloudup.terraform.configuration import MAIN_FILE, render_files
from boatyard.cloudup.terraform.handed_back import check_nothing_named_is_dropped
from boatyard.cloudup.terraform.imports import imports_for
from boatyard.cloudup.terraform.manifest import replace_render
from boatyard.cloudup.terraform.ownership import check_may_overwrite
from boatyard.errors import BoatyardError
from boatyard.operate.plans import plan_graph
from boatyard.platforms import PLATFORMS, compile_spec
from boatyard.platforms.kubeadm.keyset_steps import with_stored_steps
from boatyard.platforms.kubeadm.subnet_ranges import check_rendering
from boatyard.spec.spec import BaseSpec
from boatyard.tasks.graph import TaskGraph
from boatyard.tasks.lifecycle import Lifecycle
from boatyard.tasks.traits import is_written_first

KEYS_ARE_MISSING = (
    "The cluster's keys are never in Terraform. Before `terraform apply`, run this with --yes, "
    "which creates the keys and their bucket and checks the change of version."
)


@dataclass(frozen=True)
class WrittenTerraform:
    """The result of `Cluster.write_terraform`."""

    paths: list[Path]
    """The `.tf` files. What they read is in `data/` beside them."""
    warnings: list[str]
    notes: list[str]


def render(spec: BaseSpec, graph: TaskGraph, *, module: bool = False) -> dict[str, bytes]:
    """Return each file's content by its relative path."""
    return render_files(PLATFORMS[spec.cloud], spec, graph, module=module)


def write_terraform(
    spec: BaseSpec,
    out: Path,
    options: Options,
    *,
    module: bool,
    imports: bool,
    hand_over: Callable[[], object] | None,
) -> WrittenTerraform:
    """Write the files, after every check on the folder has passed and `hand_over` has run."""
    for name in ("fail_on", "adopt", "take_from_terraform"):
        if getattr(options, name):
            raise BoatyardError(f"The option {name} is for plans, not for Terraform. Leave it out.")
    if hand_over or imports:
        spec = with_stored_steps(spec, options)
    graph = compile_spec(spec, options.lifecycles)
    warnings = check_offline(PLATFORMS[spec.cloud], spec, graph)
    files = render(spec, graph, module=module)
    paths, notes, in_cloud = [out / MAIN_FILE], [], None
    target = spec.terraform_target
    if module and (target.provider_extra_config or target.files_provider_extra_config):
        notes.append("A module has no provider block. Set target.terraform's values in your own.")
    if imports:
        run = plan_graph(spec, graph, options, guarded=False)
        blocks, in_cloud = imports_for(run, module=module), run.spec
        files[blocks.path] = blocks.content
        paths.append(out / blocks.path)
        notes += blocks.notes
    check_may_overwrite(files, out, graph.owner)
    check_nothing_named_is_dropped(graph, files[MAIN_FILE].decode(), out / MAIN_FILE)
    warnings += check_rendering(spec, graph, out / MAIN_FILE, options.allow_change, in_cloud)
    if hand_over:
        hand_over()
    elif imports:
        notes.append("Add --yes to record that Terraform manages the cluster from now on.")
    elif any(is_written_first(type(n.task)) and n.lifecycle is not Lifecycle.IGNORE for n in graph):
        notes.append(KEYS_ARE_MISSING)
    return WrittenTerraform(paths, [*warnings, *replace_render(files, out)], notes)
