"""A KubeSchedulerConfiguration document, which has neither metadata nor a spec.

Only its top-level names are checked. `v1beta2` and `v1beta3` are passed on as `v1`.
"""

import json
import re
from typing import Any

from boatyard.spec.base import Model
from boatyard.spec.problems import CLOSE, Report, did_you_mean
from boatyard.spec.yaml.nodes import YamlNode

KIND = "KubeSchedulerConfiguration"
API_VERSION = "kubescheduler.config.k8s.io/v1"
KUBECONFIG = "/etc/kubernetes/scheduler.conf"

_ENVELOPE = ("apiVersion", "kind", "metadata")
FIELDS = (
    "clientConnection",
    "delayCacheUntilActive",
    "enableContentionProfiling",
    "enableProfiling",
    "extenders",
    "leaderElection",
    "parallelism",
    "percentageOfNodesToScore",
    "podInitialBackoffSeconds",
    "podMaxBackoffSeconds",
    "profiles",
)
# Fields that are text even when they look like a number or a truth value.
_TEXTS = ("key", "name", "schedulerName", "values")
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?", re.ASCII)


class SchedulerConfiguration(Model):
    settings: dict[str, Any]


def read_scheduler(node: YamlNode, report: Report) -> SchedulerConfiguration:
    assert isinstance(node.value, dict)
    if not re.fullmatch(rf"{re.escape(API_VERSION)}(beta[23])?", node.text("apiVersion") or ""):
        at = (node.get("apiVersion") or node).position
        report.error(at, f"a {KIND} needs apiVersion: {API_VERSION}")
    settings = {}
    for key, entry in node.value.items():
        if key not in (*FIELDS, *_ENVELOPE):
            advice = did_you_mean(key, FIELDS, CLOSE) or "; check its indentation"
            report.unknown(entry.key_position, f"unknown field {key}{advice}")
        elif key in FIELDS and entry.node.value is not None:
            settings[key] = _typed(entry.node, key)
    connection = node.get("clientConnection")
    kubeconfig = node.get("clientConnection", "kubeconfig")
    if connection and not isinstance(connection.value, dict):
        report.error(connection.position, "clientConnection: expected a mapping of fields")
    elif kubeconfig and kubeconfig.value != KUBECONFIG:
        report.error(kubeconfig.position, "boatyard sets clientConnection.kubeconfig; remove it")
    configuration = SchedulerConfiguration.model_construct(settings=settings)
    configuration._positions = {(): node.position}
    return configuration


def _typed(node: YamlNode, key: str) -> Any:
    if isinstance(node.value, dict):
        return {name: _typed(entry.node, name) for name, entry in node.value.items()}
    if isinstance(node.value, list):
        return [_typed(item, key) for item in node.value]
    if node.value and key not in _TEXTS:
        if _NUMBER.fullmatch(node.value):
            return json.loads(node.value)
        return _TRUTHS.get(node.value.lower(), node.value)
    return node.value
