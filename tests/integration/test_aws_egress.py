"""Ways out and a private zone, applied to the sandbox and read back with plain boto3."""

import re

import pytest

from tests.support.scenarios.egress import SPEC, with_ways_out
from tests.support.specs import actions


@pytest.mark.slow
def test_routes_lead_to_what_exists_and_the_zone_is_left_as_it_was(boatyard, aws, tmp_path):
    ec2, route53, path = aws.client("ec2"), aws.client("route53"), tmp_path / "cluster.yaml"
    text = with_ways_out(aws, SPEC)
    address = re.search(r"publicIP: ([\d.]+)", text)[1]
    ids = {sort: re.search(rf"\b{sort}-\w+", text)[0] for sort in ("i", "tgw", "nat", "pl")}
    zones = route53.list_hosted_zones()["HostedZones"]
    (zone,) = (one["Id"] for one in zones if one["Config"]["PrivateZone"])

    def run(verb):
        path.write_text(text)
        return boatyard(verb, "cluster", "-f", path, "--yes", "-o", "json").json()

    def routes(letter):
        name = {"Name": "tag:Name", "Values": [f"private-us-east-1{letter}.dev.example.com"]}
        return {
            route.get("DestinationCidrBlock") or route.get("DestinationPrefixListId"): route
            for table in ec2.describe_route_tables(Filters=[name])["RouteTables"]
            for route in table["Routes"]
        }

    def associated():
        return {vpc["VPCId"] for vpc in route53.get_hosted_zone(Id=zone)["VPCs"]}

    before = associated()
    run("update")
    gateway_id = routes("a")["0.0.0.0/0"]["NatGatewayId"]
    (gateway,) = ec2.describe_nat_gateways(NatGatewayIds=[gateway_id])["NatGateways"]
    assert gateway["NatGatewayAddresses"][0]["PublicIp"] == address
    router = ec2.describe_instances(InstanceIds=[ids["i"]])["Reservations"][0]["Instances"][0]
    interface = router["NetworkInterfaces"][0]["NetworkInterfaceId"]
    assert routes("b")["0.0.0.0/0"]["NetworkInterfaceId"] == interface
    assert not routes("c")
    assert routes("d")[ids["pl"]]["TransitGatewayId"] == ids["tgw"]
    assert routes("d")["192.168.0.0/24"]["NatGatewayId"] == ids["nat"]
    assert associated() == before | {gateway["VpcId"]}
    records = route53.list_resource_record_sets(HostedZoneId=zone)["ResourceRecordSets"]
    assert "api.dev.example.com." in {record["Name"] for record in records}

    text = re.sub(r" +- \{cidr: pl-.*\n", "", text)
    text = text.replace(f"egress: {ids['tgw']}", f"egress: {ids['nat']}")
    changed = {key: action for key, action in actions(run("update")).items() if "Route" in key}
    table = "Route/private-us-east-1d.dev.example.com"
    assert changed == {f"{table},0.0.0.0/0": "update", f"{table},{ids['pl']}": "delete"}
    assert ids["pl"] not in routes("d")
    assert routes("d")["0.0.0.0/0"]["NatGatewayId"] == ids["nat"]

    run("delete")
    assert associated() == before
    assert ec2.describe_addresses(PublicIps=[address])["Addresses"]
