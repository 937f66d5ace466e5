"""The checked table of choices that the models and the analyses start from."""

import numpy as np
import pandas as pd

from prefbandit import checks
from prefbandit.errors import InvalidInput
from prefbandit.study.answers import answer_table
from prefbandit.study.rows import checked_rows

NOTHING_ID = ""
"""The other side of a yes/no query. No item has this id."""

INTERRUPTION = 20.0
"""By default, an answer that took this many times the median is taken as interrupted."""


def choice_table(answers: pd.DataFrame, max_seconds: float | None = None) -> pd.DataFrame:
    """A row for each answer that chose something: poll, respondent, winner, loser, seconds.

    Ties, skips and excluded rows have no place in the paper's models. A time of 0, or one above
    `max_seconds`, becomes missing: exponential tails would let one coffee break decide the fit.
    """
    rows = answer_table(checked_rows(answers))
    right = rows["right"].fillna(NOTHING_ID)
    chose_left = rows["choice"].isin(["left", "yes"])
    table = pd.DataFrame(
        {
            "poll": _polls(answers),
            "respondent": rows["respondent"],
            "winner": rows["left"].where(chose_left, right),
            "loser": right.where(chose_left, rows["left"]),
            "seconds": rows["seconds"].where(rows["seconds"] > 0),
        }
    )[~rows["choice"].isin(["tie", "skip"]) & ~rows["excluded"]]
    if max_seconds is None:
        timed = table["seconds"].dropna()
        max_seconds = INTERRUPTION * timed.median() if len(timed) else np.inf
    elif max_seconds != np.inf and checks.check_number("max_seconds", max_seconds) <= 0:
        raise InvalidInput(f"max_seconds must be above 0, not {max_seconds:g}")
    return table.assign(seconds=table["seconds"].where(table["seconds"] <= max_seconds))


def _polls(answers: pd.DataFrame) -> list[str]:
    titles = [title for title in answers.columns if str(title).strip().lower() == "poll"]
    if not titles:
        return [""] * len(answers)
    if len(titles) > 1:
        raise InvalidInput(f"answers has {len(titles)} columns named 'poll'; keep one")
    polls = answers[titles[0]]
    if polls.isna().any():
        raise InvalidInput(f"answers, row {polls.index[polls.isna()][0]}: poll is empty")
    return [str(poll) for poll in polls]
