"""`traced.py TRACE lifted|shipped ARGUMENT...` runs boatyard, and notes an apply's calls in TRACE.

With `lifted`, boatyard's limits on concurrency are out of reach.
"""

import json
import sys
import threading
import time
from collections import Counter
from pathlib import Path

from boatyard.cli.main import main
from boatyard.clouds import aws, calls, google
from boatyard.cloudup import apply, discover
from boatyard.cloudup.run import Run

# More than can be under way at 1,000 groups. urllib3 spends time on each slot of a pool.
NO_LIMIT = 5000


def lift_limits():
    apply.MOST_AT_ONCE = discover.MOST_CHILDREN_AT_ONCE = NO_LIMIT
    aws.MOST_AT_ONCE = google.MOST_AT_ONCE = NO_LIMIT
    aws.NARROW.clear()
    aws.PER_SECOND.clear()


class Trace:
    def __init__(self):
        self._thread = threading.local()
        self._calls_by_step = Counter()
        self._other_calls = []
        self._events = []
        self._order = None

    def install(self):
        count, run_apply = calls.count, Run.apply

        def counted(*call):
            if step := getattr(self._thread, "step", None):
                self._calls_by_step[step] += 1
            else:
                self._other_calls.append(time.monotonic())
            count(*call)

        def observed_apply(run, observe, may_write):
            def both(step, event):
                self._events.append(time.monotonic())
                if event == "started":
                    self._thread.step = step
                observe(step, event)

            self._order = run.schedule.order
            return run_apply(run, both, may_write)

        calls.count, Run.apply = counted, observed_apply

    def to_json(self):
        first, last = min(self._events), max(self._events)
        number = {step: index for index, step in enumerate(self._order)}
        return {
            "calls": [self._calls_by_step[step] for step in self._order],
            "edges": [(number[need], number[step]) for need, step in self._order.edges],
            "steps_seconds": last - first,
            # Those in between renew the lock, and nothing waits for them.
            "other_calls": [sent for sent in self._other_calls if not first < sent < last],
        }


if __name__ == "__main__":
    path, limits = sys.argv[1:3]
    del sys.argv[1:3]
    if limits == "lifted":
        lift_limits()
    trace = Trace()
    trace.install()
    try:
        main()
    except SystemExit as end:
        if not end.code:
            Path(path).write_text(json.dumps(trace.to_json()))
        raise
