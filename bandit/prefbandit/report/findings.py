"""The report's three questions, answered in numbers."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import norm

from prefbandit.cet.table import NOTHING_ID, choice_table
from prefbandit.study.answers import answer_table
from prefbandit.study.result import Result
from prefbandit.study.rows import checked_rows

VERDICTS = ("blind", "doubtful", "unclear", "probably engaged", "engaged")


class TimeCheck(NamedTuple):
    """NaN where nobody's times vary."""

    quick_agreement: float
    slow_agreement: float
    """The share that picks the higher-ranked side, in each respondent's quicker and slower half."""
    correlation: float
    """Within respondents, between the ranks of time and of the chosen side's lead."""
    p_value: float
    """One-sided, against times that are unrelated to how clear the choice was."""


def check_times(answers: pd.DataFrame, choices_only: Result) -> TimeCheck:
    """Whether people's quicker answers are their clearer ones, with no model of time.

    Args:
        answers: The table that `pb.fit` takes.
        choices_only: Their fit by `pb.Adaptive(use_times=False)`. With times, the check would be
            circular.
    """
    table = choice_table(answers).dropna(subset="seconds")
    utility = {**choices_only.ranking["utility"].to_dict(), NOTHING_ID: 0.0}
    margin = table["winner"].map(utility).astype(float) - table["loser"].map(utility).astype(float)
    ranks = pd.DataFrame({"time": table["seconds"], "margin": margin})
    ranks = ranks.groupby(table["respondent"]).rank()
    counts = table.groupby("respondent")["seconds"].transform("size")
    ranks = ranks.sub((counts + 1) / 2, axis=0).div(counts, axis=0)
    # The exact variance of the sum of products when each respondent's times are shuffled.
    squares = (ranks**2).groupby(table["respondent"]).sum()
    variance = (squares.prod(axis=1) / (table.groupby("respondent").size() - 1).clip(lower=1)).sum()
    if not variance > 0:
        return TimeCheck(np.nan, np.nan, np.nan, np.nan)
    agrees = (np.sign(margin) + 1) / 2
    return TimeCheck(
        float(agrees[ranks["time"] < 0].mean()),
        float(agrees[ranks["time"] > 0].mean()),
        float(ranks["time"].corr(ranks["margin"])),
        float(norm.cdf(ranks.prod(axis=1).sum() / np.sqrt(variance))),
    )


def respondent_table(answers: pd.DataFrame, result: Result) -> pd.DataFrame:
    """`result.respondents`, least engaged first, with a verdict, median_seconds and left_share.

    "blind" and "engaged" mean that the whole interval is below or above one half. `left_share`
    counts yes as left.

    Args:
        answers: The table that `pb.fit` takes.
        result: Their fit.
    """
    rows = answer_table(checked_rows(answers))
    side = rows["choice"].map({"left": 1, "yes": 1, "right": 0, "no": 0}).astype(float)
    table = result.respondents.assign(
        median_seconds=rows["seconds"]
        .where(rows["seconds"] > 0)
        .groupby(rows["respondent"])
        .median(),
        left_share=side.groupby(rows["respondent"]).mean(),
    )
    cases = {
        "excluded": table["excluded"],
        "no choices": table["left_share"].isna() | table["engagement"].isna(),
        "blind": table["engagement_high"] < 0.5,
        "doubtful": table["engagement"] < 0.5,
        "engaged": table["engagement_low"] > 0.5,
        "unclear": table["engagement"] < 0.75,
    }
    table["verdict"] = np.select(list(cases.values()), list(cases), "probably engaged")
    return table.loc[result.respondents.sort_values("engagement", kind="stable").index]


def ranking_change(weighted: Result, unweighted: Result) -> pd.DataFrame:
    """`weighted.ranking` with rank, unweighted_rank, unweighted_utility and places gained.

    Args:
        weighted: A fit by the default method.
        unweighted: The same answers' fit by `pb.Adaptive(weigh_engagement=False)`.
    """
    ranks = np.arange(1, len(weighted.ranking) + 1)
    table = weighted.ranking.assign(
        rank=ranks,
        unweighted_rank=pd.Series(ranks, index=unweighted.ranking.index),
        unweighted_utility=unweighted.ranking["utility"],
    )
    return table.assign(gained=table["unweighted_rank"] - table["rank"])
