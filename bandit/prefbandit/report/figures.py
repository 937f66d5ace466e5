"""The report's own plots, and how any plot gets into the page."""

import base64
import io
import warnings

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, PercentFormatter

from prefbandit.cet.plots import BLUE, GREY, ORANGE, label, new_axes, segment_scatter


def ranking(change: pd.DataFrame) -> Figure:
    figure, axes = new_axes(height=1.3 + 0.25 * len(change))
    rows = np.arange(len(change))
    axes.hlines(rows, change["low"], change["high"], color=BLUE, alpha=0.3, linewidth=4)
    axes.plot(change["unweighted_utility"], rows, "x", color=ORANGE, label="everyone counts alike")
    axes.plot(change["utility"], rows, "o", color=BLUE, label="engagement counted")
    axes.set_yticks(rows, map(label, change.index), parse_math=False)
    axes.set(ylim=(len(change) - 0.4, -0.6), xlabel="utility, with its 95% interval")
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure


def engagement(people: pd.DataFrame) -> Figure:
    figure, axes = new_axes(height=2.8)
    places = np.arange(1, len(people) + 1)
    axes.vlines(places, people["engagement_low"], people["engagement_high"], color=GREY, alpha=0.3)
    colors = np.where(people["engagement"] < 0.5, ORANGE, BLUE)
    axes.scatter(places, people["engagement"], 14, list(colors), zorder=3)
    axes.set(ylim=(-0.04, 1.04), ylabel="engagement", xlabel="respondents, least engaged first")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params(axis="x", integer=True)
    return figure


def segments(people: pd.DataFrame, found: "pd.Series[int]") -> Figure:
    shown = people[["median_seconds", "engagement"]]
    figure = segment_scatter(shown, "segment " + found.astype(str))
    axes = figure.axes[0]
    axes.set(xscale="log", xlabel="median seconds", ylim=(-0.04, 1.04))
    axes.minorticks_off()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def data_url(figure: Figure) -> str:
    """An SVG for an <img>, in which a browser runs no script and fetches nothing."""
    file = io.BytesIO()
    # The browser draws the text, in fonts that may have the glyphs that matplotlib's lack.
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"
