"""Small objects in a folder or a bucket, written atomically and conditionally."""

from pathlib import Path
from urllib.parse import unquote

from boatyard.clouds.aws import Aws
from boatyard.clouds.google import Google
from boatyard.clouds.storage.base import Conflict, Listed, NoBucket, Storage, Stored
from boatyard.clouds.storage.folder import FolderStorage
from boatyard.clouds.storage.gcs import GcsStorage
from boatyard.clouds.storage.s3 import S3Storage
from boatyard.errors import BoatyardError

__all__ = ["Conflict", "Listed", "NoBucket", "Storage", "Stored", "open_storage"]


def open_storage(
    url: str, *, region: str | None = None, project: str = "", client: Aws | Google | None = None
) -> Storage:
    """The storage at a path, `file://`, `s3://` or `gs://`. Opening reads and writes nothing.

    A bucket is reached through `client`, if that is for its cloud.
    """
    scheme, separator, rest = url.partition("://")
    if url and not separator:
        return FolderStorage(Path(url).expanduser().absolute())
    if scheme == "file" and rest.startswith("/"):
        return FolderStorage(Path(unquote(rest)))
    bucket, _, prefix = rest.partition("/")
    if scheme == "s3" and bucket:
        return S3Storage(
            bucket, prefix.strip("/"), client if isinstance(client, Aws) else Aws(region)
        )
    if scheme == "gs" and bucket:
        google = client if isinstance(client, Google) else Google(project)
        return GcsStorage(bucket, prefix.strip("/"), google, region)
    raise BoatyardError(
        f"{url!r} is not a place that boatyard can store to. "
        "Give a folder's path, file:///ABSOLUTE/PATH, s3://BUCKET/PREFIX or gs://BUCKET/PREFIX."
    )
