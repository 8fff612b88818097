"""Builds the token issuer's documents, its OIDC provider and service accounts' IAM roles.

The provider's audiences are `amazonaws.com` and any `additionalAudiences`. Unless the spec sets
`apiAudiences`, the API server accepts `kubernetes.svc.default` and its issuers. A role's name
spells a namespace's `*` as `wildcard`.
"""

import json
from collections.abc import Iterator, Sequence

from boatyard.model.aws import common, roles
from boatyard.model.aws.statements import Statement, account, document
from boatyard.model.builder import Build
from boatyard.model.kubernetes import addons, issuer, keys, objects
from boatyard.model.kubernetes.addons import identities
from boatyard.spec.kinds.cluster import DnsType
from boatyard.spec.problems import Problem, SpecError
from boatyard.spec.yaml.source import Position
from boatyard.tasks.aws.discovery_document import PUBLIC_KEYS, DiscoveryDocument
from boatyard.tasks.aws.iam_oidc_provider import IAMOIDCProvider
from boatyard.tasks.aws.iam_role import IAMRole, IAMRolePolicy


def service_accounts(b: Build) -> None:
    spec, cluster = b.spec, b.spec.cluster
    if not cluster.service_account_issuer_discovery.discovery_store:
        return
    if not issuer.url(spec).startswith("https://"):
        fault = "with a discoveryStore, serviceAccountIssuer must be an https:// URL that serves it"
        raise SpecError([Problem(cluster.at("kube_api_server"), fault)])
    provider = _provider(b, _documents(b))

    at = cluster.iam.at("use_service_account_external_permissions")
    taken = set()
    for addon in addons.enabled(spec):
        if statements := identities.own_statements(addon, spec):
            account(b)  # which its statements and its values may refer to
            name = identities.known_as(addon)
            _role(b, provider, addon.namespace, name, statements, at, addon.service_account)
            taken.add((addon.namespace, name))

    for each in cluster.iam.service_account_external_permissions:
        if (each.namespace, each.name) in taken:
            fault = f"an add-on already has the role for {each.namespace}/{each.name}; remove this"
            raise SpecError([Problem(each.at(), fault)])
        taken.add((each.namespace, each.name))
        role = _role(b, provider, each.namespace, each.name, each.aws.inline_policy, each.at())
        roles.attach(b, role, each.aws.policy_arns, f"external-{role.name}", each.at("aws"))

    for name in _idle_accounts(b):
        if ("kube-system", name) not in taken:
            _role(b, provider, "kube-system", name, [], at)


def _idle_accounts(b: Build) -> Iterator[str]:
    """Yield the service accounts that have a role in kops, even if they call nothing here.

    A role that may do nothing keeps kops' Terraform address and outputs valid.
    """
    cluster = b.spec.cluster
    if not cluster.iam.use_service_account_external_permissions:
        return
    if cluster.topology.dns.type is not DnsType.NONE and not cluster.external_dns.given("provider"):
        yield "dns-controller"
    if cluster.node_termination_handler.enabled:
        # Without a queue, it reads only its instance's metadata.
        yield "aws-node-termination-handler"


def _documents(b: Build) -> tuple[str, ...]:
    spec, settings = b.spec, b.spec.cluster.service_account_issuer_discovery
    configuration = {
        "issuer": issuer.url(spec),
        "jwks_uri": issuer.jwks_url(spec),
        "authorization_endpoint": "urn:kubernetes:programmatic_authorization",
        "response_types_supported": ["id_token"],
        "subject_types_supported": ["public"],
        "id_token_signing_alg_values_supported": ["RS256"],
        "claims_supported": ["sub", "iss"],
    }
    texts = {issuer.CONFIGURATION: json.dumps(configuration), issuer.JWKS: PUBLIC_KEYS}
    documents = (
        DiscoveryDocument(
            url=f"{settings.discovery_store}/{path}",
            text=text,
            home=objects.home(spec),
            region=None if issuer.chosen(spec) else spec.region,
            after=keys.key_keys(spec),
        )
        for path, text in texts.items()
    )
    return tuple(b.add(each, settings.at("discovery_store")).key for each in documents)


def _provider(b: Build, documents: tuple[str, ...]) -> str:
    """Add the OIDC provider and return its ARN. The user makes it if the spec does not ask."""
    spec, settings = b.spec, b.spec.cluster.service_account_issuer_discovery
    if not settings.enable_aws_oidc_provider:
        return f"arn:{common.partition(spec)}:iam::{account(b)}:oidc-provider/{_issuer_name(b)}"
    provider = IAMOIDCProvider(
        name=spec.name,
        url=issuer.url(spec),
        client_ids=(identities.AUDIENCE, *settings.additional_audiences),
        tags=common.tags(spec, spec.name),
        after=documents,
    )
    b.add(provider, settings.at("enable_aws_oidc_provider"))
    b.output("iam_openid_connect_provider_arn", provider.ref("arn"))
    b.output("iam_openid_connect_provider_issuer", _issuer_name(b))
    return provider.ref("arn")


def _issuer_name(b: Build) -> str:
    return issuer.url(b.spec).removeprefix("https://")


def _role(
    b: Build,
    provider: str,
    namespace: str,
    name: str,
    statements: Sequence[Statement],
    at: Position,
    service_account: str | None = None,
) -> IAMRole:
    subject = f"system:serviceaccount:{namespace}:{service_account or name}"
    test = "StringLike" if "*" in namespace else "StringEquals"
    trust = {
        "Effect": "Allow",
        "Principal": {"Federated": provider},
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Condition": {test: {f"{_issuer_name(b)}:sub": subject}},
    }
    spelt = namespace.replace("*", "wildcard")
    role = roles.add_role(
        b,
        identities.role_name(b.spec, namespace, name),
        trust,
        at,
        output=f"{spelt}-{name}".replace(".", "-"),
        tags={
            "service-account.kops.k8s.io/name": name,
            "service-account.kops.k8s.io/namespace": spelt,
        },
    )
    if statements:
        policy = IAMRolePolicy(role=role.ref(), name=role.name, document=document(statements))
        if (size := roles.policy_size(b.add(policy, at))) > roles.MOST_POLICY_BYTES:
            fault = (
                f"the role {role.name} needs {size:,} bytes of policy, and IAM allows "
                f"{roles.MOST_POLICY_BYTES:,}; shorten it, or use policyARNs"
            )
            raise SpecError([Problem(at, fault)])
    return role
