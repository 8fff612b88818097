"""Copies a cluster's assets to its file repository and its registry.

A file goes to the repository under the path of its publisher's URL, and a chart to
`charts/NAME-VERSION.tgz`. Each is checked against its publisher's hash, which is then stored beside
it with `.sha256` added. Nodes read the hash from that file's first word.
"""

import hashlib
import re
import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from boatyard.clouds.storage import Storage, open_storage
from boatyard.cloudup.progress import Notice, Progress
from boatyard.errors import BoatyardError
from boatyard.node import fetch, system
from boatyard.node.system import NodeError
from boatyard.operate.assets import charts
from boatyard.operate.assets.asset import Asset, AssetList
from boatyard.operate.assets.listing import kubeadm_spec, list_assets
from boatyard.spec.spec import BaseSpec, Spec

_S3 = r"s3(?:[.-][-a-z0-9]+)*\.amazonaws\.com(?:\.cn)?"
_GCS = r"storage\.googleapis\.com"


def copy_assets(spec: BaseSpec, files_to: str | None, progress: Progress) -> AssetList:
    """Copy what the mirrors lack. A failed download stops no other, and is raised at the end."""
    spec = kubeadm_spec(spec)
    repository = spec.cluster.assets.file_repository
    registry = spec.cluster.assets.container_registry
    storage = _storage(spec, files_to)
    if not (storage or registry):
        raise BoatyardError(
            "There is nowhere to copy to. Set assets.fileRepository or assets.containerRegistry."
        )
    if registry and (absent := [name for name in ("crane", "helm") if not shutil.which(name)]):
        raise BoatyardError(f"Copying images needs {' and '.join(absent)} on PATH.")
    listed = list_assets(spec)
    sources = Counter(asset.location for asset in listed.assets if asset.kind == "image")
    copied, failures = [], []
    for asset in listed.assets:
        try:
            if storage and asset.kind in ("file", "chart"):
                path = asset.location.removeprefix(f"{repository}/")
                is_new = _copy_file(asset, storage, path)
            elif registry and asset.kind == "image" and asset.location != asset.source:
                if sources[asset.location] > 1:
                    raise NodeError(f"another registry's image would also be {asset.location}")
                is_new = _copy_image(asset)
            else:
                continue
        except NodeError as error:
            failures.append(f"  {asset.source}: {' '.join(str(error).split())}")
            continue
        if is_new:
            copied.append(asset)
            progress(Notice(f"Copied {asset.source}"))
    if failures:
        lacking = [f"The list also lacks {what}" for what in listed.missing]
        heading = "These were not copied. Running again copies only what is left."
        raise BoatyardError("\n".join([heading, *failures, *lacking]))
    return replace(listed, copied=copied)


def bucket_url(repository: str) -> str | None:
    """Return the s3:// or gs:// URL of a file repository, if it is a bucket's own address."""
    for scheme, host in (("s3", _S3), ("gs", _GCS)):
        for pattern in (rf"https://([^/]+)\.{host}(/.*)?", rf"https://{host}/([^/]+)(/.*)?"):
            if found := re.fullmatch(pattern, repository):
                return f"{scheme}://{found[1]}{unquote(found[2] or '')}"
    return None


def _storage(spec: Spec, files_to: str | None) -> Storage | None:
    if not (repository := spec.cluster.assets.file_repository):
        if files_to:
            raise BoatyardError("--files-to needs assets.fileRepository, where nodes find them.")
        return None
    if not (url := files_to or bucket_url(repository)):
        raise BoatyardError(
            f"{repository} is not the address of an S3 or a Cloud Storage bucket. "
            "Give --files-to the folder or the bucket that it serves."
        )
    return open_storage(url, region=spec.region if spec.cloud == "aws" else None)


def _copy_file(asset: Asset, storage: Storage, path: str) -> bool:
    """Store a file and then its hash, unless both are there. Return whether it was stored."""
    both = (path, f"{path}.sha256")
    present = {each.path for each in storage.list(path)}.intersection(both)
    if len(present) == len(both):
        return False
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "asset")
        if asset.download:
            fetch.download(asset.download, None, file)
        elif asset.release:
            charts.download(asset.release, file)
        data = file.read_bytes()
    # One without the other is what a copy that was cut short has left.
    for left in present:
        storage.delete(left)
    storage.write(path, data, replacing=None)
    storage.write(both[1], f"{hashlib.sha256(data).hexdigest()}\n".encode(), replacing=None)
    return True


def _copy_image(asset: Asset) -> bool:
    """Copy an image with all its platforms, which keeps its digest. Return whether it was new."""
    name, _, digest = asset.location.partition("@")
    # Pushed by its tag if it has one, since registries clean up what has none.
    target = name if ":" in name.rpartition("/")[2] else asset.location
    wanted = digest or system.run("crane", "digest", asset.source).strip()
    if (system.attempt("crane", "digest", target) or "").strip() == wanted:
        return False
    system.run("crane", "copy", asset.source, target)
    return True
