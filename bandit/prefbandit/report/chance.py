"""Whether the choices have anything to do with the items.

A crowd that is all blind answers just as one would that attends to items which are all alike, and
the model prefers the second reading. So engagement scores mean something only if this test passes.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from prefbandit.report.bradley_terry import Design

_FLIPS = 399


def chance_p_value(rows: pd.DataFrame, features: pd.DataFrame | None) -> float:
    """Against choices that follow neither a shared taste nor each person's own.

    Each of the two has a score statistic, whose distribution comes from flipping the choices at
    random. The smaller p-value is doubled. `rows` are checked answers, of which some are choices.
    """
    rows = rows[~rows["excluded"] & ~rows["choice"].isin(["tie", "skip"])]
    design, rng = Design.of(rows, features), np.random.default_rng(0)
    signs, is_alone = pd.Series(2 * design.wins - 1, rows.index), rows["right"].isna()
    # Saying yes to everything tells no item from another.
    habit = signs.groupby([rows["respondent"], is_alone]).transform("mean")
    choices = (signs - habit * is_alone).to_numpy()
    scorers = [
        sparse.csr_array(gaps.T)
        for gaps in (design.sides @ design.basis, design.own_gaps(rows["respondent"]))
    ]
    observed, reached = np.array([np.square(s @ choices).sum() for s in scorers]), np.ones(2)
    for _ in range(_FLIPS):
        flipped = choices * rng.choice([-1.0, 1.0], len(choices))
        reached += np.array([np.square(s @ flipped).sum() for s in scorers]) >= observed - 1e-9
    return min(1.0, 2 * float(reached.min()) / (_FLIPS + 1))
