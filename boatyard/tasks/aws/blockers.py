"""What holds on to a network, a subnet or a security group. EC2's own error does not say."""

from collections.abc import Iterator

from boatyard.clouds.aws import Aws, Json
from boatyard.tasks.aws.base import OWNER_TAG, tag_map


def interfaces(aws: Aws, by: str, identity: str) -> Iterator[str]:
    for item in _listed(aws, "describe_network_interfaces", "NetworkInterfaces", by, identity):
        instance = item.get("Attachment", {}).get("InstanceId")
        noun = f"network interface {item['NetworkInterfaceId']}"
        yield _described(f"{noun} of {instance}" if instance else noun, item)


def security_groups(aws: Aws, by: str, identity: str) -> Iterator[str]:
    for item in _listed(aws, "describe_security_groups", "SecurityGroups", by, identity):
        # The default group goes with its VPC.
        if item["GroupId"] != identity and (by, item["GroupName"]) != ("vpc-id", "default"):
            yield _described(f"security group {item['GroupId']} {item['GroupName']}", item)


def parts_of_network(aws: Aws, vpc: str) -> Iterator[str]:
    for item in _listed(aws, "describe_subnets", "Subnets", "vpc-id", vpc):
        yield _described(f"subnet {item['SubnetId']}", item)
    for item in _listed(aws, "describe_route_tables", "RouteTables", "vpc-id", vpc):
        if not any(one.get("Main") for one in item.get("Associations", ())):
            yield _described(f"route table {item['RouteTableId']}", item)
    yield from security_groups(aws, "vpc-id", vpc)
    yield from interfaces(aws, "vpc-id", vpc)


def _listed(aws: Aws, method: str, items: str, by: str, identity: str) -> Iterator[Json]:
    return aws.ec2.all(method, items, Filters=[{"Name": by, "Values": [identity]}])


def _described(what: str, item: Json) -> str:
    tags = tag_map(item.get("Tags") or item.get("TagSet"))
    owner = tags.get(OWNER_TAG) or item.get("RequesterId") or item.get("OwnerId") or "unknown"
    description = item.get("Description") or tags.get("Name") or "no description"
    return f"{what} ({description}; owner {owner})"
