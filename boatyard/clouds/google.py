"""Google API clients that page, retry, wait for operations, and raise `clouds.errors`."""

import functools
import json
import os
import re
import threading
import time
import uuid
from collections.abc import Iterator
from typing import Any

from boatyard.clouds import calls, errors
from boatyard.clouds.connections import close_later
from boatyard.clouds.google_errors import CREDENTIALS_FIX, classify, operation_error
from boatyard.clouds.google_new_accounts import NewAccounts
from boatyard.clouds.permissions import check_declared
from boatyard.clouds.retry import ALWAYS, CallLimiter, Patience, retrying, wait_until

Json = dict[str, Any]

# Compute's rate quotas are by the minute, and set none on calls at once. This many let all of a
# plan's listings go together. https://cloud.google.com/compute/api-quota
MOST_AT_ONCE = 32
SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
# Compute's `wait` holds a request for up to two minutes.
REPLY_SECONDS = 150
OPERATION_SECONDS = 3600
# For this long after we made something, "not found" about it means "not yet".
NEW_SECONDS = 30
# These take no request id, but the name is unique, so a second sending is refused.
ONLY_ONE = ("changes.create", "clusters.create", "nodePools.create", "serviceAccounts.create")


class Google:
    """The clients for one Google Cloud project. It is safe to share between threads."""

    def __init__(self, project: str, stop: threading.Event | None = None) -> None:
        self.stop = stop or threading.Event()
        self.project = project
        self._lock = threading.Lock()
        self._credentials: Any = None
        self._idle: list[Any] = []
        close_later(self.close)
        self.made_at: dict[str, float] = {}
        """When each resource was made through this client, by its name."""
        self.new_accounts = NewAccounts(self._held)
        self.compute = Api(self, "compute")
        self.container = Api(self, "container")
        self.dns = Api(self, "dns")
        self.iam = Api(self, "iam")
        self.projects = Api(self, "cloudresourcemanager")
        self.storage = Api(self, "storage")

    def _held(self, permissions: set[str]) -> set[str]:
        body = {"permissions": sorted(permissions)}
        reply = self.projects.call("projects.testIamPermissions", resource=self.project, body=body)
        return set(reply.get("permissions", ()))

    def borrow_connection(self) -> Any:
        """Return an idle or new connection. Threads that shared one would mix up their replies."""
        import google_auth_httplib2

        from boatyard.clouds.google_http import SendOnce

        with self._lock:
            if self._idle:
                return self._idle.pop()
            self._credentials = self._credentials or _find_credentials()
        http = SendOnce(timeout=REPLY_SECONDS)
        return google_auth_httplib2.AuthorizedHttp(self._credentials, http, refresh_status_codes=())

    def return_connection(self, connection: Any) -> None:
        with self._lock:
            self._idle.append(connection)

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()


