"""The full fit, by expectation propagation.

Each sweep replaces every answer's likelihood by the Gaussian term that has the same effect on
the belief that the other answers give, and takes a step in everything else that is unknown. All
of it is thus learned from how well answers predict each other. A fit starts from nothing, so it
depends on the answers alone.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from prefbandit.adaptive.inference.audit import choices_disagree
from prefbandit.adaptive.inference.engagement import Judge
from prefbandit.adaptive.inference.gaussian import (
    Posterior,
    Sites,
    Solution,
    Solver,
    cavity,
    matching_terms,
)
from prefbandit.adaptive.inference.hyperparameters import PriorVariances
from prefbandit.adaptive.model import time as pace
from prefbandit.adaptive.model.data import Data
from prefbandit.adaptive.model.likelihood import Evidence, Stride, TimeParameters, Times, discounted
from prefbandit.adaptive.model.utility import Basis
from prefbandit.arrays import Floats

FULL_SWEEPS = 40
_DAMPING = 0.7
_TOLERANCE = 0.015
_HALVINGS = 12
_ANSWERS_TO_TRUST = 30
_NEGLIGIBLE = 0.002


@dataclass(frozen=True, eq=False)
class Approximation:
    data: Data
    solver: Solver
    posterior: Posterior
    spreads: PriorVariances
    habits: TimeParameters
    terms: Sites
    gaps: Floats
    usual_time: float
    usual_times: Floats
    """The log of the crowd's usual time, and each respondent's."""
    paces: Floats
    """By respondent, above `habits.pace`."""
    kind_evidence: Floats
    kind_shares: Floats
    weight: Floats
    """By answer: the chance that it was not blind."""
    trusts_times: bool
    log_evidence: float
    probability: float = 1.0


def fit_model(
    basis: Basis, data: Data, use_times: bool, weigh_engagement: bool, sweeps: int = FULL_SWEEPS
) -> list[Approximation]:
    """The likeliest fit, which gives the estimate, and any rival that adds to its doubt."""
    fit = _propagate(basis, data, weigh_engagement, sweeps, use_times)
    timed = not np.isnan(data.seconds).all()
    if timed and choices_disagree(fit.solver, fit.spreads, fit.gaps, data.choice, fit.weight):
        fit = _propagate(basis, data, weigh_engagement, sweeps, trust_times=False)
    return _with_rival(fit)


def _propagate(
    basis: Basis, data: Data, weigh_engagement: bool, sweeps: int, trust_times: bool
) -> Approximation:
    solver, spreads = Solver(basis, data), PriorVariances.before_answers(basis)
    usual_time, usual_times = pace.usual_times_of(data)
    floor = pace.floor_of(data, usual_times)
    seconds = data.seconds if trust_times else np.full(len(data), np.nan)
    times = Times.of(seconds, usual_times[data.respondent], floor)
    paces = usual_times - usual_time
    habits = TimeParameters(usual_time + np.log1p(-floor) + 0.3, floor)
    judge = Judge(data, solver, spreads, paces)
    terms, weight = solver.no_terms(), np.ones(len(data))
    solution = solver.solve(terms, spreads)
    stride, step, last_moved = Stride(), 1.0, np.zeros(len(data))
    for sweep in range(sweeps if len(data) else 0):
        means, variances = cavity(solution.mean, solution.variance, terms)
        mean, variance = means.sum(axis=0), variances.sum(axis=0)
        own_pace = habits.pace + paces[data.respondent]
        evidence = Evidence(habits, mean, variance, data.choice, times, own_pace)
        if weigh_engagement and data.is_crowd:
            weight = judge.weigh(evidence.agreement, solution.posterior)
        matched = matching_terms(means, variances, *discounted(evidence, weight, variance))
        habits, pace_slope, pace_curvature = evidence.improved(weight, stride)
        if data.is_crowd:
            paces = pace.improved_paces(data, paces, pace_slope, pace_curvature)
        if sweep:
            spreads = spreads.improved(solution.shared, solution.taste)
        terms, solution, moved = _advance(solver, spreads, terms, matched, solution, step)
        step = 0.6 * step if moved @ last_moved < 0 else min(1.2 * step, _DAMPING)
        if sweep > 3 and np.mean(moved**2) < (_TOLERANCE * step) ** 2:
            break
        last_moved = moved
    if len(data):
        judge.weigh(evidence.agreement, solution.posterior)
    return Approximation(
        data,
        solver,
        solution.posterior,
        spreads,
        habits,
        terms,
        solution.mean.sum(axis=0),
        usual_time,
        usual_times,
        paces,
        judge.log_evidence,
        judge.shares,
        weight,
        trust_times,
        solution.log_evidence,
    )


def _advance(
    solver: Solver,
    spreads: PriorVariances,
    terms: Sites,
    target: Sites,
    before: Solution,
    step: float,
) -> tuple[Sites, Solution, Floats]:
    """Moves the terms towards a target; returns too how many standard deviations each gap moved.

    Many answers to one query all push the same way at once, so a step that throws a gap far from
    where its terms were matched is halved.
    """
    gap, sd = before.mean.sum(axis=0), np.sqrt(before.variance.sum(axis=0) + 1e-9)
    reach = 1 + 0.5 * np.abs(gap) + 3 * sd
    for _ in range(_HALVINGS):
        tried = Sites(*(old + step * (new - old) for old, new in zip(terms, target, strict=True)))
        solution = solver.solve(tried, spreads)
        moved = solution.mean.sum(axis=0) - gap
        if (np.abs(moved) <= reach).all():
            break
        step /= 2
    return tried, solution, moved / sd


def _with_rival(fit: Approximation) -> list[Approximation]:
    """Adds the chance that features explain far less than they seem to.

    A few answers on a few items can't tell, and a fit that trusts the features is soon sure.
    """
    spreads = fit.spreads.with_poor_features()
    if spreads is None:
        return [fit]
    rival = fit.solver.solve(fit.terms, spreads)
    log_odds = rival.log_evidence - fit.log_evidence + fit.spreads.odds_of_poor_features()
    # Features fit a handful of answers whatever they are worth, so they earn trust only with more.
    chance = float(expit(log_odds + np.log1p((_ANSWERS_TO_TRUST / (len(fit.data) + 1)) ** 4)))
    if chance < _NEGLIGIBLE:
        return [fit]
    fits = [
        replace(fit, probability=1 - chance),
        replace(fit, probability=chance, posterior=rival.posterior, spreads=spreads),
    ]
    return fits if log_odds < 0 else fits[::-1]
