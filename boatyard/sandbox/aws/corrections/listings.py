"""Gives moto the page sizes, order and batch limits that show in a large account.

Roles and instance profiles come in order of name, at most 100 to a page. The tags of at most 20
balancers or target groups can be read at once.
"""

from typing import Any

from moto.core.exceptions import ServiceException
from moto.elbv2.models import ELBv2Backend
from moto.iam.models import IAMBackend
from moto.iam.responses import IamResponse

from boatyard.sandbox.aws.patching import Function, around

IAM_PAGE = 100
MOST_TAG_ARNS = 20


@around(IamResponse, "list_roles", "list_instance_profiles")
def _short_pages(original: Function, handler: Any) -> Any:
    # IAM may return fewer items than were asked for, though it has more.
    handler.params["MaxItems"] = min(handler.params.get("MaxItems", IAM_PAGE), IAM_PAGE)
    return original(handler)


@around(IAMBackend, "list_roles", "get_instance_profiles")
def _in_order_of_name(original: Function, *args: Any, **kwargs: Any) -> list[Any]:
    return sorted(original(*args, **kwargs), key=lambda item: item.name.lower())


@around(ELBv2Backend, "describe_tags")
def _few_at_a_time(original: Function, backend: Any, arns: list[str]) -> Any:
    if len(arns) > MOST_TAG_ARNS:
        raise ServiceException(
            "ValidationError", f"You can only describe up to {MOST_TAG_ARNS} resources at a time"
        )
    return original(backend, arns)
