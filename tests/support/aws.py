"""A test's view of the local AWS, through plain boto3 and the server's own record."""

from typing import NamedTuple
from urllib.request import ProxyHandler, Request, build_opener

import boto3
from botocore.config import Config

from tests.support.snapshot import snapshot

READS = ("Describe", "Get", "Head", "List")


class Call(NamedTuple):
    service: str
    operation: str


class Aws:
    def __init__(self, environment):
        self.environment = environment
        self.url = environment["AWS_ENDPOINT_URL"]
        self._session = boto3.Session(
            environment["AWS_ACCESS_KEY_ID"], environment["AWS_SECRET_ACCESS_KEY"]
        )
        self._clients = {}

    def client(self, service, region="us-east-1"):
        """A plain boto3 client that does not retry."""
        if (service, region) not in self._clients:
            self._clients[service, region] = self._session.client(
                service,
                region,
                endpoint_url=self.url,
                config=Config(retries={"total_max_attempts": 1}),
            )
        return self._clients[service, region]

    def calls(self):
        """Every request since `forget_calls`, the test's own included, oldest first."""
        return [Call(*line.split()) for line in self._ask("GET", "/sandbox/calls").splitlines()]

    def writes(self):
        return [call for call in self.calls() if not call.operation.startswith(READS)]

    def forget_calls(self):
        self._ask("DELETE", "/sandbox/calls")

    def snapshot(self, region="us-east-1"):
        """The resources, without buckets, terminated instances and deleted NAT gateways."""
        return snapshot(lambda service: self.client(service, region))

    def reset(self):
        self._ask("POST", "/moto-api/reset")
        self.forget_calls()

    def set_console(self, instance, output):
        self._ask("PUT", f"/sandbox/console/{instance}", output)

    def _ask(self, method, path, body=None):
        request = Request(self.url + path, body, method=method)
        with build_opener(ProxyHandler({})).open(request) as reply:
            return reply.read().decode()
