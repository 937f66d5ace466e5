"""How likely an answer is, given the gap d between its two sides' utilities.

The choice is logistic in d. The time above a floor is lognormal about pace × (1 − ρ + ρ·g(d)),
where g is how a diffusion's median decision time falls with the gap, and ρ is the share of a hard
choice's time that goes to deciding. The diffusion model is the case where the time's only scatter
is that of deciding; at ρ = 0 times say nothing, and what remains is Bradley–Terry. Learning ρ and
the scatter is how the model finds out how far a study's times deserve trust.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from prefbandit.arrays import Floats

# A diffusion's log decision time has a mean of about −½·log(1 + d²/7) above its value at d = 0,
# and a variance of about 0.6·g(d).
_KNEE = 7.0
_DIFFUSION_SCATTER = 0.6
_LEAST_SCATTER = 0.1**2

# Priors on logit ρ, the log variance of unrelated scatter, and that of deciding.
_PRIOR_MEAN = np.array([2.0, np.log(0.2**2), np.log(_DIFFUSION_SCATTER)])
_PRIOR_PRECISION = np.array([1.5, 1.5, 0.7]) ** -2.0
_PRIOR_LAPSE_RATE = 0.02
_PRIOR_LAPSE_ANSWERS = 50.0

_NODES = np.linspace(-4.0, 4.0, 21)
_WEIGHTS = np.exp(-0.5 * _NODES**2) / np.exp(-0.5 * _NODES**2).sum()
_HERMITE = np.column_stack([_NODES**0, _NODES, _NODES**2 - _WEIGHTS @ _NODES**2])
_MOMENTS = _WEIGHTS[:, None] * _HERMITE


@dataclass(frozen=True, eq=False)
class TimeParameters:
    """How a study's respondents answer, apart from what they like."""

    pace: float = 0.0
    """The log of the median time of the hardest choice, above the floor."""
    floor: float = 0.0
    """The time that no considered answer beats, as a share of a respondent's usual time."""
    shape: Floats = field(default_factory=_PRIOR_MEAN.copy)
    guess_rate: float = _PRIOR_LAPSE_RATE
    """The share of answers that are quick and blind."""
    hurry_rate: float = _PRIOR_LAPSE_RATE
    interruption_rate: float = _PRIOR_LAPSE_RATE
    """The shares whose choice is considered, but whose time is too quick or slow to say more."""

    def log_time(self, gap: Floats) -> "LogTime":
        share, (unrelated, deciding) = expit(self.shape[0]), np.exp(self.shape[1:])
        fall = 1 / np.sqrt(1 + gap * gap * (1 / _KNEE))
        median = (1 - share) + share * fall
        part = share * fall / median
        of_deciding = deciding * part * part * fall
        return LogTime(
            np.log(median), of_deciding + (unrelated + _LEAST_SCATTER), part, of_deciding
        )

    def information(self, gap: Floats) -> tuple[Floats, Floats]:
        """The Fisher information about the gap in a choice, and in its time."""
        time = self.log_time(gap)
        slope = time.part * gap / (_KNEE + gap * gap)
        widening = time.of_deciding * (3 - 2 * time.part) * gap / (_KNEE + gap * gap)
        in_time = slope**2 / time.variance + 0.5 * (widening / time.variance) ** 2
        return expit(gap) * expit(-gap), in_time


class LogTime(NamedTuple):
    mean: Floats
    variance: Floats
    part: Floats
    """The share of the time that goes to deciding."""
    of_deciding: Floats
    """The share of `variance` that comes from deciding."""


class Times(NamedTuple):
    """Answers' times as the likelihood needs them. Where a time is unknown, `known` is 0."""

    log: Floats
    """Of the time above the floor."""
    stretch: Floats
    """From a density of `log` to one of the log of the whole time; 0 for a time under the floor."""
    known: Floats
    rounding: Floats
    as_quick: Floats
    as_slow: Floats

    @classmethod
    def of(cls, seconds: Floats, usual: Floats | float, floor: float) -> "Times":
        """`usual` is the log of each respondent's usual time, and `floor` is a share of that."""
        known = ~np.isnan(seconds)
        whole = np.where(known, log_seconds(seconds), usual)
        above = 1 - floor * np.exp(usual - whole)
        stretch = (above > 1e-3) / np.maximum(above, 1e-3)
        log = whole + np.log(np.maximum(above, 1e-3))
        # A whole number may have been rounded, with a variance of 1/12 s².
        rounding = (seconds == np.rint(seconds)) * np.exp(-2 * log) / 12
        lapses = _logistic_density(whole - usual - _LAPSE_CENTRES, _LAPSE_WIDTHS)
        as_quick, as_slow = np.where(known, lapses, 1.0)
        return cls(log, stretch, known.astype(np.float64), rounding, as_quick, as_slow)


# In log time from the usual: lapses are some three times quicker, or four times slower.
_LAPSE_CENTRES = np.array([[-1.0], [1.5]])
_LAPSE_WIDTHS = np.array([[0.5], [0.7]])


def log_seconds(seconds: Floats) -> Floats:
    """A time of 0 comes from a clock of whole seconds, and stands for part of one."""
    logs: Floats = np.log(np.where(seconds == 0, 0.4, np.maximum(seconds, 1e-3)))
    return logs


