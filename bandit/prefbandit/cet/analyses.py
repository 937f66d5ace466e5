"""Section 2's analyses, which need no model. Each takes the table that `pb.fit` takes."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from prefbandit import checks
from prefbandit.cet.table import NOTHING_ID, choice_table
from prefbandit.errors import InvalidInput

_PAIR = ["poll", "first", "second"]


class Correlation(NamedTuple):
    """Of choice fraction and mean time over pairs; NaN where there is too little to correlate."""

    r: float
    p_value: float
    pairs: int


def pair_table(answers: pd.DataFrame, max_seconds: float | None = None) -> pd.DataFrame:
    """By poll, first and second item: answers, first_share, choice_fraction and mean_seconds.

    The choice fraction is the share of the less chosen item. In yes/no, `second` is "".

    Args:
        answers: The table that `pb.fit` takes.
        max_seconds: A longer time counts as missing. By default, 20 times the median.
    """
    table = (
        _by_pair(answers, max_seconds)
        .groupby(_PAIR)
        .agg(
            answers=("chose_first", "size"),
            first_share=("chose_first", "mean"),
            mean_seconds=("seconds", "mean"),
        )
    )
    table.insert(2, "choice_fraction", np.minimum(table["first_share"], 1 - table["first_share"]))
    return table


def time_correlation(pairs: pd.DataFrame, min_answers: int = 5) -> Correlation:
    """Table 2's Pearson correlation between choice fraction and mean time.

    Args:
        pairs: From `pair_table`.
        min_answers: Pairs with fewer answers are left out.
    """
    rows = pairs.loc[pairs["answers"] >= min_answers, ["choice_fraction", "mean_seconds"]].dropna()
    if len(rows) < 3 or (rows.max() - rows.min() <= 1e-9 * rows.max()).any():
        return Correlation(np.nan, np.nan, len(rows))
    test = stats.pearsonr(rows["choice_fraction"], rows["mean_seconds"])
    return Correlation(float(test.statistic), float(test.pvalue), len(rows))


def symmetry_test(
    answers: pd.DataFrame, level: float = 0.05, max_seconds: float | None = None
) -> pd.DataFrame:
    """Section 2.3: whether a pair's times depend on which of its items was chosen.

    A two-sided rank-sum test for each pair in which both items have a timed choice, smallest
    p-value first. `differs` holds the chance of any false alarm to `level`, by Bonferroni's rule.

    Args:
        answers: The table that `pb.fit` takes.
        level: The chance of any false alarm.
        max_seconds: A longer time counts as missing. By default, 20 times the median.
    """
    if not 0 < checks.check_number("level", level) < 1:
        raise InvalidInput(f"level must be between 0 and 1, such as 0.05, not {level:g}")
    timed = _by_pair(answers, max_seconds).dropna(subset="seconds")
    timed = timed[timed.groupby(_PAIR)["chose_first"].transform("nunique") == 2]
    seconds, chose_first = timed["seconds"].to_numpy(), timed["chose_first"].to_numpy()
    rows = []
    for pair, members in timed.groupby(_PAIR).indices.items():
        first, second = (seconds[members[chose_first[members] == side]] for side in (True, False))
        medians = np.median(first), np.median(second)
        tied = np.ptp(seconds[members]) == 0
        p_value = 1.0 if tied else stats.mannwhitneyu(first, second).pvalue
        rows.append((*pair, len(first), len(second), *medians, p_value))  # type: ignore[misc]
    columns = ["first_answers", "second_answers", "first_seconds", "second_seconds", "p_value"]
    table = pd.DataFrame(rows, columns=_PAIR + columns).set_index(_PAIR)
    table["differs"] = table["p_value"] * len(table) < level
    return table.sort_values("p_value", kind="stable")


def _by_pair(answers: pd.DataFrame, max_seconds: float | None) -> pd.DataFrame:
    table = choice_table(answers, max_seconds)
    winner, loser = table["winner"], table["loser"]
    chose_first = (loser == NOTHING_ID) | ((winner != NOTHING_ID) & (winner < loser))
    return table.assign(
        first=winner.where(chose_first, loser),
        second=loser.where(chose_first, winner),
        chose_first=chose_first,
    )
