"""Saying what is in the way of a deletion that the cloud refused."""

from typing import Any

from boatyard.clouds.errors import InUse
from boatyard.errors import BoatyardError
from boatyard.tasks.task import Found, Task

MOST_SHOWN = 10


def with_blockers(error: InUse, cloud: Any, found: Found[Task]) -> InUse:
    try:
        blockers = list(dict.fromkeys(found.task.blockers(cloud, found)))
    except BoatyardError as failure:
        return InUse(error.call, error.code, f"{error.detail} (What uses it is unknown: {failure})")
    if not blockers:
        return error
    shown = ", ".join(blockers[:MOST_SHOWN])
    if len(blockers) > MOST_SHOWN:
        shown += f" and {len(blockers) - MOST_SHOWN} more"
    detail = f"{error.detail.rstrip('.')}. In the way: {shown}. Remove or move what is listed."
    return InUse(error.call, error.code, detail)