def _logistic_density(x: Floats, width: Floats) -> Floats:
    tail = np.exp(-np.abs(x) / width)
    density: Floats = tail / (width * (1 + tail) ** 2)
    return density


class Stride:
    """Shortens the steps of each parameter that swings back and forth, until it settles."""

    def __init__(self) -> None:
        self._last: Floats | float = 0.0
        self._share: Floats | float = 1.0

    def along(self, step: Floats) -> Floats:
        self._share = np.minimum(self._share * np.where(step * self._last < 0, 0.5, 1.2), 1.0)
        self._last = step
        return self._share * step


class Evidence:
    """What answers say, against a Gaussian belief about each one's gap that leaves it out.

    `slope` and `curvature` are the first and the negated second derivative of the answer's log
    probability in that belief's mean. `agreement` is the probability of its choice given its time.
    """

    def __init__(
        self,
        habits: TimeParameters,
        mean: Floats,
        variance: Floats,
        choice: Floats,
        times: Times,
        pace: Floats | float,
    ) -> None:
        sd = np.sqrt(np.maximum(variance, 1e-8))
        gap = mean[:, None] + sd[:, None] * _NODES
        chosen = 0.5 + 0.5 * np.tanh((0.5 * choice)[:, None] * gap)
        if not choice.all():
            # A tie counts as half a win for each side.
            chosen[choice == 0] = 0.5 / np.cosh(np.clip(0.5 * gap[choice == 0], -50, 50))
        self._time = time = habits.log_time(gap)
        self._precision = 1 / (time.variance + times.rounding[:, None])
        self._error = (times.log - pace)[:, None] - time.mean
        self._surprise = self._error * self._error * self._precision
        density = np.exp(-0.5 * self._surprise) * np.sqrt(self._precision)
        attentive_rate = 1 - habits.guess_rate - habits.hurry_rate - habits.interruption_rate
        density *= (times.stretch * (attentive_rate / math.sqrt(2 * math.pi)))[:, None]
        density[times.known == 0] = attentive_rate
        guess = habits.guess_rate * times.as_quick
        hurried = habits.hurry_rate * times.as_quick
        mistimed = hurried + habits.interruption_rate * times.as_slow
        self._attentive = chosen * density
        of_choice = chosen @ _MOMENTS
        moments = self._attentive @ _MOMENTS + mistimed[:, None] * of_choice
        self._total = total = moments[:, 0] + 0.5 * guess
        self.slope: Floats = moments[:, 1] / (total * sd)
        self.curvature: Floats = self.slope**2 - moments[:, 2] / (total * sd * sd)
        self.agreement: Floats = total / (density @ _WEIGHTS + mistimed + guess)
        self._lapses = (
            0.5 * guess,
            hurried * of_choice[:, 0],
            (mistimed - hurried) * of_choice[:, 0],
        )
        self._habits, self._known = habits, times.known

    def improved(self, weight: Floats, stride: Stride) -> tuple[TimeParameters, Floats, Floats]:
        """A step towards the likeliest habits; and each answer's slope and curvature in pace."""
        habits, time = self._habits, self._time
        timed = weight * self._known
        scale = timed / self._total
        belief = self._attentive * self._precision
        in_mean = belief * self._error
        in_variance = 0.5 * belief * (self._surprise - 1)
        in_deciding = in_variance * time.of_deciding
        in_share = in_mean * (time.part - expit(habits.shape[0])) + 2 * in_deciding * (
            1 - time.part
        )
        terms = (in_mean, in_share, in_variance, in_deciding)
        scores = np.stack([term @ _WEIGHTS for term in terms]) * scale
        scores[2] *= np.exp(habits.shape[1])
        pace_curvature = belief @ _WEIGHTS * scale
        # The scores' outer product stands for the Hessian; the rest keeps steps short where
        # times are so alike that it understates it.
        hessian = scores @ scores.T + np.diag([0.2 * pace_curvature.sum() + 1, *_PRIOR_PRECISION])
        gradient = scores.sum(axis=1)
        gradient[1:] -= _PRIOR_PRECISION * (habits.shape - _PRIOR_MEAN)
        step = np.linalg.solve(hessian, gradient)
        step = stride.along(0.8 * np.clip(step, -1.0, 1.0))
        lapses = np.stack(self._lapses) @ scale + _PRIOR_LAPSE_RATE * _PRIOR_LAPSE_ANSWERS
        rates = np.minimum(lapses / (timed.sum() + _PRIOR_LAPSE_ANSWERS), 0.3).tolist()
        improved = TimeParameters(
            habits.pace + step[0], habits.floor, habits.shape + step[1:], *rates
        )
        return improved, scores[0], pace_curvature


def discounted(evidence: Evidence, weight: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Slope and curvature of answers that are blind with probability 1 − `weight`.

    No answer may add uncertainty, nor remove nearly all of it, so that updates stay stable.
    """
    slope = weight * evidence.slope
    curvature = weight * evidence.curvature - slope * (evidence.slope - slope)
    return slope, np.minimum(np.maximum(curvature, 1e-6 / (1 + variance)), 0.95 / (variance + 1e-8))
