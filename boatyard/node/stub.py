"""Fetches the boot program and the group's configuration, checks both, and runs the program.

This file goes into user data as it is, so it is short and imports only the standard library.
"""

import hashlib
import hmac
import json
import os
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import OpenerDirector, ProxyHandler, Request, build_opener, urlopen

SETTINGS = Path("/etc/boatyard/boot.json")
STATE = Path("/var/lib/boatyard")
STATUS_MARK = "boatyard-status: "


@cache
def without_proxy() -> OpenerDirector:
    # Only one, because from Python 3.12 on each new opener loads every trusted certificate.
    return build_opener(ProxyHandler({}))


def metadata(cloud: str, path: str) -> str:
    host = os.environ.get("BOATYARD_METADATA_URL", "http://169.254.169.254")

    def ask(path: str, headers: dict[str, str], method: str = "GET") -> str:
        request = Request(host + path, headers=headers, method=method)
        with without_proxy().open(request, timeout=10) as reply:
            return str(reply.read().decode())

    if cloud == "gce":
        return ask(f"/computeMetadata/v1/{path}", {"Metadata-Flavor": "Google"})
    token = ask("/latest/api/token", {"X-aws-ec2-metadata-token-ttl-seconds": "60"}, "PUT")
    return ask(f"/latest/meta-data/{path}", {"X-aws-ec2-metadata-token": token})


def aws_request(
    service: str, region: str, method: str, url: str, body: bytes = b"", target: str = ""
) -> Request:
    """Return a request signed with the instance's role. Its query must be sorted and encoded."""
    roles = "iam/security-credentials/"
    key = json.loads(metadata("aws", roles + metadata("aws", roles).strip()))
    parts, now = urlsplit(url), time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    headers = {
        "host": parts.netloc,
        "x-amz-content-sha256": sha256(body),
        "x-amz-date": now,
        "x-amz-security-token": key["Token"],
        **({"x-amz-target": target} if target else {}),
    }
    names, scope = ";".join(headers), f"{now[:8]}/{region}/{service}/aws4_request"
    listed = "".join(f"{name}:{value}\n" for name, value in headers.items())
    request = "\n".join([method, parts.path, parts.query, listed, names, sha256(body)])
    signature = f"AWS4{key['SecretAccessKey']}".encode()
    for text in (
        *scope.split("/"),
        f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{sha256(request.encode())}",
    ):
        signature = hmac.digest(signature, text.encode(), "sha256")
    headers["Authorization"] = (
        f"AWS4-HMAC-SHA256 Credential={key['AccessKeyId']}/{scope}, "
        f"SignedHeaders={names}, Signature={signature.hex()}"
    )
    return Request(url, body or None, headers, method=method)


def aws_endpoint(service: str, region: str) -> str:
    domain = "amazonaws.com.cn" if region.startswith("cn-") else "amazonaws.com"
    return os.environ.get("AWS_ENDPOINT_URL", f"https://{service}.{region}.{domain}")


def google_token() -> Any:
    return json.loads(metadata("gce", "instance/service-accounts/default/token"))["access_token"]


def google_request(method: str, url: str, body: bytes = b"") -> Request:
    return Request(url, body or None, {"Authorization": f"Bearer {google_token()}"}, method=method)


def s3(settings: dict[str, Any], method: str, path: str, body: bytes = b"") -> bytes:
    """Call S3 on `path` in the bucket, and again if S3 says that it is in another region."""
    for last_try in (False, True):
        region = settings.get("bucketRegion", settings["region"])
        url = f"{aws_endpoint('s3', region)}/{settings['bucket']}/{path}"
        request = aws_request("s3", region, method, url, body)
        request.add_header("Content-Type", "application/octet-stream")
        try:
            return send(request)
        except OSError as error:
            actual = getattr(error, "headers", {}).get("x-amz-bucket-region", region)
            if last_try or actual == region:
                raise
            settings["bucketRegion"] = actual
    raise AssertionError


def read_object(settings: dict[str, Any], path: str) -> bytes:
    name = f"{settings['prefix']}/{path}"
    if settings["cloud"] == "aws":
        return s3(settings, "GET", quote(name))
    host = os.environ.get("STORAGE_EMULATOR_HOST", "https://storage.googleapis.com")
    url = f"{host}/storage/v1/b/{settings['bucket']}/o/{quote(name, safe='')}?alt=media"
    return send(google_request("GET", url))


def send(request: Request) -> bytes:
    with urlopen(request, timeout=120) as reply:
        return bytes(reply.read())


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def report(*record: str) -> None:
    path = os.environ.get("BOATYARD_CONSOLE", "/dev/console")
    with suppress(OSError), open(path, "ab") as console:
        console.write(f"{STATUS_MARK}{json.dumps(record)}\n".encode())


def fetch(command: str) -> None:
    settings = json.loads(SETTINGS.read_text())
    for name, value in settings.get("egressProxy", {}).items():
        os.environ[name] = os.environ[name.upper()] = value
    STATE.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, wanted in settings["objects"].items():
        # The copy serves after a reboot, when the bucket may hold only newer ones.
        copy = STATE / name
        if not copy.exists() or sha256(copy.read_bytes()) != wanted["sha256"]:
            report(command, "step", f"fetching {name} from the bucket {settings['bucket']}")
            data = read_object(settings, wanted["path"])
            if sha256(data) != wanted["sha256"]:
                raise OSError(f"{wanted['path']} does not have the SHA-256 that was expected")
            copy.write_bytes(data)


def main() -> None:
    command = "".join(sys.argv[1:2])
    try:
        fetch(command)
    except Exception as error:
        why = f"{getattr(error, 'url', '')} {error}".strip()
        report(command, "failed", why[-600:])
        sys.exit(why)
    os.execv(sys.executable, [sys.executable, str(STATE / "program.pyz"), *sys.argv[1:]])


if __name__ == "__main__":
    main()
