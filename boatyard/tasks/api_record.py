"""DNS records that we create and delete, and whose addresses the control plane keeps."""

from collections.abc import Iterable

from boatyard.errors import BoatyardError
from boatyard.tasks.task import Scope, Task

# Reserved for documentation, so it leads nowhere. kops uses the same one.
PLACEHOLDER = "203.0.113.123"
TTL = 60


def check_is_free(
    scope: Scope, kind: type[Task], name: str, addresses: Iterable[str], member: type[Task]
) -> None:
    """No address is compared, so anyone's record would pass for ours and then be overwritten."""
    listed = {key["name"] for key in scope.remembered(kind)}
    if name in listed or set(addresses) <= {PLACEHOLDER}:
        return
    # Terraform keeps no ledger, so its control plane is known by the members' addresses.
    if not listed and any(one.owner == scope.owner.id for one in scope.found(member)):
        return
    raise BoatyardError(
        f"the DNS record {name} already exists, and the ledger does not list it as ours. "
        "The control plane would overwrite it. Remove it, or change masterPublicName."
    )
