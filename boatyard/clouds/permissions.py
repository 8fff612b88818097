"""The calls that kinds declare, and the check that they make no others.

A kind's `writes` also lists what the cloud demands beyond the calls, such as `iam:PassRole`. A kind
inherits what its base classes declare. Each kind that shares a listing declares it, since whichever
asks first sends it. Google's kinds declare method ids, which `google_permissions` maps to
permissions. The variable BOATYARD_CHECK_CALLS turns the check on, as the tests do.
"""

import contextlib
import os
import re
from collections.abc import Iterator, Set
from contextvars import ContextVar

_at_work: ContextVar[tuple[str, Set[str]] | None] = ContextVar("at_work", default=None)


class UndeclaredCall(Exception):
    """A kind made a call that it did not declare.

    It is a fault in the kind, and so not a `BoatyardError`, which a caller might handle.
    """


def expand(declaration: str) -> set[str]:
    """Return the full name of each call in a declaration such as `ec2:CreateVpc DeleteVpc`.

    A bare word takes the prefix of the one before.
    """
    calls, prefix = set(), ""
    for word in declaration.split():
        if qualified := re.match(r".*[:.]", word):
            prefix = qualified[0]
        calls.add(prefix + word.removeprefix(prefix))
    return calls


@contextlib.contextmanager
def calling_as(kind: str, declared: Set[str]) -> Iterator[None]:
    token = _at_work.set((kind, declared))
    try:
        yield
    finally:
        _at_work.reset(token)


def check_declared(call: str) -> None:
    """Raise `UndeclaredCall` if the kind that is running did not declare this call.

    Only tests turn the check on: a gap in a declaration must not stop a user who has the right.
    """
    if not os.environ.get("BOATYARD_CHECK_CALLS") or not (at_work := _at_work.get()):
        return
    kind, declared = at_work
    # Google's longer method ids are declared without the path that they all start with.
    call = re.sub(r"^(container|iam)\.projects\.(locations\.)?", r"\1.", call)
    # Google's client asks this by itself, for any kind, and it needs no permission.
    if call not in declared and not call.endswith(".testIamPermissions"):
        raise UndeclaredCall(
            f"{kind} calls {call} without declaring it. Add it to the kind's `reads` if "
            "discovery makes the call, or else to its `writes`."
        )
