"""The time and the calls of a no-op preview, beside those of its baselines."""

from matplotlib import rc_context
from matplotlib.figure import Figure

# Commit 268927e2 against moto, with 100 ms added to each call. `make bench` does not run kops.
KOPS = {"Seconds": {3: 6, 30: 16, 100: 46}, "API calls": {3: 214, 30: 592, 100: 1572}}
MEASURES = {"Seconds": lambda cost: cost.wall, "API calls": lambda cost: len(cost.calls)}
LINES = {
    "preview": ("boatyard", "#0072b2"),
    "terraform": ("terraform plan", "#d55e00"),
    "floor": ("the bare SDK", "#777777"),
}


def draw(clouds, path):
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    figure.suptitle("A no-op preview, against simulated clouds at 100 ms a call")
    grid = figure.subplots(len(MEASURES), len(clouds), sharey="row", squeeze=False)
    for row, (unit, measure) in zip(grid, MEASURES.items(), strict=True):
        for axes, (cloud, sizes) in zip(row, clouds.items(), strict=True):
            for name, (label, colour) in LINES.items():
                costs = {size: getattr(figures, name) for size, figures in sizes.items()}
                points = {size: measure(cost) for size, cost in costs.items() if cost}
                axes.loglog(list(points), list(points.values()), "o-", color=colour, label=label)
            if cloud == "aws":
                kops, label = KOPS[unit], "kops (a separate run)"
                axes.loglog(list(kops), list(kops.values()), "s--", color="#009e73", label=label)
            axes.set(title=cloud.upper(), xlabel="Instance groups")
            axes.set_xticks(list(sizes), [f"{size:,}" for size in sizes])
            axes.yaxis.set_major_formatter("{x:,g}")
            axes.tick_params(which="minor", bottom=False, labelbottom=False, labelleft=False)
            axes.grid(alpha=0.3)
        row[0].set_ylabel(unit)
    figure.legend(*grid[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "boatyard"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
