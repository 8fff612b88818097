"""A real API server judges the manifests that are ours because their programs have no chart."""

import pytest

from tests.integration.kubernetes.test_ingress_nginx import STRICT, addons, as_list
from tests.unit.test_addons import spec_with

pytestmark = pytest.mark.xdist_group("kube")


def test_kindnet_the_authenticator_and_nvidias_class_are_valid(kube, boatyard):
    lines = ("authentication: {aws: {cpuLimit: 100m}}", "containerd: {nvidiaGPU: {enabled: true}}")
    text = spec_with(*lines, plugin="kindnet: {}").replace("t3.large", "g5.xlarge")
    objects, _ = addons(boatyard, text)
    assert {"CustomResourceDefinition", "DaemonSet", "RuntimeClass"} <= {o["kind"] for o in objects}
    kube.kubectl(*STRICT, input=as_list(objects))
