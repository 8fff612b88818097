"""The time, calls and memory of one idle pass of `watch`. Run it with `make bench-watch`."""

import argparse
import contextlib
import io
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from ipaddress import IPv4Address
from pathlib import Path

from boatyard.clouds import calls
from boatyard.cloudup.options import Options
from boatyard.spec.load import load_spec
from boatyard.spec.yaml.source import Source
from boatyard.state.store import open_store
from boatyard.watch.monitor import Monitor
from boatyard.watch.reconcile import Reconciler

EXAMPLES = Path(__file__).parents[1] / "examples"
WORKERS = 4
SMALL_CLUSTER = """
apiVersion: container.cnrm.cloud.google.com/v1beta1
kind: ContainerCluster
metadata:
  name: fleet-{number}
  annotations:
    cnrm.cloud.google.com/project-id: example-project
spec:
  location: europe-west4-a
  initialNodeCount: 1
  ipAllocationPolicy:
    clusterIpv4CidrBlock: {pods}/20
    servicesIpv4CidrBlock: {services}/22
"""


def small_cluster(number):
    # Above the ranges of the GKE example, and below those of the default network.
    pods = IPv4Address("10.101.0.0") + number * 2**13
    return SMALL_CLUSTER.format(number=number, pods=pods, services=pods + 2**12)


def one_pass(texts, store, *, idle):
    """In a process of its own, so that its memory and CPU are those of this fleet alone."""
    specs = [load_spec([Source("cluster.yaml", text)]) for text in texts]
    reconciler = Reconciler(True, Options(), Monitor(), open_store(store))

    def reconcile(spec):
        result = reconciler.reconcile(spec)
        if result.error or (idle and result.plan.changes):
            raise SystemExit(f"{spec.name}: {result.error or 'the pass was not idle'}")

    with contextlib.redirect_stderr(io.StringIO()), ThreadPoolExecutor(WORKERS) as pool:
        reconcile(specs[0])  # Loads the SDK, which a running loop has done long before.
        sent, wall, cpu = calls.sent(), time.monotonic(), time.process_time()
        list(pool.map(reconcile, specs))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return time.monotonic() - wall, time.process_time() - cpu, megabytes, calls.sent() - sent


def measure(label, texts, store):
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        pool.submit(one_pass, texts, store, idle=False).result()
        wall, cpu, megabytes, sent = pool.submit(one_pass, texts, store, idle=True).result()
    by_service = Counter()
    for (_, service, _), number in sent.items():
        by_service[service] += number
    print(
        f"{label}: {wall:.1f} s wall, {cpu:.1f} s CPU, {megabytes:.0f} MiB peak, "
        f"{sent.total()} calls, load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores\n"
        f"  by service: {dict(by_service.most_common())}\n"
        f"  most called: { {key[2]: number for key, number in sent.most_common(4)} }",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[10, 100])
    parser.add_argument("--examples", nargs="*", default=["aws-public", "gce-public", "gke"])
    arguments = parser.parse_args()
    for name in ("AWS_ENDPOINT_URL", "CLOUDSDK_API_ENDPOINT_OVERRIDES_CONTAINER"):
        if not os.environ.get(name, "").startswith("http://127.0.0.1:"):
            parser.error("this creates clusters, so run it under `boatyard sandbox run --`")
    with tempfile.TemporaryDirectory() as store:
        for example in arguments.examples:
            measure(example, [(EXAMPLES / f"{example}.yaml").read_text()], store)
        for size in sorted(arguments.sizes):
            measure(f"{size} GKE clusters", list(map(small_cluster, range(size))), store)


if __name__ == "__main__":
    main()
