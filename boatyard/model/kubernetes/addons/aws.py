"""The add-ons that only AWS has.

With `awsEBSCSIDriver.managed: false` the user installs the driver, and its permissions and the
storage class stay.
"""

from boatyard.model.aws import common
from boatyard.model.kubernetes.addons import aws_cloud_config, iam
from boatyard.model.kubernetes.addons.common import (
    BARE_NODE_TAINTS,
    LOCAL_API,
    REQUESTS,
    STOP_FIRST,
    Addon,
    Chart,
    Object,
    Values,
    config_map,
    controller_flags,
    for_kubernetes,
    host_network,
    if_enabled,
    on_control_plane,
    replicas,
    storage_class,
)
from boatyard.spec.pins import PINS
from boatyard.spec.spec import Spec
from boatyard.tasks.aws.account import Account

CONTROLLER_IMAGES = PINS["aws-cloud-controller-image"].default
EBS_SIDECARS = ("attacher", "provisioner", "resizer", "snapshotter")
CLOUD_CONFIG = aws_cloud_config.NAME
HANDLER = "aws-node-termination-handler"
BALANCERS = "aws-load-balancer-controller"


def _cloud_controller(spec: Spec) -> Values:
    values: Values = {"args": controller_flags(spec)}
    if aws_cloud_config.text(spec):
        name = aws_cloud_config.config_map_name(spec)
        values = {
            "args": [*controller_flags(spec), f"--cloud-config=/etc/{CLOUD_CONFIG}/cloud.conf"],
            "extraVolumes": [{"name": CLOUD_CONFIG, "configMap": {"name": name}}],
            "extraVolumeMounts": [{"name": CLOUD_CONFIG, "mountPath": f"/etc/{CLOUD_CONFIG}"}],
        }
    return {
        **values,
        "env": LOCAL_API,
        "image.tag": for_kubernetes(spec, CONTROLLER_IMAGES),
        "hostNetworking": True,
        **on_control_plane(taints=BARE_NODE_TAINTS),
    }


def _cloud_config(spec: Spec) -> list[Object]:
    name, text = aws_cloud_config.config_map_name(spec), aws_cloud_config.text(spec)
    return [config_map(name, {"cloud.conf": text})] if text else []


def _ebs(spec: Spec) -> Values:
    driver = spec.cluster.cloud_config.aws_ebs_csi_driver
    rates = {"qps": driver.kube_api_qps, "burst": driver.kube_api_burst}
    flags = [f"--kube-api-{name}={rate}" for name, rate in rates.items() if rate]
    return {
        **{f"sidecars.{name}.additionalArgs": flags or None for name in EBS_SIDECARS},
        "controller.region": spec.region,
        "controller.k8sTagClusterId": spec.name,
        "controller.extraVolumeTags": spec.cluster.cloud_labels or None,
        "controller.replicaCount": replicas(spec),
        "sidecars.snapshotter.forceEnable": spec.cluster.snapshot_controller.enabled or None,
        "controller.updateStrategy": STOP_FIRST,
        **on_control_plane("controller."),
    }


def _ebs_objects(spec: Spec) -> list[Object]:
    gp3 = storage_class("gp3", "ebs.csi.aws.com", {"type": "gp3", "encrypted": "true"}, True)
    classes = [gp3] if spec.cluster.cloud_config.manage_storage_classes else []
    is_ours = spec.cluster.cloud_config.aws_ebs_csi_driver.managed
    return [host_network("ebs-csi-controller"), *classes] if is_ours else classes


def _handler(spec: Spec) -> Values:
    handler = spec.cluster.node_termination_handler
    values: Values = {"fullnameOverride": HANDLER, "serviceAccount.name": HANDLER}
    if not common.has_queue(spec):
        return values | {
            "useHostNetwork": True,
            "enableRebalanceDraining": handler.enable_rebalance_draining,
        }
    domain = common.domain(spec)
    queue = f"{Account().ref()}/{common.queue_name(spec)}"
    return values | {
        "queueURL": f"https://sqs.{spec.region}.{domain}/{queue}",
        "awsRegion": spec.region,
        "managedTag": handler.managed_asg_tag,
        "useProviderId": True,
        "probes.httpGet.port": 8086,  # 8080 is too often taken on a host
        "replicas": replicas(spec),
        "strategy": STOP_FIRST,
        **on_control_plane(),
    }


