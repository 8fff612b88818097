"""The figures against their targets, as Markdown."""

import os
import platform
import re
from pathlib import Path

MARKED = re.compile(r"(?<=<!-- bench:start -->\n).*(?=<!-- bench:end -->)", re.S)


def markdown(clouds, startup):
    """`clouds` has the `Figures` of each size of each cloud."""
    parts = [f"Measured on {_hardware()}."]
    for cloud, sizes in clouds.items():
        head = ["Groups", *(f"{size:,}" for size in sizes), "Target", "Result"]
        rows = [*_preview(cloud, sizes), *_apply(cloud, sizes), *_render(sizes), *_growth(sizes)]
        parts += [f"### {cloud.upper()}", _table(head, rows)]
    parts += [
        "### Start-up",
        _table(["Command", "ms", "Ratio", "Target", "Result"], _start(startup)),
    ]
    return "\n\n".join(parts) + "\n"


def rewrite(page, text):
    page.write_text(MARKED.sub(lambda _: text, page.read_text()))


def _row(sizes, label, form, value, target="", holds=None):
    """`holds` maps each size that has a target to a test of the value."""
    values = {size: value(figures) for size, figures in sizes.items()}
    cells = ["" if one is None else form.format(one) for one in values.values()]
    judged = {
        size: test(values[size])
        for size, test in (holds or {}).items()
        if values.get(size) is not None
    }
    missed = ", ".join(f"{size:,}" for size, met in judged.items() if not met)
    result = f"**missed** at {missed}" if missed else "met" if judged else "not run"
    return [label, *cells, target, result if target else ""]


def _at_most(limits):
    return {size: lambda value, limit=limit: value <= limit for size, limit in limits.items()}


def _preview(cloud, sizes):
    def calls(figures):
        return len(figures.preview.calls)

    def first_pages(figures):
        return sum("pageToken=" not in call.target for call in figures.preview.calls)

    if cloud == "aws":
        limits = _at_most({size: 50 + size for size in sizes})
        yield _row(sizes, "No-op preview, calls", "{:,}", calls, "≤ 50 + groups", limits)
    else:
        smallest, *larger = sizes
        limits = _at_most(dict.fromkeys(larger, first_pages(sizes[smallest])))
        yield _row(sizes, "No-op preview, calls", "{:,}", calls)
        yield _row(sizes, "… without further pages", "{:,}", first_pages, "no growth", limits)
    yield _row(sizes, "No-op preview, s", "{:.2f}", lambda f: f.preview.wall)
    yield _row(sizes, "The floor, s", "{:.2f}", lambda f: f.floor.wall)
    yield _row(
        sizes,
        "Preview / floor",
        "{:.2f}",
        lambda f: f.preview.wall / f.floor.wall,
        "≤ 2 at 3, ≤ 3 at 100",
        _at_most({3: 2, 100: 3}),
    )
    plan = "`terraform plan`"
    yield _row(sizes, f"{plan}, calls", "{:,}", lambda f: f.terraform and len(f.terraform.calls))
    yield _row(sizes, f"{plan}, s", "{:.2f}", lambda f: f.terraform and f.terraform.wall)
    yield _row(
        sizes,
        f"{plan} / preview",
        "{:.1f}",
        lambda f: f.terraform and f.terraform.wall / f.preview.wall,
        "≥ 10",
        dict.fromkeys(sizes, lambda ratio: ratio >= 10),
    )


def _apply(cloud, sizes):
    target = ("≤ 590 at 100", _at_most({100: 590})) if cloud == "aws" else ()
    yield _row(
        sizes, "First apply, calls", "{:,}", lambda f: len(f.applies["shipped"].cost.calls), *target
    )
    # At a short latency, calls that only waited for the CPU would pass for a series.
    (slow,) = (f.slow_applies["lifted"] for f in sizes.values() if f.slow_applies)

    def trips(apply):
        return apply.step_trips + slow.other_trips

    def cell(apply):
        return apply and _Against(apply.cost.wall, trips(apply) * apply.latency)

    within = "≤ 1.3", _at_most(dict.fromkeys(sizes, 1.3))
    form = "{0:.2f} ({0.seconds:.1f} s)"
    yield _row(sizes, "Critical path, round trips", "{}", lambda f: trips(f.applies["shipped"]))
    yield _row(sizes, "… through the steps", "{}", lambda f: f.applies["shipped"].step_trips)
    for limits in ("lifted", "shipped"):
        label = f"Apply / critical path, limits {limits}"
        yield _row(sizes, label, form, lambda f, k=limits: cell(f.applies.get(k)), *within)
        label = f"… at {slow.latency:g} s a call"
        yield _row(sizes, label, form, lambda f, k=limits: cell(f.slow_applies.get(k)), *within)


class _Against(float):
    """A ratio that remembers the time it came from."""

    def __new__(cls, seconds, baseline):
        ratio = super().__new__(cls, seconds / baseline)
        ratio.seconds = seconds
        return ratio


def _render(sizes):
    none = _at_most(dict.fromkeys(sizes, 0))
    yield _row(sizes, "Terraform render, calls", "{}", lambda f: len(f.render.calls), "0", none)
    yield _row(sizes, "Terraform render, s", "{:.2f}", lambda f: f.render.wall)
    yield _row(
        sizes,
        "Render / floor",
        "{:.2f}",
        lambda f: f.render.wall / f.floor.wall,
        "≤ 1.5 at 100",
        _at_most({100: 1.5}),
    )


def _growth(sizes):
    runs = {
        "Preview": lambda f: f.preview,
        "Render": lambda f: f.render,
        "Apply": lambda f: f.applies["shipped"].cost,
    }
    for name, cost in runs.items():
        cpu = _at_most({1000: 12 * cost(sizes[100]).cpu}) if 100 in sizes else {}
        yield _row(
            sizes,
            f"{name}, CPU s",
            "{:.2f}",
            lambda f, cost=cost: cost(f).cpu,
            "≤ 12-fold from 100 to 1,000",
            cpu,
        )
        yield _row(
            sizes,
            f"{name}, peak MB",
            "{:.0f}",
            lambda f, cost=cost: cost(f).megabytes,
            "< 400 at 1,000",
            {1000: lambda megabytes: megabytes < 400},
        )


def _start(startup):
    click = startup["click"].wall
    yield ['`python -c "import click"`', f"{click * 1000:.0f}", "", "", ""]
    for name, cost in startup.items():
        if name != "click":
            ratio = cost.wall / click
            result = "met" if ratio <= 3 else "**missed**"
            yield [name, f"{cost.wall * 1000:.0f}", f"{ratio:.2f}", "≤ 3", result]


def _table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _hardware():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return (
        f"{os.cpu_count()} cores ({model[1] if model else platform.machine()}), "
        f"{platform.system()}, Python {platform.python_version()}"
    )
