"""A local Google Cloud, driven by the discovery documents that ship with the client.

One server answers for Compute Engine, GKE, Cloud DNS, IAM, Resource Manager and Cloud Storage. It
refuses an unknown method, parameter, field or enum value, answers 501 to a real method that it
lacks, and ignores the `fields` parameter. A control is `POST /sandbox/NAME` with a JSON body and no
`Authorization` header.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from boatyard.sandbox.process import serving

TOKEN = "sandbox"


@contextmanager
def local_google() -> Iterator[dict[str, str]]:
    """Start the server and yield the variables that point our client and Terraform at it."""
    with serving("boatyard.sandbox.google.server", {}) as url:
        yield {
            "CLOUDSDK_AUTH_ACCESS_TOKEN": TOKEN,
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDRESOURCEMANAGER": f"{url}/crm/",
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE": f"{url}/compute/v1/",
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_CONTAINER": f"{url}/container/",
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_DNS": f"{url}/dns/v1/",
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_IAM": f"{url}/iam/",
            "STORAGE_EMULATOR_HOST": url,
            "GOOGLE_OAUTH_ACCESS_TOKEN": TOKEN,
            "GOOGLE_COMPUTE_CUSTOM_ENDPOINT": f"{url}/compute/v1/",
            "GOOGLE_CONTAINER_CUSTOM_ENDPOINT": f"{url}/container/v1/",
            "GOOGLE_DNS_CUSTOM_ENDPOINT": f"{url}/dns/v1/",
            # The provider sends service accounts to the second of these.
            "GOOGLE_IAM_CUSTOM_ENDPOINT": f"{url}/iam/v1/",
            "GOOGLE_IAM_BETA_CUSTOM_ENDPOINT": f"{url}/iam/v1/",
            "GOOGLE_RESOURCE_MANAGER_CUSTOM_ENDPOINT": f"{url}/crm/v1/",
            "GOOGLE_STORAGE_CUSTOM_ENDPOINT": f"{url}/storage/v1/",
        }
