"""The facts about document kinds that the loader and the store share. It loads no model."""

CLUSTER_KINDS = ("Cluster", "ContainerCluster")
GROUP_KINDS = ("InstanceGroup", "ContainerNodePool")
NETWORK_KINDS = ("ComputeNetwork", "ComputeSubnetwork")
CLUSTER_LABEL = "kops.k8s.io/cluster"
PROJECT = "cnrm.cloud.google.com/project-id"
REMOVE_DEFAULT_POOL = "cnrm.cloud.google.com/remove-default-node-pool"


def is_list_kind(kind: str | None) -> bool:
    """Whether the kind is `List`, or one like `InstanceGroupList` that an API server gives."""
    return (kind or "").endswith("List")
