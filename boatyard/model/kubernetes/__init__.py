"""The builders that make instances a Kubernetes cluster, on any cloud."""
