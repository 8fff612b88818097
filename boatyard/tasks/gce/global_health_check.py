from collections.abc import Set
from dataclasses import dataclass
from typing import Any, Self

from boatyard.clouds.google import Google, Json
from boatyard.tasks.gce.base import IngressTask
from boatyard.tasks.lifecycle import Phase
from boatyard.tasks.task import Found
from boatyard.tasks.terraform import Block, Resource


@dataclass(frozen=True, kw_only=True)
class GlobalHealthCheck(IngressTask):
    """An HTTP probe of one port. Times are in seconds."""

    phase = Phase.CLUSTER
    collection, path = "healthChecks", "global/healthChecks"
    terraform_type = "google_compute_health_check"
    writes = "compute.healthChecks.update"

    port: int
    request_path: str
    interval: int
    timeout: int
    healthy_threshold: int
    unhealthy_threshold: int

    @classmethod
    def read(cls, item: Json) -> dict[str, Any]:
        probe = item.get("httpHealthCheck", {})
        return {
            "port": probe.get("port", 0),
            "request_path": probe.get("requestPath", "/"),
            "interval": item.get("checkIntervalSec", 5),
            "timeout": item.get("timeoutSec", 5),
            "healthy_threshold": item.get("healthyThreshold", 2),
            "unhealthy_threshold": item.get("unhealthyThreshold", 2),
        }

    def body(self) -> Json:
        return {
            "type": "HTTP",
            "httpHealthCheck": {"port": self.port, "requestPath": self.request_path},
            "checkIntervalSec": self.interval,
            "timeoutSec": self.timeout,
            "healthyThreshold": self.healthy_threshold,
            "unhealthyThreshold": self.unhealthy_threshold,
        }

    def update(self, google: Google, found: Found[Self], changed: Set[str]) -> None:
        # Whole, since a patch would keep a probe of another type beside ours.
        body = {"name": self.name, "description": self.description, **self.body()}
        self.call(google, "update", body=body)

    def terraform(self) -> Resource:
        return self.resource(
            http_health_check=Block(port=self.port, request_path=self.request_path),
            check_interval_sec=self.interval,
            timeout_sec=self.timeout,
            healthy_threshold=self.healthy_threshold,
            unhealthy_threshold=self.unhealthy_threshold,
        )
