"""Choices as arrays: several polls, each with its own items, that share respondents."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prefbandit import checks
from prefbandit.arrays import Bools, Floats, Ints
from prefbandit.cet.table import NOTHING_ID
from prefbandit.errors import InvalidInput

MAX_ITEMS = 1_000
MAX_RESPONDENTS = 2_000
MAX_ANSWERS = 200_000


@dataclass(frozen=True, eq=False)
class Polls:
    items: pd.MultiIndex
    """Sorted by poll and item. A yes/no poll has the item NOTHING_ID, whose utility is w₀."""
    respondents: "pd.Index[str]"
    respondent: Ints
    """This and the rest are by answer, sorted by respondent."""
    row: Ints
    """The answer's position in the table that it came from."""
    winner: Ints
    loser: Ints
    seconds: Floats
    """NaN where missing."""
    typical_seconds: float
    """The median of the fitted times."""

    @classmethod
    def of(cls, choices: pd.DataFrame, like: "Polls | None" = None) -> "Polls":
        """From a `choice_table`. With `like`, in the numbering of those polls."""
        if choices.empty:
            raise InvalidInput("answers holds no choices: it is empty, or all ties and skips")
        checks.check_size("answers to sample from", len(choices), MAX_ANSWERS)
        choices = choices.sort_values(["respondent", "poll", "winner", "loser", "seconds"])
        winners, losers = (
            pd.MultiIndex.from_frame(choices[["poll", side]], names=["poll", "item"])
            for side in ("winner", "loser")
        )
        if like is None:
            items = pd.MultiIndex.from_tuples(sorted({*winners, *losers}), names=winners.names)
            respondents = pd.Index(choices["respondent"].unique(), name="respondent")
            timed = choices["seconds"].dropna()
            typical = float(timed.median()) if len(timed) else 1.0
        else:
            items, respondents, typical = like.items, like.respondents, like.typical_seconds
        checks.check_size("items to sample", len(items), MAX_ITEMS)
        checks.check_size("respondents to sample", len(respondents), MAX_RESPONDENTS)
        return cls(
            items,
            respondents,
            _numbers(respondents, pd.Index(choices["respondent"])),
            choices.index.to_numpy(),
            _numbers(items, winners),
            _numbers(items, losers),
            choices["seconds"].to_numpy(dtype=np.float64),
            typical,
        )

    @property
    def has_times(self) -> bool:
        return not np.isnan(self.seconds).all()

    @property
    def poll_of_item(self) -> Ints:
        return np.asarray(self.items.codes[0], dtype=np.intp)

    @property
    def is_nothing(self) -> Bools:
        return np.asarray(self.items.get_level_values("item") == NOTHING_ID)


def _numbers(known: "pd.Index[str]", names: "pd.Index[str]") -> Ints:
    numbers = known.get_indexer(names)
    if (numbers < 0).any():
        raise InvalidInput(f"answers: {names[numbers < 0][0]!r} was not among the fitted answers")
    return numbers
