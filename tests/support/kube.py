"""A real etcd and kube-apiserver on loopback. No controller runs, and no kubelet."""

import base64
import datetime
import ipaddress
import json
import socket
import ssl
import subprocess
import time
import urllib.request
from contextlib import ExitStack

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.programs import program

TOKEN = "test-admin"


def eventually(condition, seconds=120):
    """Return the first true result. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{condition} never held"
        time.sleep(0.1)
    return result


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for one in sockets:
            one.bind(("127.0.0.1", 0))
        return [one.getsockname()[1] for one in sockets]


class ApiServer:
    """`ca` is a key as it is stored under configBase. The server trusts clients that it signs."""

    def __init__(self, folder):
        self.folder = folder
        self.port, self._etcd_port, self._peer_port = free_ports(3)
        self.url = f"https://127.0.0.1:{self.port}"
        self.kubeconfig = folder / "kubeconfig"
        self.ca = _write_keys(folder)
        self._processes = {}
        (folder / "tokens.csv").write_text(f"{TOKEN},admin,1,system:masters\n")
        authority = base64.b64encode(self.ca["certificate"].encode()).decode()
        cluster = {"server": self.url, "certificate-authority-data": authority}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": TOKEN}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig.touch(0o600)
        self.kubeconfig.write_text(json.dumps(config))

    def start(self):
        client, peer = (f"http://127.0.0.1:{port}" for port in (self._etcd_port, self._peer_port))
        self._start(
            "etcd",
            "--data-dir=etcd",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        )
        self._start_api()

    def restart(self):
        """Kill the API server and start it again, with the same data and port."""
        self._stop("kube-apiserver")
        self._start_api()

    def start_scheduler(self):
        if "kube-scheduler" not in self._processes:
            config = f"--kubeconfig={self.kubeconfig}"
            self._start("kube-scheduler", config, "--secure-port=0", "--leader-elect=false")

    def stop_scheduler(self):
        self._stop("kube-scheduler")

    def stop(self):
        for name in reversed(list(self._processes)):
            self._stop(name)

    def kubectl(self, *arguments, input=None):
        """Return what it prints. `input` is text, or a value to send as JSON."""
        __tracebackhide__ = True
        own = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder / 'cache'}"]
        done = subprocess.run(
            [program("kubectl"), *own, *arguments],
            input=input if input is None or isinstance(input, str) else json.dumps(input),
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def _start_api(self):
        self._start(
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{self._etcd_port}",
            "--bind-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=server.key",
            "--client-ca-file=ca.crt",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-key-file=server.key",
            "--service-account-signing-key-file=server.key",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--allow-privileged",
            # Both wait for the controller manager: to make accounts, and to take taints off.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
            # With it, watches fail now and then on the etcd that `make tools` installs.
            "--watch-cache=false",
        )
        for path in ("/readyz", "/api/v1/namespaces/kube-system", "/api/v1/namespaces/default"):
            eventually(lambda path=path: self._answers(path))

    def _answers(self, path):
        for name, process in self._processes.items():
            assert process.poll() is None, (self.folder / f"{name}.log").read_text()[-3000:]
        request = urllib.request.Request(
            self.url + path, None, {"Authorization": f"Bearer {TOKEN}"}
        )
        context = ssl.create_default_context(cadata=self.ca["certificate"])
        try:
            with urllib.request.urlopen(request, timeout=10, context=context):
                return True
        except OSError:
            return False

    def _start(self, name, *arguments):
        # setpriv ends the server even when pytest is killed.
        command = ["setpriv", "--pdeathsig=KILL", program(name), *arguments]
        with (self.folder / f"{name}.log").open("a") as log:
            self._processes[name] = subprocess.Popen(
                command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def _stop(self, name):
        if process := self._processes.pop(name, None):
            process.kill()
            process.wait()


def _write_keys(folder):
    ca_key, server_key = (rsa.generate_private_key(65537, 2048) for _ in range(2))
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)

    def certificate(name, key, *extensions):
        builder = x509.CertificateBuilder(
            x509.Name.from_rfc4514_string("CN=kubernetes"),
            x509.Name.from_rfc4514_string(f"CN={name}"),
            key.public_key(),
            x509.random_serial_number(),
            now - day,
            now + 365 * day,
        )
        for extension in (*extensions, x509.SubjectKeyIdentifier.from_public_key(key.public_key())):
            builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints))
        return builder.sign(ca_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

    def pem(key):
        return key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )

    signs = x509.KeyUsage(True, False, False, False, False, True, False, False, False)
    ca = certificate("kubernetes", ca_key, x509.BasicConstraints(True, None), signs)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key())
    (folder / "ca.crt").write_bytes(ca)
    (folder / "server.crt").write_bytes(certificate("kube-apiserver", server_key, names, issuer))
    (folder / "server.key").write_bytes(pem(server_key))
    return {"key": pem(ca_key).decode(), "certificate": ca.decode()}
