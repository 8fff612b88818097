"""The builders that every cluster made of instances has."""

from boatyard.model.builder import Builder

BUILDERS: list[Builder] = []
