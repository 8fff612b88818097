"""The environment of a command that must not reach the user's own clouds or clusters."""

import os
from collections.abc import Mapping
from pathlib import Path

# Whole families go, because the SDKs keep adding ways to name a credential or an endpoint.
_HIDDEN_PREFIXES = ("AWS_", "AMAZON_", "BOTO_", "CLOUDSDK_", "GCLOUD_", "GOOGLE_", "KOPS_")
_HIDDEN_NAMES = ("BOATYARD_CLUSTER_NAME", "BOATYARD_STATE_STORE", "STORAGE_EMULATOR_HOST")


def without_credentials(environment: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Return `environment` with no way left for an SDK to find credentials.

    The files that the SDKs would read from the home folder are looked for in `folder`.
    """
    kept = {
        name: value
        for name, value in environment.items()
        if not name.startswith(_HIDDEN_PREFIXES) and name not in _HIDDEN_NAMES
    }
    unproxied = environment.get("no_proxy") or environment.get("NO_PROXY") or ""
    if unproxied != "*" and "127.0.0.1" not in unproxied.split(","):
        unproxied = f"{unproxied},127.0.0.1".lstrip(",")
    return kept | {
        "AWS_CONFIG_FILE": str(folder / "aws-config"),
        "AWS_SHARED_CREDENTIALS_FILE": str(folder / "aws-credentials"),
        "AWS_EC2_METADATA_DISABLED": "true",
        "BOTO_CONFIG": os.devnull,
        "CHECKPOINT_DISABLE": "1",
        "CLOUDSDK_CONFIG": str(folder / "gcloud"),
        "KUBECONFIG": str(folder / "kubeconfig"),
        "NO_GCE_CHECK": "true",
        "NO_PROXY": unproxied,
        "no_proxy": unproxied,
    }
