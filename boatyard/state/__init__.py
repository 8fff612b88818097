"""The state store, where specs are kept."""
