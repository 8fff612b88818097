"""Checks across fields and documents: what kops or the cloud would refuse later.

They run on a spec that may have other errors, so each skips the values that are not sound.
"""
