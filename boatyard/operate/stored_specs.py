"""Puts documents into stored specs, once each spec as a whole is known to be valid.

A group belongs to the cluster in its `kops.k8s.io/cluster` label. Without the label it joins the
Cluster in the same files, or else the cluster that the command names.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

from boatyard.errors import BoatyardError
from boatyard.operate.starter.choices import ROLES
from boatyard.operate.starter.groups import group_text, new_group_spec, stand_in_spec
from boatyard.spec.kinds import CLUSTER_LABEL, scheduler
from boatyard.spec.load import load_spec
from boatyard.spec.problems import Problem, SpecError
from boatyard.spec.yaml.source import Source
from boatyard.state.documents import Document, split
from boatyard.state.store import Snapshot, Store, documents_of

Identity = tuple[str, str]

NEW = "(the new spec)"
STAND_IN = "(a group that is yet to be created)"


def documents_in(files: Sequence[Source]) -> list[Document]:
    try:
        documents = [each for source in files for each in documents_of(source)]
    except BoatyardError:
        load_spec(files)  # It says more about bad YAML, and about every file at once.
        raise
    if not documents:
        names = ", ".join(source.name for source in files)
        raise BoatyardError(f"{names}: there is no document here. Give a file with a spec in it.")
    return documents


def by_cluster(files: Sequence[Source], default_name: str | None) -> dict[str, list[Document]]:
    """Return the files' documents, under the name of the cluster that each belongs to."""
    documents = documents_in(files)
    clusters = {each.name for each in documents if each.is_cluster}
    default = next(iter(clusters)) if len(clusters) == 1 else default_name
    found = defaultdict(list)
    for document in documents:
        if not (document.kind and document.name) and document.kind != scheduler.KIND:
            raise BoatyardError(f"{document.place}: a document needs `kind` and `metadata.name`.")
        name = document.cluster or default
        if not name:
            raise BoatyardError(
                f"{document.place}: {document.kind} {document.name} does not name its cluster. "
                f"Give it the label {CLUSTER_LABEL}, or pass --name."
            )
        found[name].append(document)
    return dict(found)


def put(
    store: Store,
    incoming: Mapping[str, list[Document]],
    *,
    create: bool,
    replace: bool,
    allow_unsupported: bool = False,
) -> tuple[list[str], list[str]]:
    """Check every cluster's change and then store them. Return what was done, and the warnings."""
    checked, done, warnings = [], [], []
    for name, documents in incoming.items():
        if any(each.is_cluster for each in documents):
            before = store.snapshot(name, even_if_damaged=create and replace)
        else:
            before = store.existing(name)
        after = changed(before, documents, create=create, replace=replace)
        warnings += validate(store, before, after, allow_unsupported)
        checked.append((before, after, documents))
    for before, after, documents in checked:
        store.write(before, after)
        stored = {each.identity: each.text for each in before.documents}
        for each in documents:
            old = stored.get(each.identity)
            verb = "Created" if old is None else "Unchanged" if old == each.text else "Replaced"
            done.append(f"{verb} {each.kind}/{each.name}".removesuffix("/"))
    return done, warnings


def changed(
    before: Snapshot, incoming: Sequence[Document], *, create: bool, replace: bool
) -> list[Document]:
    """The stored documents with `incoming` among them: in place of their namesakes, or last."""
    documents = before.documents
    positions = {each.identity: index for index, each in enumerate(documents)}
    refusals = []
    for document in incoming:
        # A second document of one name is appended, and so is reported as a duplicate.
        index = positions.pop(document.identity, None)
        what = f"{document.place}: {document.kind} {document.name}"
        if index is None and not create and all(document.identity != d.identity for d in documents):
            refusals.append(f"{what} is not stored yet. Add --force to create it.")
        elif index is None:
            documents.append(document)
        elif replace:
            documents[index] = document
        else:
            refusals.append(f"{what} already exists. Change it with `replace -f` or `edit`.")
    if refusals:
        raise BoatyardError("\n".join(refusals))
    return documents


def new_group(
    before: Snapshot, group: str, role: str, subnets: Sequence[str], zones: Sequence[str]
) -> Document:
    """Return a group that the stored cluster does not have yet. It is not validated."""
    if role.lower() not in ROLES:
        raise BoatyardError(f"There is no role {role}. Choose from: {', '.join(ROLES)}.")
    spec = new_group_spec(before.documents, ROLES[role.lower()], subnets, zones)
    (document,) = split(Source(NEW, group_text(group, before.name, spec)))
    changed(before, [document], create=True, replace=False)
    return document


