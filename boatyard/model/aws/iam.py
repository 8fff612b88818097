"""An IAM role, its policies and an instance profile for each role of machine.

`additionalPolicies` become a second inline policy. Where the two would pass IAM's limit, our
`Describe` actions become `Describe*`: first for load balancers, then for EC2 and Auto Scaling.
"""

import dataclasses

from boatyard.model.aws import common, roles
from boatyard.model.aws.permissions import NEEDS
from boatyard.model.aws.roles import MOST_POLICY_BYTES, policy_size
from boatyard.model.aws.statements import Statement, document, widened
from boatyard.model.builder import Build
from boatyard.spec.kinds.group import InstanceGroup, Role
from boatyard.spec.problems import Problem, SpecError
from boatyard.spec.spec import Spec
from boatyard.tasks.aws.iam_attachment import IAMRolePolicyAttachment
from boatyard.tasks.aws.iam_instance_profile import IAMInstanceProfile, IAMInstanceProfileRole
from boatyard.tasks.aws.iam_role import IAMRole, IAMRolePolicy

WIDENED_IN_TURN = ("elasticloadbalancing:Describe", "(?:autoscaling|ec2):Describe")


def iam(b: Build) -> None:
    spec, at = b.spec, b.spec.cluster.at("iam")
    problems = []
    for role in managed_roles(spec):
        name, word = common.iam_name(spec, role), common.ROLE_WORDS[role]
        identity = roles.add_role(b, name, _trust(spec), at, output=f"{word}s", tags={})
        profile = IAMInstanceProfile(name=name, role=identity.ref(), tags=common.tags(spec, name))
        b.add(profile, at)
        b.add(IAMInstanceProfileRole(profile=profile.ref(), role=identity.ref()), at)
        external = spec.cluster.external_policies.get(role, ())
        listed_at = spec.cluster.at("external_policies", role)
        roles.attach(b, identity, external, f"{word}-policyoverride", listed_at)

        statements = spec.cluster.additional_policies.get(role)
        additional = IAMRolePolicy(
            role=identity.ref(), name=_additional(name), document=document(statements or ())
        )
        room = MOST_POLICY_BYTES - (policy_size(additional) if statements else 0)
        own = b.add(_own_policy(b, role, identity, room), at)
        if (size := policy_size(own)) > MOST_POLICY_BYTES:
            too_much = (
                f"the role {name} needs {size:,} bytes of policy, and IAM allows "
                f"{MOST_POLICY_BYTES:,}; turn an add-on off, or shorten the cluster's name"
            )
            problems.append(Problem(at, too_much))
        elif statements:
            written_at = spec.cluster.at("additional_policies", role)
            b.add(additional, written_at)
            if fault := _too_long(own, additional):
                problems.append(Problem(written_at, fault))
    if problems:
        raise SpecError(problems)


def _own_policy(b: Build, role: Role, identity: IAMRole, room: int) -> IAMRolePolicy:
    """Return what the role needs, with wildcards for reads if it would not otherwise fit."""
    needed = document(statement for needs in NEEDS[role] for statement in needs(b))
    policy = IAMRolePolicy(role=identity.ref(), name=identity.name, document=needed)
    for reads in WIDENED_IN_TURN:
        if policy_size(policy) > room:
            needed = document(widened(statement, reads) for statement in needed["Statement"])
            policy = dataclasses.replace(policy, document=needed)
    return policy


def managed_roles(spec: Spec) -> list[Role]:
    """Return the roles that get an IAM role: not those whose groups all name a profile."""
    return [role for role in common.roles(spec) if _is_managed(spec, role)]


def _is_managed(spec: Spec, role: Role) -> bool:
    # Each group asks, so this stops at the first that has no profile.
    if any(group.role is role and not group.iam.profile for group in spec.groups):
        return True
    return role in common.roles(spec) and all(group.role is not role for group in spec.groups)


def instance_profile(b: Build, group: InstanceGroup) -> str:
    """A reference to the profile of the group's instances."""
    if not (name := group.iam.profile_name):
        return IAMInstanceProfile.ref_to(common.iam_name(b.spec, group.role))
    if name in (common.iam_name(b.spec, role) for role in Role):
        fault = f"{name} is the name of a profile that boatyard makes; remove iam.profile"
        raise SpecError([Problem(group.iam.at("profile"), fault)])
    return b.add(IAMInstanceProfile(name=name, shared=True), group.iam.at("profile")).ref()


def ready_keys(spec: Spec, role: Role) -> list[str]:
    """Return the keys of the tasks that must be done before a machine of this role starts."""
    if not _is_managed(spec, role):
        return []
    name = common.iam_name(spec, role)
    policies = [name, _additional(name)] if spec.cluster.additional_policies.get(role) else [name]
    link = IAMInstanceProfileRole.key_for(name)
    external = spec.cluster.external_policies.get(role, ())
    return [
        link,
        *(IAMRolePolicy.key_for(name, policy) for policy in policies),
        *(IAMRolePolicyAttachment.key_for(name, arn) for arn in external),
    ]


def _additional(name: str) -> str:
    return f"additional.{name}"


def _trust(spec: Spec) -> Statement:
    in_china = common.partition(spec) == "aws-cn"
    ec2 = "ec2.amazonaws.com.cn" if in_china else "ec2.amazonaws.com"
    return {"Effect": "Allow", "Principal": {"Service": ec2}, "Action": "sts:AssumeRole"}


def _too_long(own: IAMRolePolicy, additional: IAMRolePolicy) -> str | None:
    room, size = MOST_POLICY_BYTES - policy_size(own), policy_size(additional)
    if size <= room:
        return None
    return (
        f"these statements come to {size:,} bytes, and the role {own.name} has room for {room:,}: "
        f"IAM allows a role {MOST_POLICY_BYTES:,} bytes of inline policies. "
        "Shorten them, or attach a managed policy to the role with externalPolicies"
    )
