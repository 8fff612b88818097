"""A launch template's versions, and what their descriptions record."""

import re
from collections.abc import Iterator
from typing import Any

from boatyard.clouds.aws import Aws, Json
from boatyard.tasks.aws.base import OWNER_TAG, tag_map

# A version's description records what the image's name stood for when the version was made.
# It stands on users' templates, so its form can never change.
RECORD = "{image_id} on {root_device} from {image_name}"
RECORD_PATTERN = re.compile(r"(?P<image_id>ami-\S+) on (?P<root_device>\S+) from (?P<name>.+)")


def versions(aws: Aws, **search: Any) -> Iterator[Json]:
    return aws.ec2.all("describe_launch_template_versions", "LaunchTemplateVersions", **search)


def last_record(aws: Aws, latest: Json) -> re.Match[str] | None:
    """A version that someone else made has no record, and may well have kept our image."""

    def record(version: Json) -> re.Match[str] | None:
        return RECORD_PATTERN.fullmatch(version.get("VersionDescription", ""))

    if record(latest) or OWNER_TAG not in tag_map(latest.get("Tags")):
        return record(latest)
    history = versions(aws, LaunchTemplateId=latest["LaunchTemplateId"])
    newest_first = sorted(history, key=lambda version: -version["VersionNumber"])
    return next(filter(None, map(record, newest_first)), None)
