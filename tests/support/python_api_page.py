"""Writes the list in docs/reference/python-api.md from the source of the public classes."""

import ast
import inspect
import itertools

import boatyard
from boatyard import Cluster
from boatyard.cloudup.apply import Outcome
from boatyard.operate.maintenance import Maintenance
from boatyard.operate.secrets.secrets import Secrets
from boatyard.operate.secrets.ssh_keys import SshKeys
from boatyard.operate.snapshots import Snapshots
from tests.support.generated_page import one_line, with_generated_part
from tests.support.manual import ROOT

PAGE = ROOT / "docs/reference/python-api.md"

# Later releases must keep whatever the page lists, so it leaves out these members, which only
# boatyard's own modules use.
INTERNAL = {
    "Asset": "download release",
    "Change": "kind differences desired found ledger_key key_fields removes makes",
    "ClusterFlags": "all_zones",
    "KeypairInfo": "warning",
    "Lifecycles": "of decide",
    "Options": "doing hold store_folder added_to",
    "Outcome": "sent sent_with never_made",
    "Plan": "owner stays spec_edits held settings explained basis amended",
    "Platform": "kinds",
    "Plugin": "added_to",
    "RollOptions": "interval chosen",
    "RollReport": "has_work",
    "SavedPlan": "plan flags source place spec tasks ids stored of write changed_since",
}


def classes():
    """`Cluster`, and then by name the rest of `__all__` and the classes that it hands out."""
    handed_out = {Maintenance, Outcome, Secrets, Snapshots, SshKeys}
    public = {getattr(boatyard, name) for name in boatyard.__all__} | handed_out
    return sorted(public, key=lambda one: (one is not Cluster, one.__name__))


def members(public):
    """The name, the declaration and the docstring of each member that the class defines."""
    for node, following in itertools.pairwise([*_source(public).body, None]):
        match node:
            case ast.FunctionDef(name="__init__"):
                # The classes that a script constructs are those that document how.
                if docstring := ast.get_docstring(node):
                    yield public.__name__, f"{public.__name__}({_parameters(node)})", docstring
            case ast.FunctionDef(name=name):
                yield name, _signature(public, node), ast.get_docstring(node) or ""
            case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
                # A default that is a call to `field` says nothing to a reader.
                declaration, call, _ = ast.unparse(node).partition(" = field(")
                yield name, declaration + (" = ..." if call else ""), _text(following)


def page():
    parts = ["## Every public name", *(part for one in classes() for part in _section(one))]
    return with_generated_part(PAGE, "the code's signatures and docstrings", parts)


def _section(public):
    name, source = public.__name__, _source(public)
    yield f"### {name}"
    if docstring := ast.get_docstring(source):
        yield docstring
    for base in public.__bases__:
        if base.__name__ in boatyard.__all__:
            yield f"A subclass of [`{base.__name__}`](#{base.__name__.lower()})."
    if name not in boatyard.__all__:
        yield "boatyard returns this class. Do not import or construct it."
    internal = INTERNAL.get(name, "").split()
    if items := [
        f"- `{declaration}`" + (f"<br>{one_line(docstring)}" if docstring else "")
        for member, declaration, docstring in members(public)
        if not member.startswith("_") and member not in internal
    ]:
        yield "\n".join(items)


def _source(public):
    # A running class has lost its fields' docstrings, and spells its types with their modules.
    return ast.parse(inspect.getsource(public)).body[0]


def _signature(public, function):
    decorators = {ast.unparse(one) for one in function.decorator_list}
    returns = ast.unparse(function.returns)
    if any(one.endswith("property") for one in decorators):
        return f"{function.name}: {returns}"
    owner = f"{public.__name__}." if decorators & {"classmethod", "staticmethod"} else ""
    return f"{owner}{function.name}({_parameters(function)}) -> {returns}"


def _parameters(function):
    first, _, rest = (text := ast.unparse(function.args)).partition(", ")
    return (rest if first in ("self", "cls") else text).replace("=", " = ")


def _text(node):
    match node:
        case ast.Expr(value=ast.Constant(value=str(text))):
            return text
    return ""
