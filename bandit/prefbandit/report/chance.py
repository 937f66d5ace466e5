"""Whether the choices have anything to do with the items.

A crowd that is all blind answers just as one would that attends to items which are all alike, and
the model prefers the second reading. So engagement scores mean something only if these tests pass.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata

from prefbandit.arrays import Floats
from prefbandit.report.bradley_terry import Design, most_probable

AMPLE_OWN_CHOICES = 20
"""With fewer, an attentive person too would often fail their own test."""
_FLIPS = 399
_FOLDS = 5
_PRIOR_CHOICES = 4
"""As many even choices tell as much as a coefficient's standard normal prior."""


class Chance(NamedTuple):
    """P-values against choices that follow neither a shared taste nor each person's own."""

    crowd: float
    own: "pd.Series[float]"
    """By respondent, for those with `AMPLE_OWN_CHOICES`."""


def against_chance(rows: pd.DataFrame, features: pd.DataFrame | None) -> Chance:
    """Each kind of taste has a score statistic, which is held against random flips of the choices.

    `rows` are checked answers, of which some are choices.
    """
    rows = rows[~rows["excluded"] & ~rows["choice"].isin(["tie", "skip"])]
    design, rng = Design.of(rows, features), np.random.default_rng(0)
    who, names = pd.factorize(rows["respondent"], sort=True)
    is_alone = rows["right"].isna().to_numpy()

    def without_habit(values: Floats) -> Floats:
        """Saying yes to everything tells no item from another."""
        habit = pd.Series(values).groupby([who, is_alone]).transform("mean").to_numpy()
        return np.asarray(values - habit * is_alone)

    gaps = sparse.csr_array(design.sides @ design.basis)
    own_gaps = design.own_gaps(rows["respondent"])
    choices = without_habit(2 * design.wins - 1)
    by_others = np.zeros(len(rows))
    for fold in np.unique(who % _FOLDS):
        held = who % _FOLDS == fold
        by_others[held] = gaps[held] @ most_probable(gaps[~held], design.wins[~held])
    by_others = without_habit(by_others)
    tested = np.bincount(who) >= AMPLE_OWN_CHOICES
    shared_scorer, own_scorer = sparse.csr_array(gaps.T), sparse.csr_array(own_gaps.T)
    # Unscaled, the close rivals that a study asks about most would drown out the clear losers.
    variances = shared_scorer.power(2) @ choices**2 + _PRIOR_CHOICES

    of_crowd, of_each = [], []
    for flip in range(_FLIPS + 1):
        flipped = choices * rng.choice([-1.0, 1.0], len(choices)) if flip else choices
        consistency = np.bincount(who, flipped * (own_gaps @ (own_scorer @ flipped)))
        of_crowd.append([(np.square(shared_scorer @ flipped) / variances).sum(), consistency.sum()])
        of_each.append([np.bincount(who, flipped * by_others)[tested], consistency[tested]])
    own = pd.Series(_p_values(np.array(of_each)), names[tested], float)
    return Chance(float(_p_values(np.array(of_crowd))), own)


def _p_values(statistics: Floats) -> Floats:
    """Westfall and Young's, of the smaller p-value. The axes are flip, statistic and any others.

    Flip 0 is the choices as they were.
    """
    smallest = rankdata(-statistics.round(6), "max", axis=0).min(axis=1)
    return np.asarray((smallest <= smallest[0]).mean(axis=0))
