"""Load balancers have unique names, and hold interfaces in their subnets and security groups.

Listener ports are unique too, and a balancer holds its addresses. Deletion protection is enforced.
A target group's name may hold two hyphens together.
"""

import re
from typing import Any

from moto.core.exceptions import ServiceException
from moto.core.responses import ActionResult
from moto.elbv2.exceptions import DuplicateTargetGroupName
from moto.elbv2.models import ELBv2Backend, FakeLoadBalancer, FakeTargetGroup, elbv2_backends
from moto.elbv2.responses import ELBV2Response

from boatyard.sandbox.aws.corrections.slow_deletions import delete_interface
from boatyard.sandbox.aws.patching import Function, around, computed, instead_of

NETWORK_ATTRIBUTES = {
    "access_logs.s3.enabled": "false",
    "dns_record.client_routing_policy": "any_availability_zone",
    "zonal_shift.config.enabled": "false",
}


def _balancer(elb: Any, arn: str) -> Any:
    if arn not in elb.load_balancers:
        raise ServiceException("LoadBalancerNotFound", f"Load balancer '{arn}' not found")
    return elb.load_balancers[arn]


def _mappings(request: Any) -> list[dict[str, str]]:
    return request.get("SubnetMappings") or [{"SubnetId": s} for s in request.get("Subnets", [])]


def _check_placement(ec2: Any, mappings: Any, groups: list[str]) -> None:
    subnets = {subnet.id: subnet for subnet in ec2.describe_subnets()}
    for mapping in mappings:
        if mapping["SubnetId"] not in subnets:
            raise ServiceException("SubnetNotFound", f"{mapping['SubnetId']} does not exist")
    if len({subnets[each["SubnetId"]].availability_zone for each in mappings}) < len(mappings):
        raise ServiceException(
            "InvalidConfigurationRequest", "A load balancer takes one subnet in each zone."
        )
    for group in groups:
        if not ec2.get_security_group_from_id(group):
            raise ServiceException("InvalidSecurityGroup", f"{group} does not exist")


def _description(balancer: Any) -> str:
    return "ELB " + str(balancer.arn.partition("/")[2])


def _check_zones_are_free(ec2: Any, balancer: Any, mappings: Any) -> None:
    """A zone takes another subnet only once the interface in the last one is gone."""
    own = (one for one in ec2.enis.values() if one.description == _description(balancer))
    taken = {one.subnet.availability_zone for one in own}
    for subnet in (ec2.get_subnet(mapping["SubnetId"]) for mapping in mappings):
        if subnet not in balancer.subnets and subnet.availability_zone in taken:
            raise ServiceException(
                "ValidationError",
                "You cannot specify an additional subnet from an Availability Zone that is "
                "already associated with the load balancer.",
            )


def _place(elb: Any, balancer: Any, mappings: Any) -> None:
    """Give the balancer one interface for each mapping, and no others."""
    ec2, kept = elb.ec2_backend, {}
    for mapping, interface in zip(
        getattr(balancer, "mappings", []), getattr(balancer, "interfaces", []), strict=True
    ):
        if mapping in mappings:
            kept[mapping["SubnetId"]] = interface
        else:
            delete_interface(interface, elb.tagging_service.get_tag_dict_for_resource(balancer.arn))
    balancer.mappings, balancer.interfaces = mappings, []
    balancer.subnets = [ec2.get_subnet(mapping["SubnetId"]) for mapping in mappings]
    for mapping in mappings:
        if mapping["SubnetId"] in kept:
            balancer.interfaces.append(kept[mapping["SubnetId"]])
            continue
        allocation = mapping.get("AllocationId")
        interface = ec2.create_network_interface(
            mapping["SubnetId"],
            mapping.get("PrivateIPv4Address"),
            description=_description(balancer),
            public_ip_auto_assign=balancer.scheme == "internet-facing" and not allocation,
        )
        interface.requester_managed, interface.status = True, "in-use"
        interface._group_set = [ec2.get_security_group_from_id(g) for g in balancer.security_groups]
        balancer.interfaces.append(interface)
        if allocation:
            ec2.associate_address(eni=interface, allocation_id=allocation)


@computed(FakeLoadBalancer, "availability_zones")
def _zones(balancer: Any) -> list[Any]:
    mappings = {mapping["SubnetId"]: mapping for mapping in getattr(balancer, "mappings", [])}
    return [
        {
            "SubnetId": subnet.id,
            "ZoneName": subnet.availability_zone,
            "LoadBalancerAddresses": [m for m in [mappings.get(subnet.id, {})] if len(m) > 1],
        }
        for subnet in balancer.subnets
    ]


@around(FakeLoadBalancer, "__init__")
def _name_as_aws_does(original: Function, balancer: Any, **settings: Any) -> None:
    original(balancer, **settings)
    if balancer.type == "network":
        region, unique = balancer.arn.split(":")[3], balancer.arn.rpartition("/")[2]
        balancer.dns_name = f"{balancer.name}-{unique}.elb.{region}.amazonaws.com"
        balancer.attrs |= NETWORK_ATTRIBUTES
        balancer.arn = balancer.arn.replace(":loadbalancer/app/", ":loadbalancer/net/")


