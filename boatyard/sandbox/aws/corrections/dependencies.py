"""EC2 refuses to delete what is in use, and a deletion takes with it only what AWS's would.

That covers VPCs, subnets, security groups, DHCP options, addresses and interfaces. An address that
a NAT gateway or a balancer holds gets `AuthFailure`. An internet gateway cannot be detached while
its VPC has public addresses. DHCP options outlive their VPC.
"""

from typing import Any

from moto.ec2.exceptions import DependencyViolationError, EC2ClientError
from moto.ec2.models import EC2Backend
from moto.ec2.responses import EC2Response

from boatyard.sandbox.aws.patching import Function, around


def _in_use(kind: str, resource_id: str) -> DependencyViolationError:
    return DependencyViolationError(
        f"The {kind} '{resource_id}' has dependencies and cannot be deleted."
    )


def held_by_a_service() -> EC2ClientError:
    """EC2's answer about an address that a NAT gateway or a load balancer holds."""
    message = "You do not have permission to access the specified resource."
    return EC2ClientError("AuthFailure", message)


@around(EC2Backend, "delete_vpc")
def _delete_vpc(original: Function, ec2: Any, vpc_id: str) -> Any:
    vpc = ec2.get_vpc(vpc_id)
    acls = [acl for acl in ec2.network_acls.values() if acl.vpc_id == vpc_id]
    if (
        any(group.name != "default" for group in ec2.groups[vpc_id].values())
        or any(gateway.vpc is vpc for gateway in ec2.internet_gateways.values())
        or any(gateway.vpc_id == vpc_id for gateway in ec2.egress_only_internet_gateways.values())
        or len(acls) > 1
    ):
        raise _in_use("vpc", vpc_id)
    # moto would delete the DHCP options too.
    options, vpc.dhcp_options = vpc.dhcp_options, None
    try:
        original(ec2, vpc_id)
    finally:
        vpc.dhcp_options = options
    for acl in acls:
        del ec2.network_acls[acl.id]
    return vpc


@around(EC2Backend, "delete_dhcp_options_set")
def _delete_dhcp_options(original: Function, ec2: Any, options_id: str) -> Any:
    if options := ec2.dhcp_options_sets.get(options_id):
        # moto remembers only the last VPC that was given the set, even after it moves on.
        options.vpc = next((v for v in ec2.vpcs.values() if v.dhcp_options is options), None)
    return original(ec2, options_id)


@around(EC2Backend, "delete_subnet")
def _delete_subnet(original: Function, ec2: Any, subnet_id: str) -> Any:
    if any(interface.subnet.id == subnet_id for interface in ec2.enis.values()):
        raise _in_use("subnet", subnet_id)
    subnet = original(ec2, subnet_id)
    for table in ec2.route_tables.values():
        table._associations = {k: v for k, v in table._associations.items() if v != subnet_id}
    for acl in ec2.network_acls.values():
        acl._associations = {k: v for k, v in acl._associations.items() if v.subnet_id != subnet_id}
    return subnet


@around(EC2Response, "delete_security_group")
def _delete_security_group(original: Function, handler: Any) -> Any:
    ec2, request = handler.ec2_backend, handler.params
    group = ec2.get_security_group_by_name_or_id(request.get("GroupId") or request.get("GroupName"))
    if group is None:
        return original(handler)
    if group.name == "default":
        raise EC2ClientError("CannotDelete", f"The default group {group.id} cannot be deleted.")
    others = [other for vpc in ec2.groups.values() for other in vpc.values() if other is not group]
    if any(group in interface.group_set for interface in ec2.enis.values()) or any(
        rule.source_group.get("GroupId") == group.id
        for other in others
        for rule in (*other.ingress_rules, *other.egress_rules)
    ):
        raise DependencyViolationError(f"resource {group.id} has a dependent object")
    return original(handler)


@around(EC2Backend, "detach_internet_gateway")
def _detach_internet_gateway(original: Function, ec2: Any, gateway_id: str, vpc_id: str) -> Any:
    attached = ec2.get_internet_gateway(gateway_id).vpc
    if (attached and attached.id == vpc_id) and any(
        interface.public_ip and interface.subnet.vpc_id == vpc_id for interface in ec2.enis.values()
    ):
        raise DependencyViolationError(
            f"Network {vpc_id} has some mapped public address(es). "
            "Please unmap those public address(es) before detaching the gateway."
        )
    return original(ec2, gateway_id, vpc_id)


@around(EC2Response, "release_address")
def _release_address(original: Function, handler: Any) -> Any:
    for address in handler.ec2_backend.addresses:
        if address.allocation_id == handler.params.get("AllocationId") and address.eni:
            if address.eni.requester_managed:
                raise held_by_a_service()
            raise EC2ClientError("InvalidIPAddress.InUse", f"{address.public_ip} is in use.")
    return original(handler)


@around(EC2Response, "delete_network_interface")
def _keep_an_attached_interface(original: Function, handler: Any) -> Any:
    interface = handler.ec2_backend.get_network_interface(handler.params["NetworkInterfaceId"])
    if interface.instance or interface.requester_managed:
        message = f"Network interface '{interface.id}' is currently in use."
        raise EC2ClientError("InvalidParameterValue", message)
    return original(handler)


@around(EC2Backend, "delete_network_interface")
def _free_an_interfaces_addresses(original: Function, ec2: Any, eni_id: str) -> Any:
    for address in ec2.addresses:
        if address.eni and address.eni.id == eni_id:
            ec2.disassociate_address(address=address.public_ip)
    return original(ec2, eni_id)
