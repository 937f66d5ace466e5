"""Checks a fit against the choices alone, which have the last word.

Times that follow something other than preference, such as the length of a text, repeat with each
query, and would in the end make a fit sure of gaps that the choices deny.
"""

import numpy as np
from scipy.special import chdtrc, expit

from prefbandit.adaptive.inference.gaussian import Solver
from prefbandit.adaptive.inference.hyperparameters import PriorVariances
from prefbandit.arrays import Floats

_FALSE_ALARMS = 0.002
_LAPSES = 0.04
_SCALES = np.geomspace(1 / 32, 2, 7)


def choices_disagree(
    solver: Solver, spreads: PriorVariances, gaps: Floats, choice: Floats, weight: Floats
) -> bool:
    """A score test of whether the choices follow these gaps, at whatever scale suits them best."""
    likelihoods = weight @ np.log(_probability(np.outer(choice * gaps, _SCALES)))
    scale = _SCALES[likelihoods.argmax()]
    for _ in range(3):
        score, information = weight * _score_and_information(scale * gaps, choice)
        scale += np.clip(score @ gaps / (information @ gaps**2 + 1e-9), -scale / 3, scale / 2)
    terms = solver.no_terms()
    terms.shift[0], terms.precision[0] = weight * _score_and_information(scale * gaps, choice)
    correction = solver.solve(terms, spreads)
    freedom = terms.precision[0] @ correction.variance[0]
    return bool(chdtrc(freedom + 1, terms.shift[0] @ correction.mean[0]) < _FALSE_ALARMS)


def _probability(gap: Floats) -> Floats:
    probability: Floats = _LAPSES / 2 + (1 - _LAPSES) * expit(gap)
    return probability


def _score_and_information(gap: Floats, choice: Floats) -> Floats:
    left, slope = _probability(gap), (1 - _LAPSES) * expit(gap) * expit(-gap)
    return np.stack([0.5 + 0.5 * choice - left, slope]) * slope / (left * (1 - left))
