"""The EZ-diffusion model of a choice and its time.

Evidence starts at 0, moves at `drift` with unit noise, and stops at ±`barrier`. The side is the
choice, ±1, and the time taken is the decision time. A response time adds a non-decision time.
Every function broadcasts its arguments.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from prefbandit.arrays import Floats, Ints
from prefbandit.errors import InvalidInput

# The exit time's density has one series for short times and one for long. On its own side of
# t = 1, each reaches double precision in four terms.
_TERM = np.arange(4)
_SIGNED_ODD = (-1.0) ** _TERM * (2 * _TERM + 1)
_DECAY = -2.0 * _TERM * (_TERM + 1)


class Parameters(NamedTuple):
    drift: Floats
    barrier: Floats
    nondecision_seconds: Floats


def choice_probability(drift: ArrayLike, barrier: ArrayLike) -> Floats:
    """P(choice = 1)."""
    return _floats(expit(2 * _strength(drift, barrier)))


def choice_mean(drift: ArrayLike, barrier: ArrayLike) -> Floats:
    return np.tanh(_strength(drift, barrier))


def choice_variance(drift: ArrayLike, barrier: ArrayLike) -> Floats:
    return _sech_squared(_strength(drift, barrier))


def time_mean(drift: ArrayLike, barrier: ArrayLike) -> Floats:
    """The mean decision time: a·tanh(av)/v."""
    return _floats(barrier) ** 2 * _unit_time_mean(_strength(drift, barrier))


def time_variance(drift: ArrayLike, barrier: ArrayLike) -> Floats:
    """The variance of the decision time, which is also that of the response time."""
    return _floats(barrier) ** 4 * _unit_time_variance(_strength(drift, barrier))


def log_density(
    choice: ArrayLike, seconds: ArrayLike, drift: ArrayLike, barrier: ArrayLike
) -> Floats:
    """The log of the joint density of a choice and its decision time; −∞ at times ≤ 0."""
    c, t, v, a = map(_floats, (choice, seconds, drift, barrier))
    return log_exit_density(t / a**2) - np.log(2 * a**2) + a * c * v - v**2 * t / 2


def density(choice: ArrayLike, seconds: ArrayLike, drift: ArrayLike, barrier: ArrayLike) -> Floats:
    return np.exp(log_density(choice, seconds, drift, barrier))


def log_exit_density(time: ArrayLike) -> Floats:
    """The log density of the time at which driftless evidence leaves (−1, 1); −∞ at times ≤ 0."""
    time = _floats(time)
    t = np.maximum(time, 1e-300)
    short = t < 1
    series = np.exp(np.where(short, 1 / t, np.pi**2 / 4 * t)[..., None] * _DECAY) @ _SIGNED_ODD
    leading = np.where(
        short,
        np.log(2 / np.pi) / 2 - 1.5 * np.log(t) - 0.5 / t,
        np.log(np.pi / 2) - np.pi**2 / 8 * t,
    )
    return np.where(time <= 0, -np.inf, leading + np.log(series))


def recover(accuracy: ArrayLike, mean_seconds: ArrayLike, variance: ArrayLike) -> Parameters:
    """The parameters that give this share of choice 1, and this mean and variance of response time.

    These are the EZ equations of Wagenmakers, van der Maas and Grasman (2007).
    """
    share, mean, spread = map(_floats, (accuracy, mean_seconds, variance))
    if not np.all((share > 0) & (share < 1)):
        raise InvalidInput(
            "accuracy must be strictly between 0 and 1; of n unanimous answers, use 1 − 1/2n"
        )
    if not np.all(np.isfinite(mean) & np.isfinite(spread) & (spread > 0)):
        raise InvalidInput("mean_seconds must be finite, and variance finite and above 0")
    strength = _floats(logit(share)) / 2
    barrier = (spread / _unit_time_variance(strength)) ** 0.25
    return Parameters(strength / barrier, barrier, mean - barrier**2 * _unit_time_mean(strength))


def simulate(drift: ArrayLike, barrier: ArrayLike, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Choices (±1) and decision seconds, drawn exactly: no time steps, so no overshoot."""
    barrier = _floats(barrier)
    strength = _strength(drift, barrier)
    if not (np.isfinite(strength) & (barrier > 0)).all():
        raise InvalidInput("drift must be finite, and barrier finite and above 0")
    # From a start midway between the barriers, the side and the time are independent.
    choices = np.where(rng.random(strength.shape) < expit(2 * strength), 1, -1)
    times = _unit_times(np.abs(strength).ravel(), rng).reshape(strength.shape)
    return choices, barrier**2 * times


def _unit_times(drift: Floats, rng: np.random.Generator) -> Floats:
    """Exit times from (−1, 1), for drifts ≥ 0.

    Draw when the evidence would first reach +1, and keep the draw with the probability that it
    had not touched −1 before. At least half are kept.
    """
    # A round's cost is nearly all overhead when there are few draws, so try several at once.
    tries = 8 if drift.size < 32 else 1
    t = _first_passages(drift, tries, rng)
    # Capped where the probability is below 1e-20, so that the powers stay finite.
    capped = np.minimum(t, 50.0)
    levy = -1.5 * np.log(capped) - 0.5 / capped + np.log(2 / np.pi) / 2
    kept = rng.random(t.shape) < np.exp(log_exit_density(capped) - levy)
    first = (kept.argmax(axis=0), np.arange(drift.size))
    times, missing = _floats(t[first]), ~kept[first]
    if missing.any():
        times[missing] = _unit_times(drift[missing], rng)
    return times


def _first_passages(drift: Floats, rows: int, rng: np.random.Generator) -> Floats:
    """Inverse Gaussian draws (Michael, Schucany and Haas), in a form that holds at drift 0."""
    half = rng.standard_normal((rows, drift.size)) ** 2 / 2
    rate = drift + half + np.sqrt(half * (2 * drift + half))
    times = _floats(1 / rate)
    late = rng.random(rate.shape) * (rate + drift) > rate
    np.divide(rate, drift**2, out=times, where=late)
    return times


def _strength(drift: ArrayLike, barrier: ArrayLike) -> Floats:
    """av, the drift of the same model rescaled to barriers at ±1."""
    return _floats(_floats(drift) * _floats(barrier))


def _unit_time_mean(strength: Floats) -> Floats:
    z = np.maximum(np.abs(strength), 1e-12)
    return _floats(np.tanh(z) / z)


def _unit_time_variance(strength: Floats) -> Floats:
    # The closed form cancels to nothing near 0, where its Taylor series takes over.
    z, squared = np.maximum(np.abs(strength), 0.01), strength**2
    near_zero = 2 / 3 - 8 / 15 * squared + 34 / 105 * squared**2
    return np.where(z > 0.01, (np.tanh(z) - z * _sech_squared(z)) / z**3, near_zero)


def _sech_squared(z: Floats) -> Floats:
    return _floats(4 * expit(2 * z) * expit(-2 * z))


def _floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)
