"""The sandbox's hosted zones behave as Route 53's do."""


def alias(name, target):
    target = {"HostedZoneId": "Z1", "DNSName": target, "EvaluateTargetHealth": False}
    return {"Name": name, "Type": "A", "AliasTarget": target}


def test_a_change_is_judged_by_the_current_records(aws, refused):
    dns = aws.client("route53")
    zone = {"HostedZoneId": dns.list_hosted_zones()["HostedZones"][0]["Id"]}

    def change(action, record):
        batch = {"Changes": [{"Action": action, "ResourceRecordSet": record}]}
        dns.change_resource_record_sets(**zone, ChangeBatch=batch)

    def records():
        found = dns.list_resource_record_sets(**zone)["ResourceRecordSets"]
        return [record for record in found if record["Type"] not in ("NS", "SOA")]

    old, new = alias("api.example.com", "old.example.net"), alias("API.example.com", "New.example")
    text = {"Name": "example.com.", "Type": "TXT", "TTL": 60, "ResourceRecords": [{"Value": '"a"'}]}
    change("CREATE", old)
    with refused("InvalidChangeBatch"):
        change("CREATE", new)
    change("UPSERT", new)
    assert records() == [alias("api.example.com.", "new.example.")]
    with refused("InvalidChangeBatch"):
        change("DELETE", old)
    change("CREATE", text)
    for record in records():
        change("DELETE", record)
    assert records() == []
    with refused("InvalidChangeBatch"):
        change("DELETE", new)
    change("CREATE", old)
