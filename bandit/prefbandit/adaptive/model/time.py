"""How quickly each respondent answers, whatever the query."""

import numpy as np

from prefbandit.adaptive.model.data import Data
from prefbandit.adaptive.model.likelihood import log_seconds
from prefbandit.arrays import Floats

PACE_SHRINKAGE = 1.5
"""A respondent's usual time is pulled towards the crowd's with the weight of this many answers."""
_PACE_VARIANCE = 0.5**2


def usual_times_of(data: Data) -> tuple[float, Floats]:
    """The log of the crowd's usual time, and of each respondent's."""
    known = ~np.isnan(data.seconds)
    if not known.any():
        return 0.0, np.zeros(len(data.names))
    logs = log_seconds(data.seconds)
    usual = float(np.median(logs[known]))
    excess = np.where(known, np.clip(logs - usual, -3, 3), 0.0)
    counts = data.by_respondent(known.astype(np.float64))
    if not data.is_crowd:
        return usual, np.array([usual])
    return usual, usual + data.by_respondent(excess) / (counts + PACE_SHRINKAGE)


def floor_of(data: Data, usual_times: Floats) -> float:
    """Half of a quick answer's time. Taking it off leaves times far less skewed in their log."""
    relative = log_seconds(data.seconds) - usual_times[data.respondent]
    known = np.sort(relative[~np.isnan(relative)])
    return 0.5 * float(np.exp(min(known[len(known) // 6], 0.0))) if len(known) else 0.0


def improved_paces(data: Data, paces: Floats, slope: Floats, curvature: Floats) -> Floats:
    slopes, curvatures = data.by_respondent(slope), data.by_respondent(curvature)
    # What all respondents have in common is the habits' own step.
    slopes -= curvatures * slopes.sum() / (curvatures.sum() + 1e-9)
    step = (slopes - paces / _PACE_VARIANCE) / (curvatures + 1 / _PACE_VARIANCE)
    return paces + np.clip(step, -0.5, 0.5)
