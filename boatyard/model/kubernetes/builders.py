"""The builders that every cluster made of instances has."""

from boatyard.model.builder import Builder
from boatyard.model.kubernetes import keys

BUILDERS: list[Builder] = [
    keys.keys,
]
