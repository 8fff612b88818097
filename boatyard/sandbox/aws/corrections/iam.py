"""An instance profile's tags are read one profile at a time."""

import copy
from typing import Any

from moto.core.responses import PaginatedResult
from moto.iam.responses import IamResponse

from boatyard.sandbox.aws.patching import Function, around, instead_of


@instead_of(IamResponse, "list_instance_profile_tags")
def _list_profile_tags(handler: Any) -> PaginatedResult:
    profile = handler.backend.get_instance_profile(handler.params["InstanceProfileName"])
    return PaginatedResult({"Tags": profile.tags})


@around(IamResponse, "list_instance_profiles")
def _list_profiles_without_tags(original: Function, handler: Any) -> PaginatedResult:
    prefix = handler.params.get("PathPrefix", "/")
    everything = original(handler).result["InstanceProfiles"]
    profiles = [copy.copy(profile) for profile in everything if profile.path.startswith(prefix)]
    for profile in profiles:
        profile.tags = None
    return PaginatedResult({"InstanceProfiles": profiles})
