"""The figures, as the Markdown tables of docs/internals/performance.md."""

import os
import platform
import re
from pathlib import Path

MARKED = re.compile(r"(?<=<!-- bench:start -->\n).*(?=<!-- bench:end -->)", re.S)


def markdown(clouds, startup):
    """`clouds` has the `Figures` of each size of each cloud."""
    parts = [f"Measured on {_hardware()}."]
    for cloud, sizes in clouds.items():
        rows = [
            [
                label,
                *("" if (one := value(f)) is None else form.format(one) for f in sizes.values()),
            ]
            for label, (form, value) in rows_of(sizes).items()
        ]
        rows = [row for row in rows if any(row[1:])]
        head = ["Groups", *(f"{size:,}" for size in sizes)]
        parts += [f"### {cloud.upper()}", table(head, rows)]
    times = [[name, f"{cost.wall * 1000:.0f}"] for name, cost in startup.items()]
    return "\n\n".join([*parts, "### Start-up", table(["Command", "ms"], times)]) + "\n"


def rewrite(page, text):
    page.write_text(MARKED.sub(lambda _: text, page.read_text()))


def rows_of(sizes):
    """Each row's format and how to work out its value, by its label. `None` is "not run"."""
    # At a short latency, calls that only waited for the CPU would pass for a series.
    (slow,) = (f.slow_apply for f in sizes.values() if f.slow_apply)

    def path(apply):
        return (apply.step_trips + slow.other_trips) * apply.latency

    def against_path(apply):
        return apply and apply.cost.wall / path(apply)

    def floor_against_path(apply):
        return apply.floor and (apply.floor.wall + slow.other_trips * apply.latency) / path(apply)

    whole, seconds, ratio = "{:,.0f}", "{:.2f}", "{:.2f}"
    return {
        "Preview, calls": (whole, lambda f: len(f.preview.calls)),
        "Preview, s": (seconds, lambda f: f.preview.wall),
        "Preview, CPU s": (seconds, lambda f: f.preview.cpu),
        "Preview, peak MB": (whole, lambda f: f.preview.megabytes),
        "Bare SDK, s": (seconds, lambda f: f.floor.wall),
        "Preview / bare SDK": (ratio, lambda f: f.preview.wall / f.floor.wall),
        "Ten clusters / one": (ratio, lambda f: f.fleet and f.fleet.wall / f.one_of_fleet.wall),
        "`terraform plan`, calls": (whole, lambda f: f.terraform and len(f.terraform.calls)),
        "`terraform plan`, s": (seconds, lambda f: f.terraform and f.terraform.wall),
        "Apply, calls": (whole, lambda f: len(f.apply.cost.calls)),
        "Apply, s": (seconds, lambda f: f.apply.cost.wall),
        "Apply, CPU s": (seconds, lambda f: f.apply.cost.cpu),
        "Apply, peak MB": (whole, lambda f: f.apply.cost.megabytes),
        "Critical path, s": (seconds, lambda f: path(f.apply)),
        "Apply / critical path": (ratio, lambda f: against_path(f.apply)),
        f"The same at {slow.latency:g} s a call": (ratio, lambda f: against_path(f.slow_apply)),
        "Bare SDK's apply / critical path": (ratio, lambda f: floor_against_path(f.apply)),
        "Render, s": (seconds, lambda f: f.render.wall),
    }


def table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _hardware():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return (
        f"{os.cpu_count()} cores ({model[1] if model else platform.machine()}), "
        f"{platform.system()}, Python {platform.python_version()}"
    )
