"""The floor on Google Cloud: make the named clients, and send one call on each at once."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

from google.oauth2.credentials import Credentials
from googleapiclient.discovery import build

PROJECT = "example-project"
REQUESTS = {
    "cloudresourcemanager": lambda api: api.projects().getIamPolicy(resource=PROJECT),
    "compute": lambda api: api.networks().list(project=PROJECT),
    "dns": lambda api: api.managedZones().list(project=PROJECT),
    "iam": lambda api: api.projects().serviceAccounts().list(name=f"projects/{PROJECT}"),
    "storage": lambda api: api.buckets().get(bucket="example-clusters"),
}


def client(service):
    if service == "storage":
        endpoint = f"{os.environ['STORAGE_EMULATOR_HOST']}/storage/v1/"
    else:
        endpoint = os.environ[f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{service.upper()}"]
    return build(
        service,
        "v1",
        credentials=Credentials(os.environ["CLOUDSDK_AUTH_ACCESS_TOKEN"]),
        client_options={"api_endpoint": endpoint.removesuffix("dns/v1/")},
    )


if __name__ == "__main__":
    services = sys.argv[1:]
    with ThreadPoolExecutor(len(services)) as pool:
        sent = [pool.submit(REQUESTS[service](client(service)).execute) for service in services]
    for call in sent:
        call.result()
