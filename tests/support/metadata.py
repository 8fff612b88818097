"""Both clouds' instance metadata, on loopback. The AWS side speaks only IMDSv2."""

import json
import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = {"AccessKeyId": "sandbox", "SecretAccessKey": "sandbox", "Token": "session"}


def _answers(name, zone, address):
    aws = {
        "instance-id": name,
        "local-ipv4": address,
        "placement/availability-zone": zone,
        "iam/security-credentials/": "role",
        "iam/security-credentials/role": json.dumps(KEY),
    }
    gce = {
        "name": name,
        "zone": f"projects/123456789012/zones/{zone}",
        "network-interfaces/0/ip": address,
        "service-accounts/default/token": json.dumps({"access_token": "sandbox"}),
    }
    return {f"/latest/meta-data/{path}": text for path, text in aws.items()} | {
        f"/computeMetadata/v1/instance/{path}": text for path, text in gce.items()
    }


@contextmanager
def metadata_server(name, zone, address, host="127.0.0.1", also=None):
    """Yield BOATYARD_METADATA_URL for one instance. `name` is its id on AWS.

    `host` may be an address in a network namespace that the test made. `also` has further paths.
    """
    answers, token = _answers(name, zone, address), secrets.token_hex()
    answers |= also or {}

    class Handler(BaseHTTPRequestHandler):
        def do_PUT(self):
            lifetime = self.headers["X-aws-ec2-metadata-token-ttl-seconds"]
            self.reply(*((200, token) if self.path == "/latest/api/token" and lifetime else (400,)))

        def do_GET(self):
            if self.path.startswith("/latest/"):
                if self.headers["X-aws-ec2-metadata-token"] != token:
                    return self.reply(401)
            elif self.headers["Metadata-Flavor"] != "Google":
                return self.reply(403)
            return self.reply(200, answers[self.path]) if self.path in answers else self.reply(404)

        def reply(self, status, text=""):
            self.send_response(status)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((host, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://{host}:{server.server_port}"
        finally:
            server.shutdown()
