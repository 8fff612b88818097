"""Time boatyard and its baselines against simulated clouds. See benchmarks/README.md."""

import argparse
import compileall
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import boatyard
from benchmarks import report, targets
from benchmarks.measure import CLOUDS, LATENCY, TERRAFORM, Cluster, Fleet, time_startup
from benchmarks.running import HERE, BenchmarkError

DOCS = HERE.parent / "docs" / "internals"
LARGE = 100
"""Above this many groups, runs are too long to repeat."""
STARTED = time.monotonic()


def tell(text):
    print(f"[{time.monotonic() - STARTED:4.0f} s] {text}", file=sys.stderr, flush=True)


def record(cluster):
    tell(f"{cluster}: recording")
    cluster.record()
    tell(f"{cluster}: recorded")


def measure(cluster, runs, slow_latency):
    tell(f"{cluster}: timing the preview, the render and the baselines")
    figures = cluster.time_reads(runs)
    tell(f"{cluster}: timing the first apply")
    figures.apply = cluster.time_apply(LATENCY, runs)
    if slow_latency:
        figures.slow_apply = cluster.time_apply(slow_latency)
    return figures


def measure_clouds(options):
    sizes = sorted(set(options.sizes))
    slow_size = max((size for size in sizes if size <= LARGE), default=sizes[0])
    clouds = {cloud: {} for cloud in options.clouds}
    with ExitStack() as cleanup:
        clusters = [
            Cluster(cloud, size, size in options.terraform, cleanup)
            for size in sizes
            for cloud in clouds
        ]
        fleets = [Fleet(cloud, size, cleanup) for size in options.fleets for cloud in clouds]
        # The largest takes longest, so it starts first.
        with ThreadPoolExecutor((os.cpu_count() or 1) + 1) as pool:
            list(pool.map(record, sorted(clusters + fleets, key=lambda one: -one.groups)))
        for cluster in clusters:
            runs = options.runs if cluster.groups <= LARGE else 1
            slow_latency = options.slow_latency if cluster.groups == slow_size else None
            clouds[cluster.cloud][cluster.groups] = measure(cluster, runs, slow_latency)
        for fleet in fleets:
            tell(f"{fleet}: timing the previews")
            figures = clouds[fleet.cloud][fleet.groups]
            figures.fleet, figures.one_of_fleet = fleet.time_previews(options.runs)
    return clouds


def positive(kind):
    def number(text):
        if kind(text) <= 0:
            raise argparse.ArgumentTypeError("must be more than 0")
        return kind(text)

    return number


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--clouds", nargs="+", choices=list(CLOUDS), default=list(CLOUDS), help="where to run")
    add("--sizes", nargs="+", type=positive(int), default=[3, 30, 100, 1000], help="in groups")
    add("--terraform", nargs="*", type=int, default=[3, 30], help="sizes for `terraform plan`")
    add("--fleets", nargs="*", type=int, default=[3, 30], help="sizes for ten clusters at once")
    add("--runs", type=positive(int), default=5, help="runs behind a median")
    add("--slow-latency", type=positive(float), default=1.0, help="seconds, for the slow applies")
    options = parser.parse_args()
    if set(options.terraform) & set(options.sizes) and not TERRAFORM.exists():
        parser.error(f"{TERRAFORM} is missing. Run `make tools`, or give --terraform no sizes.")
    is_whole = options == parser.parse_args([])
    options.fleets = sorted(set(options.fleets) & set(options.sizes))
    if is_whole:
        from benchmarks import plot  # Now, so that a missing library does not waste the run.

    compileall.compile_dir(Path(boatyard.__file__).parent, quiet=1)
    try:
        tell("Timing the start-up")
        startup = time_startup(3 * options.runs)
        clouds = measure_clouds(options)
    except BenchmarkError as error:
        sys.exit(f"Error: {error}")
    figures, results = report.markdown(clouds, startup), targets.markdown(clouds, startup)
    print(figures, results, sep="\n", end="")
    if is_whole:
        report.rewrite(DOCS / "performance.md", figures)
        report.rewrite(HERE / "README.md", results)
        plot.draw(clouds, DOCS / "performance.svg")
    tell("Rewrote the two pages" if is_whole else "A partial run leaves the pages as they are")


if __name__ == "__main__":
    main()