class Api:
    """One Google API. Methods are named as in its reference, such as `networks.insert`."""

    def __init__(self, google: Google, name: str) -> None:
        self._google = google
        self._name = name
        self._limiter = CallLimiter(MOST_AT_ONCE, google.stop)
        self._poll_limiter = CallLimiter(4 * MOST_AT_ONCE, google.stop)

    def call(self, method: str, /, **arguments: Any) -> Any:
        """Call a method, and wait if it starts an operation.

        `project` defaults to ours, and `None` is left out at any depth. Deleting what is already
        gone is a success. A method that ends in `_media` returns the headers and the bytes.
        """
        check_declared(f"{self._name}.{method}")
        description = _describe(self._name, method)
        parameters = description.get("parameters", {})
        arguments = _without_none(arguments)
        if "project" in parameters:
            arguments.setdefault("project", self._google.project)
        is_read = description["httpMethod"] == "GET" or method.endswith(".getIamPolicy")
        is_delete = description["httpMethod"] == "DELETE"
        starts_operation = description.get("response") == {"$ref": "Operation"} and not is_read

        def attempt() -> Any:
            # One id for all sendings, so that a lost reply cannot do the work twice. An
            # operation that failed is tried again under a new one.
            if "requestId" in parameters:
                arguments["requestId"] = str(uuid.uuid4())
            try:
                reply = self._limiter.call(lambda: self._send(method, arguments), patience)
                return self._finished(method, reply, arguments) if starts_operation else reply
            except errors.CloudError as error:
                if is_delete or not self._is_about_something_new(error, arguments):
                    raise
                too_new = errors.NotReady(error.call, error.code, error.detail)
                too_new.in_doubt = error.in_doubt
                raise too_new from error

        patience: Patience = dict(ALWAYS)
        makes = method.endswith((".create", ".insert"))
        if not makes or "requestId" in parameters or method.endswith(ONLY_ONE):
            patience = {**patience, errors.Unavailable: 60}
        # GKE runs one operation on a cluster at a time, and its own can take long.
        not_ready = OPERATION_SECONDS if self._name == "container" else 120
        try:
            result = retrying(attempt, {errors.NotReady: not_ready}, self._google.stop)
        except errors.NotFound:
            if not is_delete:
                raise
            return {}
        if starts_operation and (name := result.get("targetLink", "").rpartition("/")[2]):
            if makes:
                self._google.made_at[name] = time.monotonic()
            elif is_delete:
                self._google.made_at.pop(name, None)
        return result

    def _is_about_something_new(self, error: errors.CloudError, arguments: Json) -> bool:
        resource = arguments.get("name") or arguments.get("resource", "")
        if self._google.new_accounts.explain(error, resource):
            return True
        if not isinstance(error, errors.NotFound) or self._name not in ("compute", "container"):
            return False
        times = map(self._google.made_at.get, re.findall(r"([\w-]+)(?![\w/-])", error.detail))
        return any(made and time.monotonic() - made < NEW_SECONDS for made in times)

    def get(self, method: str, /, **arguments: Any) -> Any:
        """Call a method as `call` does, but return `None` if the resource does not exist."""
        try:
            return self.call(method, **arguments)
        except errors.NotFound:
            return None

    def all(self, method: str, items: str = "items", /, **arguments: Any) -> Iterator[Json]:
        """Yield the items of every page of a listing, and of every scope of an `aggregatedList`."""
        while True:
            page = self.call(method, **arguments)
            if missed := page.get("unreachables") or page.get("missingZones"):
                detail = f"the listing lacks {', '.join(missed)}. Try again later."
                raise errors.Unavailable(f"{self._name}.{method}", "unreachable", detail)
            listed = page.get(items, ())
            if method.endswith(".aggregatedList"):
                collection = method.split(".")[0]
                listed = [
                    item for scope in dict(listed).values() for item in scope.get(collection, ())
                ]
            yield from listed
            if not (token := page.get("nextPageToken")):
                return
            arguments["pageToken"] = token

    def _finished(self, method: str, operation: Json, arguments: Json) -> Json:
        def done() -> Json | None:
            nonlocal operation
            if operation["status"] != "DONE":
                poll = functools.partial(self._send, *self._polling(operation, arguments))
                patience = {**ALWAYS, errors.Unavailable: 300, errors.NotFound: 30}
                operation = self._poll_limiter.call(poll, patience)
            return operation if operation["status"] == "DONE" else None

        call = f"{self._name}.{method}"
        if error := operation_error(call, wait_until(call, done, OPERATION_SECONDS)):
            raise error
        return operation

    def _polling(self, operation: Json, arguments: Json) -> tuple[str, Json]:
        name = operation["name"]
        if self._name == "container":
            location = "/".join((arguments.get("name") or arguments["parent"]).split("/")[:4])
            return "projects.locations.operations.get", {"name": f"{location}/operations/{name}"}
        where = {"project": arguments["project"], "operation": name}
        for scope in ("zone", "region"):
            if scope in operation:
                return f"{scope}Operations.wait", {**where, scope: operation[scope].split("/")[-1]}
        return "globalOperations.wait", where

    def _send(self, method: str, arguments: Json) -> Any:
        import http.client

        import httplib2
        from google.auth.exceptions import GoogleAuthError
        from googleapiclient.errors import HttpError

        call = f"{self._name}.{method}"
        root = _root_url(self._name)
        request = _request_builder(self._name, root, method)(**arguments)
        if method.endswith("_media"):
            request.postproc = lambda headers, data: (headers, data)
        connection = self._google.borrow_connection()
        calls.count("google", self._name, method)
        try:
            return request.execute(http=connection)
        except HttpError as error:
            raise classify(call, error.resp.status, error.content) from error
        except GoogleAuthError as error:
            raise errors.SetupError(
                f"the Google credentials cannot be used: {error}. {CREDENTIALS_FIX}"
            ) from error
        except (ConnectionRefusedError, httplib2.ServerNotFoundError) as error:
            raise errors.Unreachable(
                f"cannot reach Google Cloud at {root}. Check the network, and "
                f"{_endpoint_variable(self._name)} if it is set."
            ) from error
        except (OSError, http.client.HTTPException, httplib2.HttpLib2Error) as error:
            connection.close()
            raise errors.Unavailable(call, "NoReply", repr(error)) from error
        finally:
            self._google.return_connection(connection)


