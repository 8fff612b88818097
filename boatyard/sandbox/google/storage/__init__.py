"""Cloud Storage."""

from boatyard.sandbox.google.storage import buckets, objects

__all__ = ["buckets", "objects"]
