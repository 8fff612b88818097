"""The stable codes of a plan's risks and warnings. Scripts depend on them, so never rename one.

`make golden` writes docs/reference/warnings.md from these tables.
"""

from difflib import get_close_matches

RISK_CODES = {
    "destroys-data": "The plan deletes or replaces something that holds data.",
    "opens-port": "The plan lets in a port from the internet, or adds a public address.",
    "widens-policy": "The plan gives someone more access.",
}

# Every `CodedWarning` needs a row here.
WARNING_CODES = {
    "access-denied": "A call was denied, so a resource is left as it is or was not checked.",
    "change-not-checked": "A read was denied, so a change that breaks the cluster may pass.",
    "differs-from-spec": "A resource differs from the spec, and this run may not change it.",
    "edited-file-replaced": "A rendered file was edited by hand, and a copy of it is kept.",
    "general": "The warning has no code of its own.",
    "ignored-field": "`--allow-unsupported` ignored a field or a value of the spec.",
    "left-in-place": "Someone has changed what boatyard made and would remove, so it stays.",
    "managed-by-terraform": "The cluster that is being deleted is managed by Terraform.",
    "may-not-replace": "`diff` cannot tell whether a field replaces its resource.",
    "never-settles": "The cloud does not keep the value of a field, so it is no longer sent.",
    "obsolete-field": "A field of the spec is obsolete or for kops' own agents, and has no effect.",
    "open-to-internet": "A rule that the spec does not ask for lets in a port from the internet.",
    "operation-in-progress": "GKE is still making or deleting something, and an apply will wait.",
    "picked-range": "Terraform is given a range that boatyard picked for a subnet with no `cidr`.",
    "spec-warning": "The spec is valid, but a value in it may not do what you expect.",
    "subnet-tags-kept": "Another cluster uses a shared subnet, so its role tags stay.",
    "taken-back": "A resource that was kept by its id becomes the cluster's own again.",
    "unexpected-access": "A role has a policy or a wildcard action that the spec does not give it.",
    "unlisted-change": "The plan changes a part of our resource that someone else may have made.",
    "wide-role": "The control plane has a role that is wider than it needs.",
}

# Every `Finding` needs a row here.
CHECK_CODES = {
    "balancer-cannot-move": "A load balancer's subnets cannot be changed this way in one run.",
    "check-skipped": "A check's look-up was denied, failed or timed out, so the plan goes on.",
    "ingress-blocks-internal-balancers": (
        "On GCE, an Ingress and an internal LoadBalancer Service exclude each other."
    ),
    "known-bad-versions": "The image's Ubuntu release breaks exec probes or the spec's Cilium.",
    "machine-type-not-in-zone": "One of a group's zones does not offer its machine type.",
    "missing-file": "A field such as `auditPolicyFile` names a file that no file asset provides.",
    "quota-exceeded": "The plan would exceed a quota of the account or project.",
    "refused-tag": "AWS refuses a character in a label, or two keys that differ only in case.",
    "repeated-policy-key": "A JSON object in `additionalPolicies` or `inlinePolicy` repeats a key.",
    "small-boot-disk": "On Google Cloud, a boot disk is smaller than its image or GKE needs.",
    "small-control-plane": "A control-plane machine has under 1700 MiB of memory, or one vCPU.",
    "spot-cannot-stop": (
        "`instanceInterruptionBehavior` is `stop` or `hibernate`, which an Auto Scaling group's "
        "spot instances cannot do."
    ),
    "subnet-range-taken": "A subnet's range overlaps another subnet of the shared network.",
    "taint-not-tagged": "On AWS, two taints have one key, so the autoscaler is told of only one.",
    "unbootable-image": "A node cannot boot from the image, such as Ubuntu 20.04 or Amazon Linux.",
    "unknown-machine-type": "The region has no such machine type.",
    "unknown-region": "The Google Cloud project has no such region.",
    "unknown-version": "The GKE version is newer than any that the release channel offers.",
    "unknown-zone": "The account or project has no such zone.",
    "unusable-accelerator": (
        "On GCE, a GPU type is listed twice, or the group's machine type or zone does not offer it."
    ),
    "upgrade-required": "A GKE pool in a release channel turns off `autoUpgrade` or `autoRepair`.",
    "wrong-architecture": "The machine type and the image have different CPU architectures.",
}

CONDITIONS = (*RISK_CODES, *WARNING_CODES, *CHECK_CODES, "warning", "delete", "replace")
"""What `--fail-on` takes, beside the codes of plug-ins."""


def no_such_code(name: str) -> str:
    (nearest,) = get_close_matches(name.lower(), CONDITIONS, n=1, cutoff=0)
    return (
        f"there is no code {name!r}; did you mean {nearest!r}? It takes: {', '.join(CONDITIONS)}."
    )


def code_of(warning: str) -> str:
    return getattr(warning, "code", "general")


def with_code(warning: str) -> str:
    """The warning as it is printed."""
    return f"{warning} [{code_of(warning)}]"
