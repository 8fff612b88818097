"""What a spec's raw documents forbid. They need not be a valid spec."""

from collections.abc import Iterable

from boatyard.state.documents import Document

# The loader's spellings of false. Anything else protects, so that a typo cannot lift it.
_FALSE = {None, "false", "f", "no", "n", "off", "0"}


def deletion_protected(documents: Iterable[Document]) -> bool:
    """Whether any cluster among the documents has `spec.deletionProtection`."""
    written = (each.value("spec", "deletionProtection") for each in documents if each.is_cluster)
    return any((value and value.lower()) not in _FALSE for value in written)