def _find_credentials() -> Any:
    import google.auth
    from google.auth.exceptions import GoogleAuthError
    from google.oauth2.credentials import Credentials

    if token := os.environ.get("CLOUDSDK_AUTH_ACCESS_TOKEN"):
        return Credentials(token)  # type: ignore[no-untyped-call]
    try:
        return google.auth.default(scopes=SCOPES)[0]
    except GoogleAuthError as error:
        raise errors.SetupError(f"no Google credentials were found. {CREDENTIALS_FIX}") from error


def _endpoint_variable(api: str) -> str:
    if api == "storage" and os.environ.get("STORAGE_EMULATOR_HOST"):
        return "STORAGE_EMULATOR_HOST"
    return f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{api.upper()}"


def _root_url(api: str) -> str:
    url = os.environ.get(_endpoint_variable(api))
    if not url:
        return str(_document(api)["rootUrl"])
    # gcloud's override for some APIs ends in the path that the document would add again.
    url = re.sub(rf"/{api}/v1$", "", url.rstrip("/"))
    return f"{url}/" if "://" in url else f"http://{url}/"


_building = threading.RLock()


@functools.cache
def _document(api: str) -> Json:
    from googleapiclient.discovery_cache import get_static_doc

    document: Json = json.loads(get_static_doc(api, "v1"))
    # The client only prints the schemas into docstrings, which is most of what a resource costs.
    document["schemas"] = {name: {"type": "object"} for name in document["schemas"]}
    return document


def _describe(api: str, method: str) -> Json:
    *path, verb = method.removesuffix("_media").split(".")
    with _building:
        node = _document(api)
    for name in path:
        node = node["resources"][name]
    return dict(node["methods"][verb])


@functools.cache
def _request_builder(api: str, root: str, method: str) -> Any:
    """Return the SDK's function for one method. It is shown no other, as each costs it time."""
    import httplib2
    from googleapiclient.discovery import build_from_document

    verb = method.rpartition(".")[2]
    methods = {verb.removesuffix("_media"): _describe(api, method)}
    # Through `rootUrl`, since `api_endpoint` would leave uploads going to Google.
    own = {"rootUrl": root, "mtlsRootUrl": root, "resources": {}, "methods": methods}
    with _building:
        return getattr(build_from_document(_document(api) | own, http=httplib2.Http()), verb)


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_none(item) for name, item in value.items() if item is not None}
    return [_without_none(item) for item in value] if isinstance(value, list | tuple) else value
