"""One look for every benchmark's plot."""

import math
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which the colour-blind can tell apart.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_MARKERS = "osD^vP*X<>"


def new_figure(panels: int = 1, per_row: int = 3) -> tuple[Figure, list[Axes]]:
    columns = min(panels, per_row)
    rows = math.ceil(panels / columns)
    size = (max(4.0 * columns, 6.4), 3.4 * rows + 0.6)
    figure = Figure(figsize=size, dpi=110, layout="constrained")
    axes = [figure.add_subplot(rows, columns, number + 1) for number in range(panels)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.set_axisbelow(True)
        panel.grid(color="0.92")
    return figure, axes


def plot_curves(
    summary: pd.DataFrame,
    path: Path,
    *,
    x: str = "budget",
    y: str = "error",
    line: str = "method",
    panel: str = "problem",
    x_label: str = "seconds of a person's time",
    y_label: str = "share of runs that name the wrong item",
) -> None:
    """A panel for each `panel` and a curve for each `line`, with bars of one standard error."""
    panels = summary.groupby(panel, sort=False)
    figure, axes = new_figure(panels.ngroups)
    numbers = {name: number for number, name in enumerate(summary[line].unique())}
    legend: dict[object, Any] = {}
    for ax, (title, rows) in zip(axes, panels, strict=True):
        for name, curve in rows.sort_values(x).groupby(line):
            number = numbers[name]
            legend[name] = ax.errorbar(
                curve[x],
                curve[y],
                curve[f"{y}_se"].fillna(0),
                color=COLORS[number % len(COLORS)],
                marker=_MARKERS[number % len(_MARKERS)],
                markersize=4,
                capsize=2,
            )
        ax.set_title(str(title), parse_math=False)
        ax.set(xlabel=x_label, xlim=(0, None), ylim=(0, None))
    figure.supylabel(y_label, fontsize="medium")
    handles, labels = [legend[name] for name in numbers], [str(name) for name in numbers]
    figure.legend(handles, labels, loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path)
