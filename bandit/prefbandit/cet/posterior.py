"""The posterior (5.9) in coordinates that NUTS can explore.

- Utilities: an orthonormal basis of each poll's centred log utilities.
- Populations: the truncated normal's mean and its shape, location / spread. The answers pin the
  mean, while location and spread trade off along a curve.
- τ and A: the typical response time and the latency's share of it. That straightens the ridges
  between τ and A and between A and ρ.
- ε, ρ and γ, about which one person's answers say little: the normal score of their quantile in
  the population, so there is no wall at 0 and no funnel when a spread is small.

Swapping a respondent's latency and decision time barely changes their likelihood, and no
trajectory crosses between those two modes when one stage is short. So the density here is the sum
over both readings of every respondent, and each draw then picks a reading by its probability.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, helmert
from scipy.special import expit, ndtr, ndtri

from prefbandit.arrays import Floats
from prefbandit.cet.likelihood import Likelihood
from prefbandit.cet.model import EPSILON, FULL, MODELS, TAU, A, Point
from prefbandit.cet.priors import Prior

_ROOT_2PI = np.sqrt(2 * np.pi)


class _Evaluation(NamedTuple):
    value: float
    gradient: Floats
    utilities: Floats
    location: Floats
    spread: Floats
    stages: Floats
    traits: Floats
    weights: Floats


class LogPosterior:
    def __init__(self, likelihood: Likelihood, prior: Prior) -> None:
        self.likelihood, self.prior = likelihood, prior
        polls = likelihood.polls
        self._poll = polls.poll_of_item
        self._poll_sizes = np.bincount(self._poll)
        self._basis: Floats = block_diag(*(helmert(int(size)) for size in self._poll_sizes))
        self._full = likelihood.model == FULL
        self._readings = np.array([[1.0], [-1.0]] if self._full else [[1.0]])
        self._shape = (len(MODELS[likelihood.model]), len(polls.respondents))
        ends = np.cumsum([len(self._basis), self._shape[0], self._shape[0], np.prod(self._shape)])
        self._parts = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
        self._log_seconds = np.log(polls.typical_seconds)
        self.size = int(ends[-1])

    def start(self, rng: np.random.Generator) -> Floats:
        """A dispersed starting position."""
        position = rng.uniform(-1, 1, self.size)
        position[self._parts[1]][1:] -= 1
        return position

    def with_gradient(self, position: Floats) -> tuple[float, Floats]:
        return self._evaluate(position)[:2]

    def point(self, position: Floats, rng: np.random.Generator) -> Point:
        at = self._evaluate(position)
        as_is = rng.random(self._shape[1]) < at.weights[0]
        stages = np.where(as_is, at.stages[:, 0], at.stages[:, -1])
        return Point(at.utilities, at.location, at.spread, np.concatenate([stages, at.traits]))

    def _evaluate(self, position: Floats) -> _Evaluation:
        contrasts, levels, raw_shapes, own = (position[part] for part in self._parts)
        own = own.reshape(self._shape)
        log_utilities = contrasts @ self._basis
        utilities = np.exp(log_utilities)
        utilities /= np.bincount(self._poll, utilities)[self._poll]

        trait_means = np.exp(levels[EPSILON:])
        mean_urgency, mean_urgency_slopes = self._urgency(trait_means)
        mean_share = expit(levels[A])
        seconds = np.exp(levels[TAU] + self._log_seconds)
        means = [seconds * mean_share, seconds * (1 - mean_share) * mean_urgency, *trait_means]
        shape, stretch, log_stretch_slope = self._shapes(raw_shapes)
        kept = ndtr(shape)
        mills = np.exp(-0.5 * shape**2) / (_ROOT_2PI * kept)
        spread = np.array(means) / (shape + mills)
        location = shape * spread

        scores = own[EPSILON:]
        traits, per_score, per_shape = _quantiles(scores, shape[EPSILON:], spread[EPSILON:])
        urgency, urgency_slopes = self._urgency(traits)
        share = expit(self._readings * own[A])
        stages = np.exp(own[TAU] + self._log_seconds) * np.array([share, (1 - share) * urgency])
        ratio = stages / spread[:EPSILON, None, None]
        deviation = ratio - shape[:EPSILON, None, None]
        log_weights = -0.5 * (deviation**2).sum(axis=0)
        fit = self.likelihood.mixture(log_utilities, stages, traits, log_weights)

        prior, respondents = self.prior(location, spread), self._shape[1]
        # The first three logs are Jacobians: of the utilities, the stages and the populations.
        value = (
            fit.value
            + np.log(utilities).sum()
            + np.log(stages[:, 0]).sum()
            + (np.log(spread**2 * stretch) + prior.value).sum()
            - respondents * np.log((spread * kept)[:EPSILON]).sum()
            - 0.5 * np.vdot(scores, scores)
        )

        pull = fit.weights * deviation
        by_log_stage = fit.by_log_stage - pull * ratio + fit.weights
        by_own = np.empty_like(own)
        by_own[TAU] = by_log_stage.sum(axis=(0, 1))
        by_log_odds = by_log_stage[TAU] * (1 - share) - by_log_stage[A] * share
        by_own[A] = (self._readings * by_log_odds).sum(axis=0)
        by_trait = fit.by_trait + by_log_stage[A].sum(axis=0) * urgency_slopes
        by_own[EPSILON:] = by_trait * per_score - scores

        by_log_spread = np.concatenate(
            [(pull * ratio).sum(axis=(1, 2)) - respondents, np.vecdot(by_trait, traits)]
        )
        by_log_spread += prior.by_location * location + prior.by_spread * spread + 2
        by_shape = np.concatenate(
            [pull.sum(axis=(1, 2)) - respondents * mills[:EPSILON], np.vecdot(by_trait, per_shape)]
        )
        by_shape += prior.by_location * spread - by_log_spread * (1 / (shape + mills) - mills)
        by_latency, by_scale = by_log_spread[:EPSILON]
        gradient = (
            self._basis @ (fit.by_utility + 1 - self._poll_sizes[self._poll] * utilities),
            [by_latency + by_scale, by_latency * (1 - mean_share) - by_scale * mean_share],
            by_log_spread[EPSILON:] + by_scale * mean_urgency_slopes * trait_means,
            by_shape * stretch + log_stretch_slope,
            by_own.ravel(),
        )
        parameters = (utilities, location, spread, stages, traits, fit.weights)
        return _Evaluation(float(value), np.concatenate(gradient), *parameters)

    def _urgency(self, traits: Floats) -> tuple[Floats | float, Floats | float]:
        """The denominator of (4.2) for a typical query, and the slopes of its log.

        It only shapes the coordinates: any positive function gives the same posterior.
        """
        if not self._full:
            return 1.0, 0.0
        epsilon, rho, gamma = traits
        ease = 1 / (1 + 3 * gamma)
        inverse = 1 / (ease + epsilon + rho)
        return 1 / inverse, np.array([inverse, inverse, -3 * ease**2 * inverse])

    def _shapes(self, raw: Floats) -> tuple[Floats, Floats, Floats]:
        """Location / spread, its slope, and the slope of that slope's log."""
        if self.prior.positive_locations:
            shape = np.exp(raw)
            return shape, shape, np.ones_like(raw)
        return np.sinh(raw), np.cosh(raw), np.tanh(raw)


def _quantiles(scores: Floats, shape: Floats, spread: Floats) -> tuple[Floats, Floats, Floats]:
    """The truncated normals' values at these normal scores, with slopes in score and shape."""
    shape, spread = shape[:, None], spread[:, None]
    kept, above = ndtr(shape), ndtr(-scores)
    below_location = ndtri(kept * above)
    half_square = 0.5 * below_location**2
    return (
        spread * np.maximum(shape - below_location, 1e-12),
        spread * kept * np.exp(half_square - 0.5 * scores**2),
        spread * (1 - above * np.exp(half_square - 0.5 * shape**2)),
    )
