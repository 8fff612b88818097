from typing import Any

from boatyard.spec.group import InstanceGroup
from boatyard.spec.spec import Spec


def documents(spec: Spec, group: InstanceGroup) -> list[dict[str, Any]]:
    return []


def control_plane(spec: Spec, group: InstanceGroup) -> dict[str, Any] | None:
    return None
