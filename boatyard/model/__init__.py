"""Builders, which turn a spec into tasks."""
