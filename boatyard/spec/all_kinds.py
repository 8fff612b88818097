"""Every kind of document. GKE's models take a while to build, so a kops spec does not load this."""

from boatyard.spec.documents import COMMON_KINDS, COMPUTE_API, GKE_API, Kind
from boatyard.spec.kinds.gke_models import ContainerCluster, ContainerNodePool
from boatyard.spec.kinds.gke_networks import ComputeNetwork, ComputeSubnetwork

ALL_KINDS = COMMON_KINDS | {
    "ComputeNetwork": Kind(ComputeNetwork, (COMPUTE_API,)),
    "ComputeSubnetwork": Kind(ComputeSubnetwork, (COMPUTE_API,)),
    "ContainerCluster": Kind(ContainerCluster, (GKE_API,)),
    "ContainerNodePool": Kind(ContainerNodePool, (GKE_API,)),
}