def identity_of(snapshot: Snapshot, group: str | None) -> Identity:
    """Return the kind and the name of a group's document, or else of the cluster's own."""
    if group is not None:
        return "InstanceGroup", group
    kind = "Cluster"
    with suppress(BoatyardError):  # Text that is no longer YAML is edited whole.
        kind = next((each.kind for each in snapshot.documents if each.is_cluster), kind)
    return kind, snapshot.name


def stored_text(snapshot: Snapshot, identity: Identity) -> str:
    if texts := [each.text for each in snapshot.documents if each.identity == identity]:
        return texts[-1]
    kind, name = identity
    known = ", ".join(each.name for each in snapshot.documents if each.kind == kind)
    raise BoatyardError(f"{snapshot.name} has no {kind} {name}. It has: {known or 'none'}.")


def edited_document(source: Source, cluster: str, identity: Identity) -> Document:
    """Return the one document in `source`, which must still be the one that was edited."""
    edited = split(source)
    if [each.identity for each in edited] != [identity]:
        raise BoatyardError(
            f"The text must stay one document, with kind {identity[0]} and name {identity[1]}. "
            "Use `create -f` to add another."
        )
    if edited[0].cluster not in (None, cluster):
        raise BoatyardError(f"{edited[0].place}: the cluster's label must stay {cluster}.")
    return edited[0]


def with_edit(before: Snapshot, identity: Identity, source: Source) -> list[Document]:
    edited = edited_document(source, before.name, identity)
    return changed(before, [edited], create=True, replace=True)


def check_edit(
    store: Store,
    before: Snapshot,
    documents: Sequence[Document],
    file: str,
    allow_unsupported: bool,
) -> list[str]:
    """Raise the errors of an edit that was made in `file`, or return its warnings.

    An old error in another document is a warning, or two bad documents could never be mended.
    """
    errors, warnings = problems(store, before, documents, allow_unsupported)
    if errors:
        old: list[Problem] = []
        with suppress(BoatyardError):  # The stored text is no longer YAML.
            old = problems(store, before, before.documents, allow_unsupported)[0]
        if new := [each for each in errors if each.position.file == file or each not in old]:
            raise SpecError(new)
    store.check_config_base(before, documents)
    return [*warnings, *map(str, errors)]


def validate(
    store: Store, before: Snapshot, documents: Sequence[Document], allow_unsupported: bool
) -> list[str]:
    """Raise the errors of a spec that is about to replace `before`, or return its warnings."""
    errors, warnings = problems(store, before, documents, allow_unsupported)
    if errors:
        raise SpecError(errors)
    store.check_config_base(before, documents)
    return warnings


def problems(
    store: Store, before: Snapshot, documents: Sequence[Document], allow_unsupported: bool
) -> tuple[list[Problem], list[str]]:
    """Return the errors and the warnings of a spec that is about to replace `before`."""
    awaited = _awaited_groups(before, documents)
    try:
        spec = load_spec(
            [each.source for each in documents] + _stand_ins(before.name, documents, awaited),
            name=before.name,
            allow_unsupported=allow_unsupported,
            default_config_base=store.default_config_base,
        )
    except SpecError as error:
        errors = [each for each in error.problems if each.position.file != STAND_IN]
        return errors or error.problems, []
    warnings = [each for each in spec.warnings if STAND_IN not in each]
    if awaited:
        warnings.append(
            f"{before.name} cannot be built until you create these instance groups, "
            f"which its etcd members name: {', '.join(awaited)}"
        )
    return [], warnings


def _awaited_groups(before: Snapshot, documents: Sequence[Document]) -> list[str]:
    """A Cluster may be stored ahead of its control plane, which then comes file by file."""
    missing = _missing_groups(documents)
    roles = {each.value("spec", "role") for each in documents if each.kind == "InstanceGroup"}
    if not roles & {"Master", "ControlPlane"} and before.version is None:
        return sorted(missing)
    try:
        return sorted(missing & _missing_groups(before.documents))
    except BoatyardError:
        return []


def _missing_groups(documents: Sequence[Document]) -> set[str]:
    named = {
        group
        for each in documents
        for etcd in each.items("spec", "etcdClusters")
        for member in etcd.items("etcdMembers")
        if (group := member.value("instanceGroup"))
    }
    return named - {each.name for each in documents if each.kind == "InstanceGroup"}


def _stand_ins(cluster: str, documents: Sequence[Document], groups: Sequence[str]) -> list[Source]:
    spec = stand_in_spec(documents)
    return [Source(STAND_IN, group_text(group, cluster, spec)) for group in groups]
