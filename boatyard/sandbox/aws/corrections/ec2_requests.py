"""Makes moto's EC2 mask CIDRs, honour client tokens and page its answers.

CIDRs lose their host bits. A repeated `ClientToken` gets the first answer. Listings honour
`MaxResults` and `NextToken`.
"""

import copy
import ipaddress
import sys
from contextlib import suppress
from typing import Any

from moto.core.responses import ActionResult
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.responses import EC2Response

from boatyard.sandbox.aws.patching import Function, around

CIDR_FIELDS = {
    "CidrBlock",
    "CidrIp",
    "CidrIpv4",
    "CidrIpv6",
    "DestinationCidrBlock",
    "DestinationIpv6CidrBlock",
    "Ipv6CidrBlock",
}
TEMPLATES_PER_PAGE = 200


def _mask_cidrs(value: Any) -> None:
    if isinstance(value, list):
        for item in value:
            _mask_cidrs(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in CIDR_FIELDS and "/" in item:
                # moto refuses a malformed one itself.
                with suppress(ValueError):
                    value[key] = str(ipaddress.ip_network(item, strict=False))
            else:
                _mask_cidrs(item)


@around(EC2Response, "call_action")
def _mask_and_deduplicate(original: Function, handler: Any) -> Any:
    request = getattr(handler, "params", {})
    _mask_cidrs(request)
    if not request.get("ClientToken"):
        return original(handler)

    answered = vars(handler.ec2_backend).setdefault("answers_by_client_token", {})
    key = handler._get_action(), request["ClientToken"]
    if key not in answered:
        asked = copy.deepcopy(request)
        answer = original(handler)
        if answer[0] == 200:
            answered[key] = asked, copy.deepcopy(answer)
        return answer
    asked, answer = answered[key]
    if asked == request:
        return copy.deepcopy(answer)
    mismatch = EC2ClientError(
        "IdempotentParameterMismatch", "The client token was used with different parameters."
    )
    return handler.serialized(ActionResult(mismatch))


@around(
    EC2Response,
    "describe_dhcp_options",
    "describe_egress_only_internet_gateways",
    "describe_instances",
    "describe_internet_gateways",
    "describe_launch_template_versions",
    "describe_launch_templates",
    "describe_nat_gateways",
    "describe_network_interfaces",
    "describe_route_tables",
    "describe_security_group_rules",
    "describe_security_groups",
    "describe_subnets",
    "describe_volumes",
    "describe_vpcs",
)
def _page(original: Function, handler: Any) -> ActionResult:
    templates = "LaunchTemplate" in handler._get_action()
    size = handler.params.get("MaxResults") or (TEMPLATES_PER_PAGE if templates else sys.maxsize)
    token = handler.params.pop("NextToken", None) or "0"
    if not token.isdecimal():
        raise EC2ClientError("InvalidPaginationToken", f"The token '{token}' is not valid.")
    handler.params["MaxResults"] = sys.maxsize
    [(key, found)] = [item for item in original(handler).result.items() if item[0] != "NextToken"]
    everything, start = list(found), int(token)
    end = start + size
    following = str(end) if end < len(everything) else None
    return ActionResult({key: everything[start:end], "NextToken": following})
