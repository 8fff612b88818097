"""A local AWS: moto, corrected and seeded, in a process of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata

from boatyard.sandbox.process import SandboxError, serving

MOTO_VERSION = "5.2.7"
_INSTALL = (
    "In a clone of boatyard, run: pip install '.[sandbox]'. "
    "Or, with its git URL: pip install 'boatyard[sandbox] @ git+URL'"
)


@contextmanager
def local_aws() -> Iterator[dict[str, str]]:
    """Start the server and yield the environment variables that point an SDK at it."""
    try:
        installed = metadata.version("moto")
        metadata.version("flask-cors")
    except metadata.PackageNotFoundError:
        raise SandboxError(f"The sandbox needs boatyard's `sandbox` extra. {_INSTALL}") from None
    if installed != MOTO_VERSION:
        raise SandboxError(f"The sandbox needs moto {MOTO_VERSION}, not {installed}. {_INSTALL}")
    with serving("boatyard.sandbox.aws.server", {"MOTO_EC2_LOAD_DEFAULT_AMIS": "false"}) as url:
        yield {
            "AWS_ENDPOINT_URL": url,
            "AWS_ACCESS_KEY_ID": "sandbox",
            "AWS_SECRET_ACCESS_KEY": "sandbox",
            "AWS_DEFAULT_REGION": "us-east-1",
        }
