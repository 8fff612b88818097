"""An IAM role, its policies and an instance profile for each role of machine."""

from boatyard.model.aws import common
from boatyard.model.aws.permissions import NEEDS
from boatyard.model.aws.statements import Statement, document
from boatyard.model.builder import Build
from boatyard.spec.group import Role
from boatyard.spec.problems import Problem, SpecError
from boatyard.spec.spec import Spec
from boatyard.tasks import values
from boatyard.tasks.aws.dns import DNSZone
from boatyard.tasks.aws.iam_instance_profile import IAMInstanceProfile, IAMInstanceProfileRole
from boatyard.tasks.aws.iam_role import IAMRole, IAMRolePolicy

MOST_POLICY_BYTES = 10_240
# As long as an account's number, and as a hosted zone's id.
ANY_ACCOUNT_NUMBER, ANY_ZONE_ID = "0" * 12, "Z" * 32


def iam(b: Build) -> None:
    spec, at = b.spec, b.spec.cluster.at("iam")
    problems = []
    for role in common.roles(spec):
        name = common.iam_name(spec, role)
        tags = common.tags(spec, name)
        identity = b.add(IAMRole(name=name, trust_policy=document([_trust(spec)]), tags=tags), at)
        profile = b.add(IAMInstanceProfile(name=name, role=identity.ref(), tags=tags), at)
        b.add(IAMInstanceProfileRole(profile=profile.ref(), role=identity.ref()), at)
        b.output(f"{common.ROLE_WORDS[role]}s_role_arn", identity.ref("arn"))
        b.output(f"{common.ROLE_WORDS[role]}s_role_name", identity.ref())

        needed = document(statement for needs in NEEDS[role] for statement in needs(b))
        own = b.add(IAMRolePolicy(role=identity.ref(), name=name, document=needed), at)
        if (size := _size(own)) > MOST_POLICY_BYTES:
            too_much = (
                f"the role {name} needs {size:,} bytes of policy, and IAM allows "
                f"{MOST_POLICY_BYTES:,}; turn an add-on off, or shorten the cluster's name"
            )
            problems.append(Problem(at, too_much))
        elif statements := spec.cluster.additional_policies.get(role):
            written_at = spec.cluster.at("additional_policies", role)
            additional = IAMRolePolicy(
                role=identity.ref(), name=_additional(name), document=document(statements)
            )
            b.add(additional, written_at)
            if fault := _too_long(own, additional):
                problems.append(Problem(written_at, fault))
    if problems:
        raise SpecError(problems)


def ready_keys(spec: Spec, role: Role) -> list[str]:
    """The tasks that must be done before a machine of this role starts."""
    name = common.iam_name(spec, role)
    policies = [name, _additional(name)] if spec.cluster.additional_policies.get(role) else [name]
    link = IAMInstanceProfileRole.key_for(name)
    return [link, *(IAMRolePolicy.key_for(name, policy) for policy in policies)]


def _additional(name: str) -> str:
    return f"additional.{name}"


def _trust(spec: Spec) -> Statement:
    in_china = common.partition(spec) == "aws-cn"
    ec2 = "ec2.amazonaws.com.cn" if in_china else "ec2.amazonaws.com"
    return {"Effect": "Allow", "Principal": {"Service": ec2}, "Action": "sts:AssumeRole"}


def _too_long(own: IAMRolePolicy, additional: IAMRolePolicy) -> str | None:
    room, size = MOST_POLICY_BYTES - _size(own), _size(additional)
    if size <= room:
        return None
    return (
        f"these statements come to {size:,} bytes, and the role {own.name} has room for {room:,}: "
        f"IAM allows a role {MOST_POLICY_BYTES:,} bytes of inline policies. "
        "Shorten them, or attach a managed policy to the role"
    )


def _size(policy: IAMRolePolicy) -> int:
    """Of the text that is sent, which has no white space between its values."""
    filled = values.resolve(
        policy.document,
        lambda ref: ANY_ZONE_ID if ref.key.startswith(DNSZone.kind()) else ANY_ACCOUNT_NUMBER,
    )
    return len(values.spell(filled).encode())
