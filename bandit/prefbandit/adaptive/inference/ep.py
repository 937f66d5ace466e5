"""The full fit, by parallel expectation propagation.

Each sweep replaces every answer's likelihood by the Gaussian site that has the same effect on its
cavity, and takes a step in the hyperparameters. A fit starts from the prior, so it depends on the
answers alone.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from prefbandit.adaptive.inference.engagement import Judge
from prefbandit.adaptive.inference.gaussian import Solution, Solver
from prefbandit.adaptive.inference.hyperparameters import OWN, READING, Hyperparameters
from prefbandit.adaptive.inference.latent import Posterior
from prefbandit.adaptive.inference.sites import (
    Belief,
    Derivatives,
    Sites,
    cavity,
    matching_gap_sites,
    matching_sites,
)
from prefbandit.adaptive.inference.tilted import Tilted
from prefbandit.adaptive.model.data import Data
from prefbandit.adaptive.model.design import Design
from prefbandit.adaptive.model.presentation import has_real_sides, without_sorted_repeats
from prefbandit.adaptive.model.priors import Priors
from prefbandit.adaptive.model.respondents import Kinds
from prefbandit.adaptive.model.time import Clock, Times
from prefbandit.adaptive.model.utility import LEVEL, LINEAR, Basis, crowd_scale
from prefbandit.arrays import Floats
from prefbandit.method import Brief

_HALVINGS = 12
_CHUNK = 2_048
_ENOUGH_FOR_HYPERPARAMETERS = 30_000
_SIDE_SIGNS = np.array([[1.0], [-1.0]])
DEBUG = False


class Effort(NamedTuple):
    most_sweeps: int
    tolerance: float
    """A fit has converged when nothing wants to move by more than this many posterior sds."""


FULL = Effort(200, 0.01)
ROUGH = Effort(10, 0.1)


@dataclass(frozen=True, eq=False)
class Model:
    """All that a fit needs besides answers."""

    brief: Brief
    priors: Priors
    weigh_engagement: bool

    @property
    def basis(self) -> Basis:
        return Basis.of(self.brief)


@dataclass(frozen=True, eq=False)
class Approximation:
    data: Data
    posterior: Posterior
    hyper: Hyperparameters
    shares: Floats
    """(3,) of the utilities' variance: linear, smooth and residual."""
    clock: Clock
    real_sides: bool
    gaps: Floats
    """(answers,) posterior means."""
    gap_sites: Sites
    """(answers,) what each answer says of its gap alone."""
    crowd_gaps: Floats
    """(2, answers): the mean and variance of the crowd's gap, without that answer."""
    paces: Floats
    """(2, respondents): the mean and variance of each one's own pace."""
    slowness: Floats
    kinds: Kinds
    kind_likelihood: Floats
    """(respondents, kinds) logs."""
    sweeps: int
    converged: bool

    @property
    def taste_variance(self) -> float:
        """Of a member's departure from the crowd's utility for an item; 0 for one person."""
        basis = self.posterior.layout.basis
        present = [basis.has(LINEAR), basis.has(LEVEL), True, False]
        return float(self.hyper.variances[OWN] @ present) * self.data.is_crowd

    @cached_property
    def crowd_scale(self) -> float:
        """The factor from the model's logits to the reported ones."""
        sides = 1 if self.posterior.layout.basis.has(LEVEL) else 2
        return crowd_scale(sides * self.taste_variance) if self.data.is_crowd else 1.0


