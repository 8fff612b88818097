"""The state store: each cluster's spec, in a folder or a bucket."""

from boatyard.state.store import Store, open_store

__all__ = ["Store", "open_store"]
