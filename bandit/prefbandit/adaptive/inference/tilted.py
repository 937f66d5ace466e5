"""Each answer's likelihood, integrated over its cavity.

Given the gap, the log time is normal in the pace, so the pace integrates out exactly and the
quadrature is one-dimensional.
"""

import math

import numpy as np

from prefbandit.adaptive.inference.sites import (
    Belief,
    Derivatives,
    apply,
    clip_eigenvalues,
    product,
)
from prefbandit.adaptive.model.likelihood import Likelihood, choice_probability, recall_width
from prefbandit.adaptive.model.time import Times, logistic_density
from prefbandit.arrays import Floats

# Even steps suit a sharp logistic under a wide Gaussian better than Gauss–Hermite nodes do.
_NODES = np.linspace(-4.4, 4.4, 19)
_WEIGHTS = np.exp(-0.5 * _NODES**2) / np.exp(-0.5 * _NODES**2).sum()
_HERMITE = _WEIGHTS[:, None] * np.column_stack(
    [_NODES**0, _NODES, _NODES**2 - _WEIGHTS @ _NODES**2]
)

# No answer may add uncertainty, nor remove nearly all of it, so that updates stay stable.
_VARIANCE_REMOVED = (1e-9, 0.95)


class Tilted:
    """What (answers,) choices and times say, against the cavities of their gaps and paces."""

    def __init__(
        self,
        likelihood: Likelihood,
        cavities: Belief,
        choice: Floats,
        earlier: Floats,
        times: Times,
        reading: Floats,
    ) -> None:
        """Args:
        likelihood: The response-time parameters.
        cavities: Of the answers' gaps and paces.
        choice: As in `Data`.
        earlier: As in `Data`.
        times: The answers' times.
        reading: What reading adds to each pace. It is taken as known where it sets ρ.
        """
        self._share = likelihood.deciding_share(reading)[:, None]
        self._likelihood, self._known = likelihood, times.known
        (gap_variance, covariance), (_, pace_variance) = cavities.covariance
        self._gap_sd = np.sqrt(np.maximum(gap_variance, 1e-12))
        self._pace_slope = covariance / self._gap_sd
        pace_variance = np.maximum(pace_variance - self._pace_slope**2, 1e-12)
        self._pace_sd = np.sqrt(pace_variance)

        gap = cavities.mean[0][:, None] + self._gap_sd[:, None] * _NODES
        # An answer is decided or recalled. All terms are relative to the chance of the first.
        self._recall_rate = likelihood.recall_rate * (np.abs(earlier) == 1)
        recall_odds = (earlier == choice) * self._recall_rate / (1 - self._recall_rate)
        unhurried = (1 - likelihood.instant_share) * recall_odds
        chosen = choice_probability(gap, choice) + unhurried[:, None]
        self._time = time = likelihood.log_time(gap, self._share)
        error = (times.log - cavities.mean[1])[:, None] - self._pace_slope[:, None] * _NODES
        error -= time.mean
        precision = 1 / (time.variance + (pace_variance + times.rounding)[:, None])
        in_mean = error * precision
        # The floor keeps far tails out of the subnormal numbers, which are slow.
        density = np.exp(np.maximum(-0.5 * error * in_mean, -100.0)) * np.sqrt(precision)
        of_time = density @ _WEIGHTS
        density *= chosen
        usual_rate = 1 - likelihood.quick_rate - likelihood.slow_rate
        scale = usual_rate / math.sqrt(2 * math.pi) * times.stretch * times.known

        quick, slow = likelihood.quick_rate * times.as_quick, likelihood.slow_rate * times.as_slow
        guess = likelihood.guess_share * quick
        choice_alone = quick - guess + slow + usual_rate * (1 - times.known)
        of_choice = (chosen @ _HERMITE).T
        moments = scale * (density @ _HERMITE).T + choice_alone * of_choice
        self._from_recall = times.relative - likelihood.recall_time
        self._recall_width = recall_width(times.rounding)
        of_recall = logistic_density(self._from_recall, self._recall_width) ** times.known
        instant = of_recall * (recall_odds - unhurried)
        total = moments[0] + guess * (0.5 + unhurried) + instant
        self._instant = instant / total
        self._recalled = (instant + unhurried * (scale * of_time + choice_alone + guess)) / total
        self._moments, self._scale = moments / total, scale / total
        self._lapses = np.array(
            [(quick - guess) * of_choice[0] + guess * (0.5 + unhurried), slow * of_choice[0]]
        )
        self._lapses /= total
        self._in_mean = density * in_mean
        self._in_variance = self._in_mean * in_mean - density * precision

    def derivatives(self) -> Derivatives:
        """In the cavities' means: (2, answers) and (2, 2, answers)."""
        # These are first worked out in coordinates in which each cavity is a standard normal.
        scale = self._scale * self._pace_sd
        in_pace, in_both = scale * (self._in_mean @ _HERMITE[:, :2]).T
        in_pace_twice = scale * self._pace_sd * (self._in_variance @ _WEIGHTS)
        slope = np.array([self._moments[1], in_pace])
        second = np.array([[self._moments[2], in_both], [in_both, in_pace_twice]])
        curvature = clip_eigenvalues(slope[:, None] * slope - second, *_VARIANCE_REMOVED)
        per_gap, per_pace = 1 / self._gap_sd, 1 / self._pace_sd
        back = np.array(
            [[per_gap, -self._pace_slope * per_gap * per_pace], [0 * per_gap, per_pace]]
        )
        return Derivatives(
            apply(back, slope), product(product(back, curvature), back.transpose(1, 0, 2))
        )

    def scores(self) -> Floats:
        """(7, answers): the log probability's slopes in the response-time parameters."""
        likelihood, time = self._likelihood, self._time
        in_deciding = self._in_variance * time.of_deciding
        in_share = self._in_mean * (time.part - self._share)
        in_share += in_deciding * (1 - time.part)
        of_time = [
            in_share @ _WEIGHTS,
            0.5 * likelihood.unrelated_scatter * (self._in_variance @ _WEIGHTS),
            0.5 * (in_deciding @ _WEIGHTS),
        ]
        rates = np.array([[likelihood.quick_rate], [likelihood.slow_rate]])
        of_lapses = (self._lapses - rates * (1 - self._instant)) * self._known
        later = np.tanh(self._from_recall / (2 * self._recall_width)) / self._recall_width
        of_recall = [self._recalled - self._recall_rate, self._instant * later * self._known]
        return np.vstack([of_time * self._scale, of_lapses, of_recall])