def approximate(model: Model, data: Data, effort: Effort = FULL) -> Approximation:
    """Fit the model to answers that are sorted by respondent."""
    real_sides = model.brief.form == "yes_no" or has_real_sides(data)
    data = without_sorted_repeats(data)
    hyper = Hyperparameters.before_answers(model.priors, model.brief.form)
    # A sample of a large crowd settles the hyperparameters, which take the most sweeps.
    stride = min(len(data) // _ENOUGH_FOR_HYPERPARAMETERS, len(data.names) // 500)
    if stride < 2:
        return _Propagation(model, data, real_sides, hyper).run(effort, learns=True)
    sample = _Propagation(model, data.every_nth_respondent(stride), real_sides, hyper)
    first = sample.run(effort, learns=True)
    fit = _Propagation(model, data, real_sides, first.hyper).run(effort, learns=False)
    return replace(fit, converged=first.converged and fit.converged)


class _State(NamedTuple):
    """The site parameters. The last two are (2, answers), on each side's outer residual."""

    precision: Floats
    shift: Floats
    outer_precision: Floats
    outer_shift: Floats


class _Sweep(NamedTuple):
    """What the answers say against one solution."""

    target: _State
    gap_sites: Sites
    crowd_gaps: Floats
    scores: Floats
    weight: Floats


class _Propagation:
    def __init__(self, model: Model, data: Data, real_sides: bool, hyper: Hyperparameters) -> None:
        self._model, self._data, self._real_sides, self._hyper = model, data, real_sides, hyper
        self._solver = Solver(model.basis, Design.of(model.brief, real_sides), data, model.priors)
        self._clock, self._slowness = Clock.of(data)
        self._times = self._clock.times(data.seconds, self._slowness[data.respondent])
        self._sides = np.stack([data.left, data.right]) % (model.brief.size + 1)
        kinds, own_sd = Kinds(model.priors, real_sides, self._slowness), model.priors.own_taste_sd
        self._judge = Judge(data, self._solver.batches, kinds, self._slowness, own_sd)

    def run(self, effort: Effort, learns: bool) -> Approximation:
        count = len(self._data)
        state = _State(np.zeros((2, 2, count)), *np.zeros((3, 2, count)))
        solution = self._solve(state)
        sweep = _Sweep(state, Sites(*np.zeros((2, 0))), *np.zeros((3, 2, 0)))
        damping, last_moved, stride = 1.0, np.zeros(count), _Stride()
        sweeps, converged = 0, not count
        while sweeps < effort.most_sweeps and not converged:
            sweeps += 1
            sweep = self._sweep(state, solution)
            wanted = 0.0
            if learns and sweeps > 1:
                step, sd = self._hyper.scoring_step(
                    solution.sd_derivatives, sweep.scores, sweep.weight
                )
                wanted = np.abs(step / sd).max()
                values = self._hyper.values + stride.along(step)
                self._hyper = replace(self._hyper, values=values)
            before = solution
            state, solution, damping = self._advance(state, sweep.target, before, damping)
            moved, distance = self._movement(before, solution)
            if DEBUG:
                print(
                    sweeps,
                    f"{damping:.2f} {distance:.3f} {wanted:.3f}",
                    self._hyper.values.round(2),
                )
            converged = sweeps > 2 and max(distance / damping, wanted) < effort.tolerance
            damping = 0.6 * damping if moved @ last_moved < 0 else min(1.2 * damping, 1.0)
            last_moved = moved
        if count and not self._weighs():
            self._judge.weigh(sweep.crowd_gaps, self._hyper.variances[OWN])
        return Approximation(
            self._data,
            solution.posterior,
            self._hyper,
            solution.shares,
            self._clock,
            self._real_sides,
            self._gaps(solution)[0],
            sweep.gap_sites,
            sweep.crowd_gaps,
            solution.paces,
            self._slowness,
            self._judge.kinds,
            self._judge.log_likelihood,
            sweeps,
            bool(converged),
        )

    def _weighs(self) -> bool:
        return self._model.weigh_engagement and self._data.is_crowd

    def _solve(self, state: _State) -> Solution:
        sides, size = self._sides.ravel(), self._model.brief.size + 1
        outer = Sites(
            *(
                np.bincount(sides, values.ravel(), size).astype(float)
                for values in (state.outer_precision, _SIDE_SIGNS * state.outer_shift)
            )
        )
        return self._solver.solve(Sites(state.precision, state.shift), outer, self._hyper)

    def _outer(self, solution: Solution) -> tuple[Floats, Floats]:
        """The (2, answers) means and variances of what outer residuals add to the gaps."""
        posterior = solution.posterior
        return _SIDE_SIGNS * posterior.outer_mean[self._sides], posterior.outer_variance[
            self._sides
        ]

    def _gaps(self, solution: Solution) -> tuple[Floats, Floats]:
        (mean, variance), joint = self._outer(solution), solution.marginals
        return joint.mean[0] + mean.sum(axis=0), joint.covariance[0, 0] + variance.sum(axis=0)

    def _sweep(self, state: _State, solution: Solution) -> _Sweep:
        joint = cavity(solution.marginals, Sites(state.precision, state.shift))
        mean, variance = self._outer(solution)
        widening = 1 / np.maximum(1 - state.outer_precision * variance, 1e-3)
        outer = (mean - variance * state.outer_shift) * widening, variance * widening
        whole = Belief(joint.mean.copy(), joint.covariance.copy())
        whole.mean[0] += outer[0].sum(axis=0)
        whole.covariance[0, 0] += outer[1].sum(axis=0)
        unread = self._solver.layout.outer_reading[self._sides].sum(axis=0)
        whole.covariance[1, 1] += unread * self._hyper.variances[READING]
        answers, scores = self._tilt(whole)

        # The crowd's gap takes its share of the answer's own influence, which is taken back.
        shared_mean, shared_variance = solution.shared_gaps
        share = np.minimum(shared_variance / (solution.marginals.covariance[0, 0] + 1e-12), 1.0)
        crowd_gaps = np.array(
            [
                shared_mean + share * (joint.mean[0] - solution.marginals.mean[0]),
                share * joint.covariance[0, 0],
            ]
        ) + np.sum(outer, axis=1)
        weight = np.ones(len(self._data))
        if self._weighs():
            weight = self._judge.weigh(crowd_gaps, self._hyper.variances[OWN])
        target = (*matching_sites(joint, answers), *matching_gap_sites(*outer, answers))
        gap_sites = matching_gap_sites(whole.mean[0], whole.covariance[0, 0], answers)
        for parameters in target:
            parameters *= weight
        return _Sweep(_State(*target), gap_sites, crowd_gaps, scores, weight)

    def _tilt(self, cavities: Belief) -> tuple[Derivatives, Floats]:
        """A chunk at a time, so that the quadrature stays in the processor's cache."""
        likelihood, parts = self._hyper.likelihood, []
        for start in range(0, len(self._data), _CHUNK):
            rows = slice(start, start + _CHUNK)
            some = Belief(cavities.mean[:, rows], cavities.covariance[..., rows])
            times = Times(*(column[rows] for column in self._times))
            tilted = Tilted(
                likelihood, some, self._data.choice[rows], self._data.earlier[rows], times
            )
            parts.append((*tilted.derivatives(), tilted.scores()))
        slope, curvature, scores = (np.concatenate(p, axis=-1) for p in zip(*parts, strict=True))
        return Derivatives(slope, curvature), scores

    def _advance(
        self, state: _State, target: _State, before: Solution, damping: float
    ) -> tuple[_State, Solution, float]:
        """Moves the sites towards a target, by the share `damping` or less.

        Many answers to one question all push the same way at once, so a step that throws a gap
        far from where its sites were matched is halved.
        """
        gap, variance = self._gaps(before)
        reach = 1 + 0.5 * np.abs(gap) + 3 * np.sqrt(variance)
        for share in damping * 0.5 ** np.arange(_HALVINGS):
            tried = _State(*(a + share * (b - a) for a, b in zip(state, target, strict=True)))
            solution = self._solve(tried)
            if (np.abs(self._gaps(solution)[0] - gap) <= reach).all():
                break
        return tried, solution, float(share)

    def _movement(self, before: Solution, after: Solution) -> tuple[Floats, float]:
        """How many sds each gap moved, and the most that a gap of the crowd's did."""
        (old, _), (new, variance) = self._gaps(before), self._gaps(after)
        (old_outer, _), (new_outer, outer_variance) = self._outer(before), self._outer(after)
        shared = after.shared_gaps[0] - before.shared_gaps[0] + (new_outer - old_outer).sum(axis=0)
        shared /= np.sqrt(after.shared_gaps[1] + outer_variance.sum(axis=0) + 1e-12)
        return (new - old) / np.sqrt(variance + 1e-12), float(np.sqrt(np.mean(shared**2)))


class _Stride:
    """Lengthens the steps of a hyperparameter that keeps its course, and shortens one's that swings."""

    def __init__(self) -> None:
        self._last: Floats | float = 0.0
        self._factor: Floats | float = 0.6

    def along(self, step: Floats) -> Floats:
        self._factor = np.minimum(self._factor * np.where(step * self._last < 0, 0.5, 1.3), 3.0)
        self._last = step
        return np.clip(self._factor * step, -0.7, 0.7)
