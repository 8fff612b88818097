"""The targets, and where the figures meet them, as the table of benchmarks/README.md."""

from benchmarks.report import rows_of, table


def markdown(clouds, startup):
    by_cloud = [dict(_judged(cloud, sizes)) for cloud, sizes in clouds.items()]
    labels = dict.fromkeys(label for judged in by_cloud for label in judged)
    rows = [[label, *(_result(judged.get(label)) for judged in by_cloud)] for label in labels]
    bare, *others = (cost.wall for cost in startup.values())
    quick = "met" if max(others) <= 3 * bare else "**missed**"
    rows.append(["Help and completion take at most 3 times `import click`", *[quick] * len(clouds)])
    return table(["Target", *map(str.upper, clouds)], rows) + "\n"


def _result(met_at):
    if met_at is None:
        return "no target"
    missed = ", ".join(f"{size:,}" for size, is_met in met_at.items() if not is_met)
    return f"**missed** at {missed}" if missed else "met" if met_at else "not run"


def _judged(cloud, sizes):
    """Yield each target, with whether it is met at each size for which it is set and was run."""
    rows = {label: value for label, (_, value) in rows_of(sizes).items()}

    def at_most(limit, value, only=None):
        values = {size: value(f) for size, f in sizes.items() if only in (None, size)}
        return {size: one <= limit for size, one in values.items() if one is not None}

    def runs(figures):
        return figures.preview, figures.render, figures.apply.cost

    def most_growth(figures):
        pairs = zip(runs(figures), runs(sizes[100]), strict=True) if 100 in sizes else ()
        return max((large.cpu / small.cpu for large, small in pairs), default=None)

    def first_pages(figures):
        return sum("pageToken=" not in call.target for call in figures.preview.calls)

    against_sdk = rows["Preview / bare SDK"]
    yield "A preview of 100 groups takes at most 3 times the bare SDK", at_most(3, against_sdk, 100)
    yield "A preview of 3 groups takes at most 2 times the bare SDK", at_most(2, against_sdk, 3)
    yield (
        "A preview of 100 groups makes at most 170 calls",
        at_most(170, rows["Preview, calls"], 100),
    )
    if cloud == "gce":
        fewest = first_pages(sizes[min(sizes)])
        yield "More groups add only further pages to a preview", at_most(fewest, first_pages)
    yield (
        "A preview is 10 times as fast as `terraform plan`",
        at_most(0.1, lambda f: f.terraform and f.preview.wall / f.terraform.wall),
    )
    yield "Ten clusters take under 4 times as long as one", at_most(4, rows["Ten clusters / one"])
    yield (
        "An apply takes at most 1.5 times its critical path",
        at_most(1.5, rows["Apply / critical path"]),
    )
    if cloud == "aws":
        calls = rows["Apply, calls"]
        yield "An apply of 100 groups makes at most 590 calls", at_most(590, calls, 100)
    yield "A render makes no call", at_most(0, lambda f: len(f.render.calls))
    yield (
        "A render of 100 groups takes at most 1.5 times the bare SDK",
        at_most(1.5, lambda f: f.render.wall / f.floor.wall, 100),
    )
    yield (
        "Each command stays under 400 MB at 1,000 groups",
        at_most(400, lambda f: max(run.megabytes for run in runs(f)), 1000),
    )
    yield "CPU time grows at most 12-fold from 100 to 1,000 groups", at_most(12, most_growth, 1000)
