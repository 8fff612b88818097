"""`stopwatch.py REPORT COMMAND...` runs the command, and writes what it cost to REPORT.

A child's peak memory starts at its parent's, so the parent has to be a process as small as this.
"""

import os
import sys
import time

if __name__ == "__main__":
    report, *command = sys.argv[1:]
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    wall = time.perf_counter() - started
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    with open(report, "w") as file:
        print(wall, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6, file=file)
    sys.exit(os.waitstatus_to_exitcode(status))
