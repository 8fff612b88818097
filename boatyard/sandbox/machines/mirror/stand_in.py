"""Runs in a pod, in place of a cloud controller or of flannel. It needs only Python itself.

As a cloud controller, it removes each new Node's `uninitialized` taint, and is placed by boatyard's
own values and manifest. As flannel, it configures the `ptp` plugin and tunnels to the other nodes'
pods.
"""

import json
import os
import ssl
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from http.client import HTTPResponse, HTTPSConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized"


def call(method: str, path: str, body: object = None) -> HTTPResponse:
    context = ssl.create_default_context(cafile=ACCOUNT / "ca.crt")
    connection = HTTPSConnection(os.environ["KUBERNETES_SERVICE_HOST"], context=context, timeout=90)
    headers = {
        "Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}",
        "Content-Type": "application/merge-patch+json",
    }
    connection.request(method, f"/api/v1/nodes{path}", json.dumps(body) if body else None, headers)
    if (reply := connection.getresponse()).status != 200:
        raise OSError(reply.read().decode())
    return reply


def nodes() -> Iterator[dict[str, Any]]:
    """Yield every Node, and then each that changes, for a minute."""
    for line in call("GET", "?watch=true&timeoutSeconds=60"):
        if (event := json.loads(line))["type"] in ("ADDED", "MODIFIED"):
            yield event["object"]


def initialize(node: dict[str, Any]) -> None:
    taints = node["spec"].get("taints", [])
    if (kept := [taint for taint in taints if taint["key"] != UNINITIALIZED]) != taints:
        version = {"resourceVersion": node["metadata"]["resourceVersion"]}
        call(
            "PATCH", f"/{node['metadata']['name']}", {"metadata": version, "spec": {"taints": kept}}
        )


def connect(node: dict[str, Any]) -> None:
    """Give this node's pods their addresses, or reach another node's through a tunnel."""
    pods, addresses = node["spec"].get("podCIDR"), node["status"].get("addresses", ())
    address = next((one["address"] for one in addresses if one["type"] == "InternalIP"), None)
    if not (pods and address):
        return
    # The first use of this name makes the kernel load its module.
    shell("ip link set tunl0 up")
    if node["metadata"]["name"] != os.environ["NODE_NAME"]:
        shell(f"ip route replace {pods} via {address} dev tunl0 onlink")
        return
    # With no address of its own, the tunnel would fail the kernel's check of the way back.
    shell(f"ip address replace {pods.partition('/')[0]}/32 dev tunl0")
    rule = f"POSTROUTING -t nat -s {pods} ! -d {pods} ! -o tunl0 -j MASQUERADE"
    shell(f"iptables -C {rule} 2>/dev/null || iptables -A {rule}")
    ranges = {"type": "host-local", "subnet": pods, "routes": [{"dst": "0.0.0.0/0"}]}
    plugins = [{"type": "ptp", "mtu": 1480, "ipam": ranges}]
    text = json.dumps({"cniVersion": "1.0.0", "name": "pods", "plugins": plugins})
    Path("/etc/cni/net.d/10-pods.conflist").write_text(text)


def shell(script: str) -> None:
    subprocess.run(["sh", "-ec", script], check=True)


class Health(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response_only(200)
        self.end_headers()


def serve_health() -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("/server.pem")
    server = HTTPServer(("127.0.0.1", 10258), Health)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()


def main() -> None:
    is_network = sys.argv[1] == "flannel"
    if not is_network:
        serve_health()
    while True:
        try:
            for node in nodes():
                (connect if is_network else initialize)(node)
        except OSError as error:
            print(error, flush=True)
            time.sleep(5)


if __name__ == "__main__":
    main()
