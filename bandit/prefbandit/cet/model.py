"""The choice-engagement-time model's closed forms. Numbers in brackets are the paper's equations.

`share` is always an item's normalised utility within its query, wᵢ / (wᵢ + wⱼ).
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel

from prefbandit import checks
from prefbandit.arrays import Floats

Model = Literal["choice", "choice_engagement", "choice_engagement_time"]
Bias = Literal["yes", "no"]
"""What a blind respondent says to a yes/no query."""

PARAMETERS = ("tau", "A", "epsilon", "rho", "gamma")
"""A respondent's parameters, in the order of every array that holds them."""
TAU, A, EPSILON, RHO, GAMMA = range(5)

MODELS: dict[Model, tuple[str, ...]] = {
    "choice": PARAMETERS[:2],
    "choice_engagement": PARAMETERS[:3],
    "choice_engagement_time": PARAMETERS,
}
"""Table 4's models and their parameters. In the first two, times ignore the items, and the two
stages are interchangeable; the shorter is called the latency τ, and the longer has mean τ + A."""
FULL: Model = "choice_engagement_time"

ADDITIONS = ("correlation", "interruptions")
"""What the default prior adds to the paper's: the correlation of log τ and log A across people,
and the share of times that were interrupted."""


class Point(NamedTuple):
    """All of a model's parameters. In draws, each has more axes in front."""

    utilities: Floats
    location: Floats
    spread: Floats
    people: Floats
    """By parameter and respondent."""
    additions: Floats
    """The values of `ADDITIONS`. It is empty under the paper's prior, which holds both at 0."""


class Moments(NamedTuple):
    """Of a choice between a and b: the paper's p, μₐ, μ_b and μ."""

    probability_a: float
    mean_seconds_a: float
    mean_seconds_b: float
    mean_seconds: float


def choice_probability(share: ArrayLike, epsilon: ArrayLike, bias: Bias | None = None) -> Floats:
    """Of choosing the item from a pair (4.1) or, given a bias, of saying yes to it (4.5).

    Args:
        share: The item's normalised utility within its query.
        epsilon: ε, the respondent's tendency to answer blindly.
        bias: What the blind say to a yes/no query, "yes" or "no". None for pairs.
    """
    engaged = engagement(epsilon, bias)
    blind_share = {None: 0.5, "yes": 1.0, "no": 0.0}[bias]
    return engaged * _floats(share) + (1 - engaged) * blind_share


def engagement(epsilon: ArrayLike, bias: Bias | None = None) -> Floats:
    """The share of answers that are not blind: in pairs or, given a bias, in yes/no.

    Args:
        epsilon: ε, the respondent's tendency to answer blindly.
        bias: What the blind say to a yes/no query, "yes" or "no". None for pairs.
    """
    check_bias(bias)
    return 1 / (1 + (1 if bias else 2) * _floats(epsilon))


def mean_decision_seconds(
    share: ArrayLike, scale: ArrayLike, epsilon: ArrayLike, rho: ArrayLike, gamma: ArrayLike
) -> Floats:
    """δ of (4.2). The mean response time (4.3) is τ + δ.

    Args:
        share: The item's normalised utility within its query.
        scale: A, in seconds.
        epsilon: ε, the respondent's tendency to answer blindly.
        rho: ρ, which bounds the time of the hardest choices.
        gamma: γ, which shapes how time falls as a choice gets easier.
    """
    ease = np.abs(2 * _floats(share) - 1) ** (2 * _floats(gamma))
    return _floats(scale) / (ease + _floats(epsilon) + _floats(rho))


def time_log_density(seconds: ArrayLike, latency: ArrayLike, decision: ArrayLike) -> Floats:
    """Of the sum of two exponentials with these means (4.4), precise however close they are.

    Args:
        seconds: Response times.
        latency: The latency's mean, τ.
        decision: The decision time's mean, δ.
    """
    t, a, b = _floats(seconds), _floats(latency), _floats(decision)
    slower = np.maximum(a, b)
    with np.errstate(divide="ignore"):
        return _floats(np.log(t / (a * b) * exprel(-t * np.abs(1 / a - 1 / b))) - t / slower)


def bradley_terry_bias(share: ArrayLike, epsilons: ArrayLike) -> Floats:
    """Theorem 4.1: how far ignoring engagement moves `share`.

    Args:
        share: The item's normalised utility within its query.
        epsilons: A sample of the crowd's ε.
    """
    return _floats(np.mean(1 - engagement(epsilons)) / 2 * (1 - 2 * _floats(share)))


def check_bias(bias: Bias | None) -> None:
    if bias is not None:
        checks.check_option("bias", bias, ("yes", "no"))


def _floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)
