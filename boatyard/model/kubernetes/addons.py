"""The add-ons that a spec asks for."""

from boatyard.model.aws.statements import Statement
from boatyard.model.kubernetes import addons_iam as iam
from boatyard.spec.spec import Spec


def aws_statements(spec: Spec) -> list[Statement]:
    """What the add-ons need of the control plane's role."""
    needs = iam.cloud_controller, iam.service_load_balancers, iam.ebs_csi_driver
    return [each for need in (*needs, iam.termination_handler) for each in need(spec)]


def replaces_kube_proxy(spec: Spec) -> bool:
    cilium = spec.cluster.networking.cilium
    return cilium is not None and cilium.enable_node_port
