"""Corrects how moto compares, describes, adds and revokes security group rules.

A rule keeps its description, which is not part of its identity. A request adds all its rules or
none.
"""

from typing import Any

from moto.core.responses import ActionResult
from moto.ec2.models import EC2Backend
from moto.ec2.models.security_groups import SecurityGroupRule
from moto.ec2.responses import EC2Response

from boatyard.sandbox.aws.patching import Function, around, computed, instead_of

_WITHOUT_PORTS = ("4", "50")


def _permission(rule: Any) -> tuple[Any, ...]:
    ports = None if rule.ip_protocol == "-1" else (rule.from_port, rule.to_port)
    peer = rule.cidr_ipv4, rule.cidr_ipv6, rule.source_group.get("GroupId"), rule.prefix_list_id
    return rule.ip_protocol, ports, peer


@instead_of(SecurityGroupRule, "__eq__")
def _same_permission(rule: Any, other: Any) -> bool:
    return _permission(rule) == _permission(other)


@computed(SecurityGroupRule, "description")
def _description(rule: Any) -> Any:
    return (rule.source_group or rule.ip_range).get("Description")


@around(EC2Backend, "modify_security_group_rules")
def _replace_descriptions(original: Function, ec2: Any, group_id: str, changes: Any) -> None:
    for change in changes.values():
        if change.get("IpProtocol") == "-1":
            change.update(FromPort=-1, ToPort=-1)
    descriptions = {rule_id: change.pop("Description", None) for rule_id, change in changes.items()}
    original(ec2, group_id, changes)
    for rule_id, description in descriptions.items():
        rule = ec2.get_security_group_from_id(group_id).get_rule(rule_id)
        (rule.source_group or rule.ip_range)["Description"] = description
        if rule.ip_protocol == "-1":
            rule.from_port = rule.to_port = None


@around(EC2Response, "authorize_security_group_ingress", "authorize_security_group_egress")
def _authorize_all_or_none(original: Function, handler: Any) -> Any:
    ec2, request = handler.ec2_backend, handler.params
    group = ec2.get_security_group_by_name_or_id(request.get("GroupName") or request.get("GroupId"))
    if group is None:
        return original(handler)
    for permission in request.get("IpPermissions", ()):
        # EC2 asks for no ports with a protocol such as ESP, and moto fails without them.
        if permission.get("IpProtocol") in _WITHOUT_PORTS:
            permission.update(FromPort=-1, ToPort=-1)
    ingress, egress = list(group.ingress_rules), list(group.egress_rules)
    try:
        original(handler)
    except Exception:
        group.ingress_rules, group.egress_rules = ingress, egress
        raise
    # moto answers with the rules of the last permission alone.
    added = group.ingress_rules[len(ingress) :] + group.egress_rules[len(egress) :]
    rules = ec2.describe_security_group_rules([rule.id for rule in added], {}) if added else []
    return ActionResult({"Return": True, "SecurityGroupRules": rules})


@around(EC2Response, "revoke_security_group_ingress", "revoke_security_group_egress")
def _revoke_known_rules(original: Function, handler: Any) -> Any:
    ec2, request = handler.ec2_backend, handler.params
    ids = request.get("SecurityGroupRuleIds")
    if ids and ec2.get_security_group_from_id(request.get("GroupId")):
        # Raises InvalidSecurityGroupRuleId.NotFound.
        ec2.describe_security_group_rules(ids, {})
    return original(handler)
