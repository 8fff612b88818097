"""Who may do what in AWS: the machines' roles, and those of service accounts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

from boatyard.spec import values as v
from boatyard.spec.base import Faults, Model
from boatyard.spec.clouds import AWS
from boatyard.spec.problems import Report

if TYPE_CHECKING:
    from boatyard.spec.cluster import Cluster
    from boatyard.spec.group import InstanceGroup

_PATH_AND_NAME = r"(/[!-.0-~]+)*/[-\w+=,.@]+"
PolicyArn = Annotated[
    str,
    v.matching(
        rf"arn:aws[-a-z]*:iam::(\d+|aws):policy{_PATH_AND_NAME}",
        "a policy's ARN, such as arn:aws:iam::123456789012:policy/NAME",
    ),
]
ProfileArn = Annotated[
    str,
    v.matching(
        rf"arn:aws[-a-z]*:iam::\d+:instance-profile{_PATH_AND_NAME}",
        "an instance profile's ARN, such as arn:aws:iam::123456789012:instance-profile/NAME",
    ),
]
Store = Annotated[
    str,
    v.matching(r"s3://[a-z0-9][-a-z0-9.]+[a-z0-9](/\w[-\w.]*)*/?", "s3://BUCKET/PREFIX"),
    AfterValidator(lambda text: text.removesuffix("/")),
]


class AwsPermissions(Model):
    policy_arns: list[PolicyArn] = Field(default_factory=list, alias="policyARNs")
    inline_policy: v.Statements = Field(default_factory=list)


class ServiceAccountPermissions(Model):
    name: Annotated[
        str, v.matching(r"[a-z0-9]([-a-z0-9.]*[a-z0-9])?", "a service account's name, with no *")
    ]
    namespace: Annotated[
        str, v.matching(r"[a-z0-9*]([-a-z0-9*]*[a-z0-9*])?", "a namespace, in which * is any text")
    ]
    aws: AwsPermissions


class IamRoles(Model):
    permissions_boundary: Annotated[PolicyArn | None, AWS] = None
    service_account_external_permissions: Annotated[list[ServiceAccountPermissions], AWS] = Field(
        default_factory=list
    )
    use_service_account_external_permissions: Annotated[bool, AWS] = False


class IssuerDiscovery(Model):
    discovery_store: Store | None = None
    enable_aws_oidc_provider: bool = Field(default=False, alias="enableAWSOIDCProvider")
    additional_audiences: list[v.Word] = Field(default_factory=list)


class PodIdentityWebhook(Model):
    enabled: bool = False
    replicas: v.Positive = 2


class ClusterIdentity(Model):
    service_account_issuer_discovery: Annotated[IssuerDiscovery, AWS] = Field(
        default_factory=IssuerDiscovery
    )
    pod_identity_webhook: Annotated[PodIdentityWebhook, AWS] = Field(
        default_factory=PodIdentityWebhook
    )


class GroupIam(Model):
    profile: ProfileArn | None = None

    @property
    def profile_name(self) -> str | None:
        return self.profile and self.profile.rpartition("/")[2]


def check_identity(cluster: "Cluster") -> Faults:
    iam, discovery = cluster.iam, cluster.service_account_issuer_discovery
    store = discovery.discovery_store
    if not store and discovery.sound("discovery_store"):
        for owner, field in (
            (discovery, "enable_aws_oidc_provider"),
            (iam, "service_account_external_permissions"),
            (iam, "use_service_account_external_permissions"),
        ):
            if getattr(owner, field):
                yield (
                    owner.at(field),
                    "AWS cannot check a service account's token without the public keys; "
                    "set serviceAccountIssuerDiscovery.discoveryStore",
                )
    if store and cluster.config_base and f"{store}/".startswith(f"{cluster.config_base}/"):
        yield (
            discovery.at("discovery_store"),
            "discoveryStore is public, and configBase holds the cluster's keys; "
            "choose a place outside configBase, best in another bucket",
        )
    if discovery.additional_audiences and not discovery.enable_aws_oidc_provider:
        yield (
            discovery.at("additional_audiences"),
            "these are the OIDC provider's; set enableAWSOIDCProvider, or remove them",
        )
    if cluster.pod_identity_webhook.enabled and not cluster.cert_manager.enabled:
        yield (
            cluster.pod_identity_webhook.at("enabled"),
            "the webhook gets its certificate from cert-manager; set certManager.enabled",
        )
    seen = set()
    for account in iam.service_account_external_permissions:
        if not account.sound("name", "namespace", "aws"):
            continue
        if (name := f"{account.namespace}/{account.name}") in seen:
            yield account.at(), f"the service account {name} is listed twice; join the two"
        seen.add(name)
        aws = account.aws
        if aws.sound("policy_arns", "inline_policy") and not (aws.policy_arns or aws.inline_policy):
            yield account.at("aws"), "this grants nothing; give policyARNs or inlinePolicy"


def warn_of_profiles(cluster: "Cluster", groups: Sequence["InstanceGroup"], report: Report) -> None:
    groups = [group for group in groups if group.sound("role")]
    trusted = {group.iam.profile_name for group in groups if group.role == "ControlPlane"}
    for group in groups:
        if group.role != "ControlPlane" and group.iam.profile_name in trusted - {None}:
            report.warn(
                group.iam.at("profile"),
                f"group {group.name!r} has the control plane's instance "
                "profile, so its machines can read the cluster's keys; give it one of its own",
            )
    theirs = {g.role for g in groups} - {g.role for g in groups if not g.iam.profile}
    for field in ("additional_policies", "external_policies"):
        for role in sorted(theirs.intersection(getattr(cluster, field))):
            report.warn(
                cluster.at(field, role),
                f"every {role} group has an iam.profile, whose role "
                "boatyard does not change; add these policies to that role yourself",
            )
