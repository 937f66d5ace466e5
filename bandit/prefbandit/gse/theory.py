"""Li et al.'s guarantees for the ratio and logistic estimators.

All are for θ itself: multiply the ratio estimate by the barrier a, and divide the logistic one by
2a, before comparing. The variances are those of √n·(zᵀθ̂ − zᵀθ), with n answers to every query.
"""

import numpy as np
from numpy.typing import ArrayLike

from prefbandit import diffusion
from prefbandit.arrays import Floats


def ratio_weight(drift: ArrayLike, barrier: ArrayLike) -> Floats:
    """What one answer tells the ratio estimator about its query's drift: E[t]."""
    return diffusion.time_mean(drift, barrier)


def logistic_weight(drift: ArrayLike, barrier: ArrayLike) -> Floats:
    """What one choice tells about its query's drift: a²·Var[c]."""
    return np.asarray(np.square(barrier) * diffusion.choice_variance(drift, barrier))


def ratio_variance(items: Floats, queries: Floats, theta: Floats, barrier: float) -> Floats:
    """Each item's asymptotic variance, exactly: least squares on values of variance 1/E[t]."""
    influence = items @ np.linalg.pinv(queries)
    return np.asarray(influence**2 @ (1 / ratio_weight(queries @ theta, barrier)))


def ratio_variance_bound(items: Floats, queries: Floats, theta: Floats, barrier: float) -> Floats:
    """Li et al.'s upper bound on `ratio_variance`, which gives every query the least E[t]."""
    weights = ratio_weight(queries @ theta, barrier)
    return _variance(items, queries, np.full_like(weights, weights.min()))


def logistic_variance(items: Floats, queries: Floats, theta: Floats, barrier: float) -> Floats:
    """Each item's asymptotic variance."""
    return _variance(items, queries, logistic_weight(queries @ theta, barrier))


def ratio_rate(drift: ArrayLike, barrier: ArrayLike) -> Floats:
    """M of `error_bound` for the ratio estimator."""
    return np.asarray(ratio_weight(drift, barrier) / ((2 + 2 * np.sqrt(2)) * np.asarray(barrier)))


def logistic_rate(drift: ArrayLike, barrier: ArrayLike) -> Floats:
    """M of `error_bound` for choices alone."""
    return np.sqrt(logistic_weight(drift, barrier)) / 2.4


def error_bound(rate: ArrayLike, answers: ArrayLike, error: ArrayLike) -> Floats:
    """6·exp(−M²nε²): at most the chance that n answers miss one query's drift by more than ε.

    It holds for a drift other than 0, once ε is small enough and n large enough.
    """
    return np.asarray(6 * np.exp(-np.square(rate) * np.asarray(answers) * np.square(error)))


def _variance(items: Floats, queries: Floats, weights: Floats) -> Floats:
    influence = items @ np.linalg.pinv(queries * np.sqrt(weights)[:, None])
    return np.asarray(np.sum(influence**2, axis=1))
