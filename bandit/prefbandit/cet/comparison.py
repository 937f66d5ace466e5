"""Table 4: which model explains the answers best."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from prefbandit.cet.fitting import Fit
from prefbandit.errors import InvalidInput


def compare(fits: Iterable[Fit], held_out: pd.DataFrame | None = None) -> pd.DataFrame:
    """By model: dic and effective_parameters, and with `held_out` answers, how well it predicts.

    `held_out` is their mean log density, and `behind` its gap to the best model's, whose
    standard error over answers is `behind_se`. If the fits' priors differ, each row names its own.

    Args:
        fits: Models that were fitted to the same answers.
        held_out: Other answers by the same respondents.
    """
    fits = [fits] if isinstance(fits, Fit) else list(fits)
    if not all(isinstance(fit, Fit) for fit in fits):
        raise InvalidInput(
            "fits: give results of cet.fit, or cet.Fit(draws) of those of cet.sample"
        )
    if not fits or not all(_same_answers(fit, fits[0]) for fit in fits):
        raise InvalidInput("fits: give one or more, all fitted to the same answers")
    mixed = len({fit.draws.prior for fit in fits}) > 1
    names = [f"{fit.model}, {fit.draws.prior} prior" if mixed else fit.model for fit in fits]
    index = pd.Index(names, name="model")
    table = pd.DataFrame([fit.deviance for fit in fits], index=index)
    if held_out is None:
        return table
    if len({fit.draws.max_seconds for fit in fits}) > 1:
        raise InvalidInput("fits: to be scored on the same times, all need the same max_seconds")
    scores = pd.DataFrame(np.array([fit.log_likelihood(held_out) for fit in fits]), index=index)
    gaps = scores.iloc[int(scores.mean(axis=1).argmax())] - scores
    return table.assign(
        held_out=scores.mean(axis=1), behind=gaps.mean(axis=1), behind_se=gaps.sem(axis=1)
    )


def _same_answers(one: Fit, other: Fit) -> bool:
    a, b = one.draws.polls, other.draws.polls
    ours, theirs = ([each.respondent, each.winner, each.loser, each.seconds] for each in (a, b))
    return np.array_equal(ours, theirs, equal_nan=True)