def _balancers(spec: Spec) -> Values:
    return {
        "clusterName": spec.name,
        "region": spec.region,
        "serviceAccount.name": BALANCERS,
        # Its permissions reach only what has the cluster's tag.
        "defaultTags": spec.cluster.cloud_labels | iam.cluster_tag(spec),
        # While that webhook is down, no Service at all can be made.
        "enableServiceMutatorWebhook": False,
        "hostNetwork": True,
        "metricsBindAddr": ":8087",
        "replicaCount": replicas(spec),
        "updateStrategy": STOP_FIRST,
        **on_control_plane(),
    }


CLOUD_CONTROLLER = Addon(
    name="aws-cloud-controller-manager",
    cloud="aws",
    settings=lambda spec: spec.cluster.cloud_controller_manager,
    chart=Chart("https://kubernetes.github.io/cloud-provider-aws", "aws-cloud-controller-manager"),
    service_account="cloud-controller-manager",
    fields={"cpu_request": "resources.requests.cpu"},
    image="image",
    values=_cloud_controller,
    objects=_cloud_config,
    aws=[iam.cloud_controller, iam.service_load_balancers],
)
DISKS = Addon(
    name="aws-ebs-csi-driver",
    cloud="aws",
    settings=lambda spec: if_enabled(spec.cluster.cloud_config.aws_ebs_csi_driver),
    chart=Chart("https://kubernetes-sigs.github.io/aws-ebs-csi-driver", "aws-ebs-csi-driver"),
    service_account="ebs-csi-controller-sa",
    fields={
        "pod_annotations": "controller.podAnnotations",
        "volume_attach_limit": "node.volumeAttachLimit",
        "version": "image.tag",
    },
    managed=lambda driver: driver.managed,
    values=_ebs,
    objects=_ebs_objects,
    aws=[iam.ebs_csi_driver],
)
TERMINATION_HANDLER = Addon(
    name=HANDLER,
    cloud="aws",
    settings=lambda spec: if_enabled(spec.cluster.node_termination_handler),
    chart=Chart("oci://public.ecr.aws/aws-ec2/helm", HANDLER),
    service_account=HANDLER,
    fields={
        "enable_sqs_termination_draining": "enableSqsTerminationDraining",
        "exclude_from_load_balancers": "excludeFromLoadBalancers",
        "taint_node": "taintNode",
        "enable_out_of_service_taint": "enableOutOfServiceTaint",
        "enable_rebalance_monitoring": "enableRebalanceMonitoring",
        "enable_scheduled_event_draining": "enableScheduledEventDraining",
        "enable_spot_interruption_draining": "enableSpotInterruptionDraining",
        "pod_termination_grace_period": "podTerminationGracePeriod",
        "prometheus_enable": "enablePrometheusServer",
        "version": "image.tag",
        "webhook_template": "webhookTemplate",
        "webhook_url": "webhookURL",
        "memory_limit": "resources.limits.memory",
        **REQUESTS,
    },
    values=_handler,
    objects=lambda spec: [host_network(HANDLER)] if common.has_queue(spec) else [],
    aws=[iam.termination_handler],
)
LOAD_BALANCER_CONTROLLER = Addon(
    name=BALANCERS,
    cloud="aws",
    settings=lambda spec: if_enabled(spec.cluster.aws_load_balancer_controller),
    chart=Chart("https://aws.github.io/eks-charts", BALANCERS),
    service_account=BALANCERS,
    fields={
        "enable_shield": "enableShield",
        "enable_waf": "enableWaf",
        "enable_wafv2": "enableWafv2",
        "version": "image.tag",
        "cpu_limit": "resources.limits.cpu",
        "memory_limit": "resources.limits.memory",
        **REQUESTS,
    },
    values=_balancers,
    aws=[iam.cloud_controller, iam.service_load_balancers, iam.load_balancer_controller],
)
