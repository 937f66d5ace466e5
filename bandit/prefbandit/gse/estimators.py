"""Estimators of θ from the answers to a set of queries.

Each returns θ in a scale of its own, which changes no ranking. With a the barrier, `ratio` and
`orthogonal` estimate θ/a, `logistic` and `wagenmakers` 2aθ, and `chiong` θ. Along a direction that
no query measures, the estimate is 0.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import orth
from scipy.special import expit, log_expit, logit

from prefbandit import diffusion
from prefbandit.arrays import Floats, Ints

LOGISTIC_RIDGE = 1e-8
"""Just enough to give separable choices a maximum, for queries of about unit length."""

_NUISANCE_RIDGE = 1.0
"""Of the first fit in `orthogonal`: the lighter of the two that Sawarni et al.'s code tries."""

_RANK_TOLERANCE = 1e-9


class Summary(NamedTuple):
    """A row for each query that was answered."""

    queries: Floats
    counts: Ints
    mean_choice: Floats
    """Of choices ±1; a tie counts as 0."""
    mean_seconds: Floats
    """Of decision times."""


def summarise(queries: Floats, asked: Ints, choices: Floats | Ints, seconds: Floats) -> Summary:
    """Group answers by query. `asked` holds each answer's row of `queries`."""
    rows, group, count = np.unique(asked, return_inverse=True, return_counts=True)
    means = (np.bincount(group, values) / count for values in (choices, seconds))
    return Summary(queries[rows], count, *means)


def ratio(summary: Summary) -> Floats:
    """Li et al.'s estimator: E[c]/E[t] is linear in the query."""
    return _regress(summary, summary.mean_choice / summary.mean_seconds)


def wagenmakers(summary: Summary) -> Floats:
    """Choices alone: the log-odds of each query's choice are linear in it."""
    return _regress(summary, _log_odds(summary))


def chiong(summary: Summary) -> Floats:
    """The product of the ratio and the log-odds is 2v², free of the barrier."""
    squared = summary.mean_choice * _log_odds(summary) / (2 * summary.mean_seconds)
    return _regress(summary, np.sign(summary.mean_choice) * np.sqrt(np.abs(squared)))


def logistic(summary: Summary, ridge: float = LOGISTIC_RIDGE) -> Floats:
    """Choices alone, by maximum likelihood; the ridge keeps θ finite when they are separable."""
    # Outside the queries' span only the ridge would hold θ, too weakly to outweigh rounding.
    span = orth(summary.queries.T, rcond=_RANK_TOLERANCE)
    x, count, share = summary.queries @ span, summary.counts, (1 + summary.mean_choice) / 2

    def loss(theta: Floats) -> float:
        logits = x @ theta
        fit = share * log_expit(logits) + (1 - share) * log_expit(-logits)
        return float(ridge / 2 * theta @ theta - count @ fit)

    theta = np.zeros(x.shape[1])
    current = loss(theta)
    # Newton's method, halving any step that overshoots. The loss is strictly convex.
    while True:
        up, down = expit(x @ theta), expit(-x @ theta)
        gradient = x.T @ (count * ((1 - share) * up - share * down)) + ridge * theta
        hessian = (x.T * (count * up * down)) @ x + ridge * np.eye(len(theta))
        step = np.linalg.solve(hessian, gradient)
        if not gradient @ step > 1e-12 * current:
            return span @ (theta - step)
        while (trial := loss(theta - step)) > current:
            step /= 2
        if trial == current:
            return span @ theta
        theta, current = theta - step, trial


def orthogonal(summary: Summary) -> Floats:
    """Sawarni et al.'s (2025) estimator: a first fit of the choices, corrected by the times.

    The choices give av for each query, and the overall mean time then gives a², so the barrier
    need not be known. Both stages use all the answers.
    """
    strength = summary.queries @ logistic(summary, _NUISANCE_RIDGE) / 2
    unit_seconds = diffusion.time_mean(strength, 1.0)
    squared_barrier = (summary.counts @ summary.mean_seconds) / (summary.counts @ unit_seconds)
    return minimise_orthogonal_loss(
        summary, strength / squared_barrier, squared_barrier * unit_seconds
    )


def minimise_orthogonal_loss(summary: Summary, ratios: Floats, seconds: Floats) -> Floats:
    """The θ with the least Σ (c − (t − t̂)·r̂ − t̂·xᵀθ)² over answers with choice c and time t.

    The loss is Neyman-orthogonal: errors in r̂ and t̂ reach θ only through their product.

    Args:
        summary: The answers.
        ratios: (queries,): r̂, a first estimate of E[c]/E[t].
        seconds: (queries,): t̂, a first estimate of E[t], above 0.
    """
    corrected = summary.mean_choice - (summary.mean_seconds - seconds) * ratios
    return _regress(summary._replace(queries=summary.queries * seconds[:, None]), corrected)


ESTIMATORS: dict[str, Callable[[Summary], Floats]] = {
    "ratio": ratio,
    "logistic": logistic,
    "wagenmakers": wagenmakers,
    "chiong": chiong,
    "orthogonal": orthogonal,
}


def _log_odds(summary: Summary) -> Floats:
    """Unanimous answers count half a dissent, so a query that was asked once gives 0."""
    least = 1 / (2 * summary.counts)
    return np.asarray(logit(np.clip((1 + summary.mean_choice) / 2, least, 1 - least)))


def _regress(summary: Summary, values: Floats) -> Floats:
    weight = np.sqrt(summary.counts)
    theta = np.linalg.lstsq(summary.queries * weight[:, None], values * weight, _RANK_TOLERANCE)[0]
    return np.asarray(theta, dtype=np.float64)
