"""Sets up boto3: its credentials, and one client for each service."""

import functools
import gzip
import json
import os
import threading
from datetime import datetime
from typing import Any

from boatyard.clouds.errors import SetupError

CREDENTIALS_FIX = (
    "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or log in again."
)


class Sdk:
    """The boto3 clients for one region. It is safe to share between threads."""

    def __init__(self, region: str | None, connections: int) -> None:
        self._region = region
        self._connections = connections
        self._lock = threading.RLock()  # A session is not thread-safe; its clients are.
        self._clients: dict[str, Any] = {}

    @property
    def region(self) -> str:
        with self._lock:
            return self._region or self._session.region_name or "us-east-1"

    def client(self, service: str) -> Any:
        if service not in self._clients:
            with self._lock:
                self._clients[service] = self._clients.get(service) or self._new_client(service)
        return self._clients[service]

    def close(self) -> None:
        with self._lock:
            for client in self._clients.values():
                client.close()

    def _new_client(self, service: str) -> Any:
        from botocore.config import Config

        # botocore would also repeat calls that are not safe to repeat, so the retrying is ours.
        config = Config(
            retries={"total_max_attempts": 1},
            connect_timeout=10,
            max_pool_connections=self._connections,
        )
        try:
            return self._session.client(service, region_name=self.region, config=config)
        except ValueError as error:
            raise SetupError(f"{error}. Check AWS_ENDPOINT_URL.") from error

    @functools.cached_property
    def _session(self) -> Any:
        import boto3
        import botocore.session
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            core = botocore.session.get_session()
            session = boto3.Session(region_name=self._region, botocore_session=core)
            core.register_component("data_loader", model_loader())
            parsers = core.get_component("response_parser_factory")
            parsers.set_parser_defaults(timestamp_parser=_timestamp)
            credentials = session.get_credentials()
            if credentials is None:
                raise SetupError(f"no AWS credentials were found. {CREDENTIALS_FIX}")
            credentials.get_frozen_credentials()
        except (BotoCoreError, ClientError) as error:
            message = f"the AWS credentials cannot be used: {error}. {CREDENTIALS_FIX}"
            raise SetupError(message) from error
        return session


@functools.cache
def model_loader() -> Any:
    """Return the one loader of this process, so that `watch` reads each API's model only once."""
    from botocore.loaders import JSONFileLoader, Loader

    class PlainDicts(JSONFileLoader):  # type: ignore[misc]
        """botocore's own makes `OrderedDict`s, which takes twice as long."""

        def load_file(self, path: str) -> Any:
            if not os.path.isfile(f"{path}.json.gz"):
                return super().load_file(path)
            with gzip.open(f"{path}.json.gz") as file:
                return json.load(file)

    class ByFolderName(Loader):  # type: ignore[misc]
        """botocore's own looks inside all 400 services' folders, in each thread that asks first."""

        def list_available_services(self, type_name: str) -> list[str]:
            folders = filter(os.path.isdir, self.search_paths)
            return [name for folder in folders for name in os.listdir(folder)]

    return ByFolderName(file_loader=PlainDicts())


def _timestamp(value: Any) -> Any:
    """Parse a time. botocore's parser is slow, and is left the few that are not ISO 8601."""
    from botocore.utils import parse_timestamp

    is_iso = isinstance(value, str) and value[10:11] == "T" and value.endswith("Z")
    return datetime.fromisoformat(value) if is_iso else parse_timestamp(value)