@around(ELBV2Response, "create_load_balancer")
def _create(original: Function, handler: Any) -> Any:
    elb, request = handler.elbv2_backend, handler.params
    mappings, groups = _mappings(request), request.get("SecurityGroups", [])
    scheme = request.setdefault("Scheme", "internet-facing")
    wanted = request.get("Type", "application"), scheme, mappings, groups
    for other in elb.load_balancers.values():
        if other.name == request["Name"]:
            if (other.type, other.scheme, other.mappings, other.security_groups) == wanted:
                return ActionResult({"LoadBalancers": [other]})
            raise ServiceException(
                "DuplicateLoadBalancerName", "A load balancer of this name has other settings."
            )
    _check_placement(elb.ec2_backend, mappings, groups)
    answer = original(handler)
    [balancer] = answer.result["LoadBalancers"]
    # moto filed it under the ARN of an application load balancer.
    filed_as = next(reversed(elb.load_balancers))
    elb.load_balancers[balancer.arn] = elb.load_balancers.pop(filed_as)
    elb.tagging_service.delete_all_tags_for_resource(filed_as)
    elb.tagging_service.tag_resource(balancer.arn, request.get("Tags"))
    _place(elb, balancer, mappings)
    return answer


@instead_of(ELBV2Response, "set_subnets")
def _set_subnets(handler: Any) -> ActionResult:
    elb, mappings = handler.elbv2_backend, _mappings(handler.params)
    balancer = _balancer(elb, handler.params["LoadBalancerArn"])
    if len(mappings) < (2 if balancer.type == "application" else 1):
        raise ServiceException("InvalidConfigurationRequest", "Too few subnets are given.")
    _check_placement(elb.ec2_backend, mappings, [])
    if balancer.type == "network":
        _check_zones_are_free(elb.ec2_backend, balancer, mappings)
    _place(elb, balancer, mappings)
    return ActionResult({"AvailabilityZones": balancer.availability_zones})


@instead_of(ELBV2Response, "set_security_groups")
def _set_security_groups(handler: Any) -> ActionResult:
    elb, groups = handler.elbv2_backend, handler.params.get("SecurityGroups", [])
    balancer = _balancer(elb, handler.params["LoadBalancerArn"])
    if balancer.type == "network" and not balancer.security_groups:
        raise ServiceException(
            "InvalidConfigurationRequest",
            "A network load balancer that was created without security groups cannot have any.",
        )
    _check_placement(elb.ec2_backend, [], groups)
    balancer.security_groups = groups
    for interface in balancer.interfaces:
        interface._group_set = [elb.ec2_backend.get_security_group_from_id(g) for g in groups]
    return ActionResult({"SecurityGroupIds": groups})


@around(ELBv2Backend, "delete_load_balancer")
def _delete(original: Function, elb: Any, arn: str) -> None:
    if balancer := elb.load_balancers.get(arn):
        if balancer.attrs["deletion_protection.enabled"] == "true":
            raise ServiceException("OperationNotPermitted", "Deletion protection is enabled.")
        _place(elb, balancer, [])
    original(elb, arn)


@computed(FakeTargetGroup, "load_balancer_arns")
def _balancers_that_forward_to(group: Any) -> list[str]:
    elb = elbv2_backends[group.account_id][group.region_name]
    return [
        balancer.arn
        for balancer in elb.load_balancers.values()
        if any(
            group.arn in elb._get_target_group_arns_from(action_data=action.data)
            for listener in balancer.listeners.values()
            for rule in listener.rules.values()
            for action in rule.actions
        )
    ]


@around(ELBV2Response, "create_listener")
def _one_listener_to_a_port(original: Function, handler: Any) -> Any:
    request = handler.params
    balancer = _balancer(handler.elbv2_backend, request["LoadBalancerArn"])
    for other in balancer.listeners.values():
        if other.port == request.get("Port"):
            actions = [action.data for action in other.default_actions]
            if (other.protocol, actions) == (request.get("Protocol"), request["DefaultActions"]):
                return ActionResult({"Listeners": [other]})
            raise ServiceException("DuplicateListener", "A listener already uses this port.")
    answer = original(handler)
    [listener] = answer.result["Listeners"]
    if listener.protocol not in ("HTTPS", "TLS"):
        listener.ssl_policy = None
    return answer


@around(ELBv2Backend, "create_target_group")
def _hyphens_may_follow_each_other(original: Function, elb: Any, name: str, **settings: Any) -> Any:
    stand_in = re.sub(r"(?<=-)-(?!$)", "0", name)
    if stand_in == name:
        return original(elb, name, **settings)
    if any(group.name == name for group in elb.target_groups.values()):
        raise DuplicateTargetGroupName()
    group = original(elb, stand_in, **settings)
    old_arn = group.arn
    group.name, group.arn = name, old_arn.replace(f"/{stand_in}/", f"/{name}/")
    elb.target_groups[group.arn] = elb.target_groups.pop(old_arn)
    if old_arn in elb.tagging_service.tags:
        elb.tagging_service.tags[group.arn] = elb.tagging_service.tags.pop(old_arn)
    return group
