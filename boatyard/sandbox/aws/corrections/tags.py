"""Restores the tags that moto loses, and corrects the filters and listings that miss them.

A filter matches any of its values. NAT and egress-only gateways are filtered by tag. DHCP options
and launch templates keep their tags. The tagging API also lists addresses, key pairs, templates,
DHCP options and event rules.
"""

import re
from collections.abc import Iterator
from typing import Any

from moto.core.resource_tagging import TaggedResource
from moto.ec2 import utils
from moto.ec2.models import EC2Backend
from moto.ec2.models.launch_templates import LaunchTemplate
from moto.ec2.responses import EC2Response
from moto.events.models import EventsBackend

from boatyard.sandbox.aws.patching import Function, around, computed


@around(utils, "is_filter_matching")
def _any_value_matches(original: Function, resource: Any, name: str, wanted: Any) -> bool:
    if utils.is_tag_filter(name):
        return utils.tag_filter_matches(resource, name, wanted)
    actual = resource.get_filter_value(name)
    if isinstance(actual, list) and isinstance(wanted, list):
        patterns = [utils.simple_aws_filter_to_re(value) for value in wanted]
        return any(re.match(pattern, str(item)) for pattern in patterns for item in actual)
    return bool(original(resource, name, wanted))


@around(EC2Response, "describe_nat_gateways", "describe_egress_only_internet_gateways")
def _filter_gateways_by_tag(original: Function, handler: Any) -> Any:
    answer = original(handler)
    filters = handler._filters_from_querystring()
    by_tag = {name: values for name, values in filters.items() if utils.is_tag_filter(name)}
    listing = handler._get_action().removeprefix("Describe")
    answer.result[listing] = utils.generic_filter(by_tag, answer.result[listing])
    return answer


@around(EC2Response, "create_dhcp_options")
def _tag_dhcp_options(original: Function, handler: Any) -> Any:
    tags = handler._parse_tag_specification("dhcp-options").get("dhcp-options", {})
    answer = original(handler)
    answer.result["DhcpOptions"].add_tags(tags)
    return answer


@computed(LaunchTemplate, "tags")
def _current_template_tags(template: Any) -> Any:
    return template.get_tags()


@around(EC2Backend, "iter_tagged_resources")
def _list_more_of_ec2(original: Function, ec2: Any) -> Iterator[TaggedResource]:
    yield from original(ec2)
    missing = {
        "dhcp-options": ec2.dhcp_options_sets.values(),
        "elastic-ip": ec2.addresses,
        "key-pair": ec2.key_pairs.values(),
        "launch-template": ec2.launch_templates.values(),
    }
    prefix = f"arn:{ec2.partition}:ec2:{ec2.region_name}:{ec2.account_id}"
    for kind, resources in missing.items():
        for resource in resources:
            tags = dict(ec2.tags.get(resource.id, {}))
            yield TaggedResource(f"{prefix}:{kind}/{resource.id}", tags, f"ec2:{kind}")


@around(EventsBackend, "iter_tagged_resources")
def _list_event_rules(original: Function, events: Any) -> Iterator[TaggedResource]:
    yield from original(events)
    for bus in events.event_buses.values():
        for rule in bus.rules.values():
            tags = events.tagger.get_tag_dict_for_resource(rule.arn)
            yield TaggedResource(rule.arn, tags, "events:rule")
