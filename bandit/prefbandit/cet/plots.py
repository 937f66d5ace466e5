"""The paper's figures, as matplotlib figures. Users' text is never read as mathematics."""

import textwrap
import unicodedata
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from prefbandit.cet.table import NOTHING_ID
from prefbandit.errors import InvalidInput

BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#8a8f98"
_COLORS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
WIDTH = 4.4
"""In inches. Ten-point text stays readable when this fills a phone or a journal's column."""
_LINE_LENGTH = 20
_BUBBLE_LABEL_LENGTH = 13
MAX_BUBBLE_ITEMS = 8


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
    axes.set_xlabel("share for the less chosen side\n(0 is unanimous, 0.5 an even split)")
    return figure


def bubbles(
    pairs: pd.DataFrame, items: Sequence[str] | None = None, text_of: Callable[[str], str] = str
) -> Figure:
    """Figure 2, from one poll of a `pair_table`: size is mean time, colour the column's share.

    `items` are those to show, in order; by default the ones that were asked about most. `text_of`
    gives what to call an item.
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

    figure, axes = new_axes(max(WIDTH, 1.2 + 0.4 * len(items)), 1.9 + 0.4 * len(rivals))
    x, y = (
        pd.Index(items).get_indexer(pd.Index(table["first"])),
        pd.Index(rivals).get_indexer(pd.Index(table["second"])),
    )
    seconds, share = table["mean_seconds"], table["first_share"]
    sizes = (460 * seconds / seconds.quantile(0.8)).clip(upper=680).fillna(200)
    dots = axes.scatter(x, y, sizes, share, cmap="RdBu", vmin=-0.4, vmax=1.4, edgecolors="0.6")
    for column, row, time in zip(x.tolist(), y.tolist(), seconds, strict=True):
        if not np.isnan(time):
            shown = f"{time:.1f}" if time < 9.95 else f"{time:.0f}"
            axes.text(column, row, shown, ha="center", va="center_baseline", size=9)
    names = {item: label(text_of(item), _BUBBLE_LABEL_LENGTH, lines=1) for item in items}
    names[NOTHING_ID] = "yes or no"
    axes.set_xticks(
        range(len(items)),
        [names[item] for item in items],
        rotation=40,
        ha="right",
        rotation_mode="anchor",
        parse_math=False,
    )
    axes.set_yticks(range(len(rivals)), [names[item] for item in rivals], parse_math=False)
    axes.set(xlim=(-0.6, len(items) - 0.4), ylim=(len(rivals) - 0.4, -0.6))
    bar = figure.colorbar(
        dots, label="column chosen", ticks=[0, 0.5, 1], format="{x:.0%}", location="top", aspect=30
    )
    bar.ax.set_xlim(0, 1)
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
    figure, axes = new_axes(height=0.8 + 0.38 * len(values))
    drawn = axes.barh(range(len(values)), list(values.values()), color=BLUE, height=0.6)
    axes.bar_label(drawn, fmt="%.2f", label_type="center", color="white")
    axes.axvline(most, color=GREY, linestyle="--")
    axes.set_yticks(range(len(values)), map(label, values), parse_math=False)
    axes.invert_yaxis()
    axes.set_xlabel(title, parse_math=False)
    return figure


def new_axes(width: float = WIDTH, height: float = 3.0) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    axes.grid(color="0.93")
    return figure, axes


def label(text: str, length: int = _LINE_LENGTH, lines: int = 2) -> str:
    """A few short lines, with no characters that an SVG can't hold."""
    line = "".join(c if c.isprintable() else " " for c in text[: 2 * length * lines])
    # East Asian characters are about twice as wide as Latin ones.
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in line)
    length = max(2, round(length / (1 + wide / max(len(line), 1))))
    parts = textwrap.wrap(line, length)
    if len(parts) > lines:
        parts[lines - 1 :] = [f"{' '.join(parts[lines - 1 :])[: length - 1]}…"]
    return "\n".join(parts)
