"""Answers the health check of Google's public load balancer, which cannot speak TLS."""

import ssl
from http.client import HTTPException, HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 3990
PKI = "/etc/kubernetes/pki"


def api_is_ready() -> bool:
    try:
        context = ssl.create_default_context(cafile=f"{PKI}/ca.crt")
        context.check_hostname = False
        # The API server may be set to refuse anonymous requests.
        client = f"{PKI}/apiserver-kubelet-client"
        context.load_cert_chain(f"{client}.crt", f"{client}.key")
        connection = HTTPSConnection("127.0.0.1", 443, timeout=4, context=context)
        try:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
        finally:
            connection.close()
    except (OSError, HTTPException):
        return False


class Handler(BaseHTTPRequestHandler):
    timeout = 5

    def do_GET(self) -> None:
        if self.path != "/healthz":
            self.send_response_only(404)
        else:
            self.send_response_only(200 if api_is_ready() else 503)
        self.end_headers()


if __name__ == "__main__":
    ThreadingHTTPServer(("", PORT), Handler).serve_forever()
