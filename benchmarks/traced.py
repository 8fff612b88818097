"""`traced.py TRACE ARGUMENT...` runs boatyard, and notes an apply's calls in TRACE."""

import pickle
import sys
import threading
import time
from collections import Counter, defaultdict
from pathlib import Path

from boatyard.cli.main import main
from boatyard.clouds import calls
from boatyard.clouds.aws import Service
from boatyard.cloudup.run import Run


class Trace:
    def __init__(self):
        self._thread = threading.local()
        self._calls_by_step = Counter()
        self._requests_by_step = defaultdict(list)
        self._other_calls = []
        self._events = []
        self._order = None

    def install(self):
        count, send, run_apply = calls.count, Service._send, Run.apply

        def counted(*call):
            if step := getattr(self._thread, "step", None):
                self._calls_by_step[step] += 1
            else:
                self._other_calls.append(time.monotonic())
            count(*call)

        def noted_send(service, call, method, arguments):
            step = getattr(self._thread, "step", None)
            self._requests_by_step[step].append((service._name, method, arguments))
            return send(service, call, method, arguments)

        def observed_apply(run, observe, may_write):
            def both(step, event):
                self._events.append(time.monotonic())
                if event == "started":
                    self._thread.step = step
                observe(step, event)

            self._order = run.schedule.order
            return run_apply(run, both, may_write)

        calls.count, Service._send, Run.apply = counted, noted_send, observed_apply

    def notes(self):
        first, last = min(self._events), max(self._events)
        number = {step: index for index, step in enumerate(self._order)}
        return {
            "calls": [self._calls_by_step[step] for step in self._order],
            "requests": [self._requests_by_step[step] for step in self._order],  # On AWS only.
            "edges": [(number[need], number[step]) for need, step in self._order.edges],
            # Those in between renew the lock, and nothing waits for them.
            "other_calls": [sent for sent in self._other_calls if not first < sent < last],
        }


if __name__ == "__main__":
    path = sys.argv.pop(1)
    trace = Trace()
    trace.install()
    try:
        main()
    except SystemExit as end:
        if not end.code:
            Path(path).write_bytes(pickle.dumps(trace.notes()))
        raise
