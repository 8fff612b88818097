"""The floor of an apply on AWS: boto3 sends the calls of a trace's steps, as early as it may."""

import gc
import pickle
import queue
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from graphlib import TopologicalSorter
from pathlib import Path

gc.disable()

import boto3  # noqa: E402
from botocore.config import Config  # noqa: E402
from botocore.exceptions import ClientError  # noqa: E402

AT_ONCE = 128

if __name__ == "__main__":
    trace = pickle.loads(Path(sys.argv[1]).read_bytes())
    steps, finished = trace["requests"], queue.SimpleQueue()
    config = Config(max_pool_connections=AT_ONCE)
    services = {service for requests in steps for service, _, _ in requests}
    clients = {service: boto3.client(service, config=config) for service in services}

    def send(step):
        for service, method, arguments in steps[step]:
            # Such as "no such key". The benchmark itself refuses an unrecorded request.
            with suppress(ClientError):
                getattr(clients[service], method)(**arguments)
        return step

    order = TopologicalSorter(dict.fromkeys(range(len(steps)), ()))
    for need, step in trace["edges"]:
        order.add(step, need)
    order.prepare()
    with ThreadPoolExecutor(AT_ONCE) as pool:
        while order.is_active():
            for step in order.get_ready():
                pool.submit(send, step).add_done_callback(finished.put)
            order.done(finished.get().result())
