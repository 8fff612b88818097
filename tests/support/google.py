"""A test's view of the local Google Cloud, through the plain client and the server's record."""

import json
import shlex
import threading
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import httplib2
from google.oauth2.credentials import Credentials
from google_auth_httplib2 import AuthorizedHttp
from googleapiclient.discovery import build_from_document
from googleapiclient.discovery_cache import get_static_doc

READS = ("aggregatedList", "get", "list", "testIamPermissions", "wait")
ROOTS = {"cloudresourcemanager": "/crm/", "container": "/container/", "iam": "/iam/"}


class Google:
    def __init__(self, environment):
        self.environment = environment
        self.url = environment["STORAGE_EMULATOR_HOST"]
        self._clients = {}

    def client(self, api):
        """The real client. It is shared, so use it from one thread."""
        if api not in self._clients:
            document = json.loads(get_static_doc(api, "v1"))
            document["rootUrl"] = document["mtlsRootUrl"] = self.url + ROOTS.get(api, "/")
            self._clients[api] = build_from_document(document, http=self.http())
        return self._clients[api]

    def http(self):
        """A new connection with a token, for `execute(http=...)` or a request made by hand."""
        credentials = Credentials(self.environment["CLOUDSDK_AUTH_ACCESS_TOKEN"])
        return AuthorizedHttp(credentials, httplib2.Http(proxy_info=None), refresh_status_codes=())

    def finish(self, operation):
        """Wait for a Compute operation, which must succeed, and return it."""
        while operation["status"] != "DONE":
            path = operation["selfLink"].removeprefix("https://www.googleapis.com")
            operation = json.loads(self.http().request(f"{self.url}{path}/wait", "POST")[1])
        assert "error" not in operation, operation["error"]
        return operation

    def calls(self):
        """The method id of every request since `forget_calls`, the test's own included."""
        return self.control("calls")

    def writes(self):
        return [call for call in self.calls() if not call.rpartition(".")[2].startswith(READS)]

    def forget_calls(self):
        self.control("forget-calls")

    def snapshot(self):
        """Every resource, by service. Operations are left out."""
        return self.control("snapshot")

    def fail(
        self,
        method_id,
        status=503,
        reason="backendError",
        times=1,
        in_operation=False,
        after=False,
        message="A fault was injected.",
    ):
        """Fail the next calls: at once, in their operation, or `after` they have taken effect."""
        when = "operation" if in_operation else "after" if after else "before"
        fault = {"status": status, "reason": reason, "message": message}
        self.control("fail", fault | {"method": method_id, "times": times, "when": when})

    @contextmanager
    def meanwhile(self, act):
        """Call `act` while the block's first Compute operation is still running."""
        ended = threading.Event()

        def interrupt():
            while not ended.wait(0.05):
                if any(call.startswith("compute.") for call in self.writes()):
                    act()
                    break
            self.control("compute/hold", {"on": False})

        self.forget_calls()
        self.control("compute/hold", {"on": True})
        thread = threading.Thread(target=interrupt)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def account_with(self, name, permissions, projects=("example-project",)):
        """Give an account from elsewhere a custom role in each project. Return its address."""
        email = f"{name}@elsewhere.iam.gserviceaccount.com"
        roles, policies = self.client("iam").projects().roles(), self.client("cloudresourcemanager")
        for project in projects:
            body = {"roleId": name, "role": {"includedPermissions": permissions}}
            role = roles.create(parent=f"projects/{project}", body=body).execute()["name"]
            grant = {"role": role, "members": [f"serviceAccount:{email}"]}
            policy = {"version": 3, "bindings": [*self.snapshot()["projects"][project], grant]}
            policies.projects().setIamPolicy(resource=project, body={"policy": policy}).execute()
        return email

    def add_bucket_grants(self, commands):
        """Do what the lines of `gcloud storage buckets add-iam-policy-binding` say."""
        buckets = self.client("storage").buckets()
        for line in commands.splitlines():
            *_, url, member, role, condition = shlex.split(line)
            bucket, expression = url.removeprefix("gs://"), condition.partition("#expression=")[2]
            policy = buckets.getIamPolicy(bucket=bucket, optionsRequestedPolicyVersion=3).execute()
            policy["bindings"].append(
                {
                    "role": role.removeprefix("--role="),
                    "members": [member.removeprefix("--member=")],
                    "condition": {"title": "preview", "expression": expression},
                }
            )
            buckets.setIamPolicy(bucket=bucket, body=policy | {"version": 3}).execute()

    def disable_api(self, project, api):
        api = api.removesuffix(".googleapis.com")
        self.control("disable-api", {"project": project, "api": api})

    def add_project(self, project):
        self.control("add-project", {"project": project})

    def set_page_size(self, size):
        self.control("page-size", {"size": size})

    def reset(self):
        self.control("reset")

    def control(self, path, body=None):
        """Call one of the emulator's controls, such as `compute/hold` with {"on": True}."""
        url = f"{self.url}/sandbox/{path.removeprefix('/sandbox/')}"
        try:
            with build_opener(ProxyHandler({})).open(url, json.dumps(body or {}).encode()) as reply:
                return json.loads(reply.read() or "null")
        except HTTPError as error:
            raise AssertionError(error.read().decode()) from None
