from typing import Any

from boatyard.spec.group import InstanceGroup
from boatyard.spec.spec import Spec


def settings(spec: Spec, group: InstanceGroup) -> dict[str, Any]:
    return {}
