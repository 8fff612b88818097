"""botocore's descriptions of the services, whose loading is most of what a client costs."""

import gzip
import json
import os
from pathlib import Path
from typing import Any

from botocore.loaders import JSONFileLoader, Loader


class _Files(JSONFileLoader):  # type: ignore[misc]
    def load_file(self, file_path: str) -> Any:
        """As plain dicts, which keep their order too and are parsed in half the time."""
        if (packed := Path(f"{file_path}.json.gz")).is_file() and not packed.with_suffix(
            ""
        ).exists():
            return json.loads(gzip.decompress(packed.read_bytes()))
        return super().load_file(file_path)


class _Loader(Loader):  # type: ignore[misc]
    def list_available_services(self, type_name: str) -> list[str]:
        """botocore would look into each of 400 folders, only to check a service's name."""
        return os.listdir(self.BUILTIN_DATA_PATH)


LOADER = _Loader(file_loader=_Files())
"""One for the process, so that each description is read once."""
