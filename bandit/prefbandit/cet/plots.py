"""The paper's figures, as matplotlib figures. Users' text is never read as mathematics."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from prefbandit.cet.table import NOTHING_ID
from prefbandit.errors import InvalidInput

BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#8a8f98"
_COLORS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_LABEL_LENGTH = 34
MAX_BUBBLE_ITEMS = 12


def fraction_against_time(pairs: pd.DataFrame, min_answers: int = 5) -> Figure:
    """Figure 4, from a `pair_table`: a point for each pair, larger with more answers."""
    rows = pairs[pairs["answers"] >= min_answers].dropna()
    figure, axes = new_axes()
    x, y = rows["choice_fraction"], rows["mean_seconds"]
    axes.scatter(x, y, 45 * rows["answers"] / rows["answers"].max(), BLUE, alpha=0.5, linewidths=0)
    if x.max() - x.min() > 1e-9:
        ends = np.array([x.min(), x.max()])
        axes.plot(ends, np.polyval(np.polyfit(x, y, 1), ends), color=ORANGE)
    axes.set(xlim=(-0.02, 0.52), ylim=(0, None), ylabel="mean seconds")
    axes.set_xlabel("share for the less chosen side (0 is unanimous, 0.5 an even split)")
    return figure


def bubbles(pairs: pd.DataFrame, items: Sequence[str] | None = None) -> Figure:
    """Figure 2, from one poll of a `pair_table`: size is mean time, colour the column's share.

    `items` are those to show, in order; by default the ones that were asked about most.
    """
    table = pairs.reset_index()
    if "poll" in table and table["poll"].nunique() > 1:
        raise InvalidInput("pairs holds several polls; pick one, as in pairs.loc[poll]")
    swapped = table.rename(columns={"first": "second", "second": "first"})
    table = pd.concat([table, swapped.assign(first_share=1 - table["first_share"])])
    table = table[table["first"] != NOTHING_ID]
    if items is None:
        items = list(table.groupby("first")["answers"].sum().nlargest(MAX_BUBBLE_ITEMS).index)
    table = table[table["first"].isin(items)]
    opponents = set(table["second"])
    rivals = [item for item in (*items, NOTHING_ID) if item in opponents] or list(items)
    table = table[table["second"].isin(rivals)]

    figure, axes = new_axes(8.0, 2.4 + 0.42 * len(rivals))
    x, y = (
        pd.Index(items).get_indexer(pd.Index(table["first"])),
        pd.Index(rivals).get_indexer(pd.Index(table["second"])),
    )
    seconds, share = table["mean_seconds"], table["first_share"]
    sizes = (420 * seconds / seconds.quantile(0.8)).clip(upper=760).fillna(200)
    dots = axes.scatter(x, y, sizes, share, cmap="RdBu", vmin=-0.4, vmax=1.4, edgecolors="0.6")
    for column, row, time in zip(x.tolist(), y.tolist(), seconds, strict=True):
        if not np.isnan(time):
            axes.text(column, row, f"{time:.1f}", ha="center", va="center_baseline", size=7)
    axes.set_xticks(
        range(len(items)),
        map(label, items),
        rotation=35,
        ha="right",
        rotation_mode="anchor",
        parse_math=False,
    )
    names = ["yes or no" if item == NOTHING_ID else label(item) for item in rivals]
    axes.set_yticks(range(len(rivals)), names, parse_math=False)
    axes.set(xlim=(-0.6, len(items) - 0.4), ylim=(len(rivals) - 0.4, -0.6))
    bar = figure.colorbar(
        dots, label="column chosen", ticks=[0, 0.5, 1], format="{x:.0%}", aspect=2 + 3 * len(rivals)
    )
    bar.ax.set_ylim(0, 1)
    return figure


def segment_scatter(features: pd.DataFrame, groups: pd.Series) -> Figure:
    """Figure 9: the first two columns of `features`, coloured by group or segment."""
    figure, axes = new_axes()
    handles, names = [], []
    for number, (name, rows) in enumerate(features.groupby(groups)):
        color, marker = _COLORS[number % len(_COLORS)], "o^sDvP"[number % 6]
        handles += axes.plot(rows.iloc[:, 0], rows.iloc[:, 1], marker, color=color, alpha=0.6)
        names.append(label(str(name)))
    axes.set_xlabel(str(features.columns[0]), parse_math=False)
    axes.set_ylabel(str(features.columns[1]), parse_math=False)
    legend = figure.legend(handles, names, loc="outside upper center", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def bars(values: Mapping[str, float], title: str, most: float) -> Figure:
    """Figures 10 and 12: a Jaccard index or an entropy for each name, and the most it can be."""
    figure, axes = new_axes(height=1.0 + 0.32 * len(values))
    drawn = axes.barh(range(len(values)), list(values.values()), color=BLUE, height=0.6)
    axes.bar_label(drawn, fmt="%.2f", label_type="center", color="white")
    axes.axvline(most, color=GREY, linestyle="--")
    axes.set_yticks(range(len(values)), map(label, values), parse_math=False)
    axes.invert_yaxis()
    axes.set_xlabel(title, parse_math=False)
    return figure


def new_axes(width: float = 8.0, height: float = 3.6) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    axes.grid(color="0.93")
    return figure, axes


def label(text: str) -> str:
    """One short line, with no characters that an SVG can't hold."""
    line = "".join(c if c.isprintable() else " " for c in text)
    return line if len(line) <= _LABEL_LENGTH else f"{line[: _LABEL_LENGTH - 1]}…"
