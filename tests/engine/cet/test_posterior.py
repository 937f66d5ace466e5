"""The density that NUTS explores, against finite differences and a naive twin."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp

from prefbandit import cet
from prefbandit.cet.convergence import diagnose
from prefbandit.cet.likelihood import Likelihood
from prefbandit.cet.nuts import extra
from prefbandit.cet.polls import Polls
from prefbandit.cet.posterior import LogPosterior
from prefbandit.cet.priors import PaperPrior, WeakPrior, units
from prefbandit.cet.table import choice_table

CASES = [("yes", "weak"), ("no", "paper")]


class Reading:
    """A generator that makes `LogPosterior.point` take one reading for everyone."""

    def __init__(self, uniform):
        self.random = lambda size: np.full(size, uniform)


def posterior_of(model, bias, prior):
    pairs = cet.simulate(respondents=2, polls=2, items=3).answers
    yes_no = cet.simulate(respondents=2, polls=1, items=3, bias=bias).answers
    answers = pd.concat([pairs, yes_no], ignore_index=True)
    answers.loc[::5, "seconds"] = np.nan
    polls = Polls.of(choice_table(answers))
    weak = WeakPrior(units(2.0, len(cet.MODELS[model])))
    return LogPosterior(Likelihood(polls, model, bias), weak if prior == "weak" else PaperPrior())


def slopes(function, position):
    steps = 1e-5 * np.eye(len(position))
    return np.array([function(position + h) - function(position - h) for h in steps]) / 2e-5


@pytest.mark.parametrize("model", cet.MODELS)
@pytest.mark.parametrize(("bias", "prior"), CASES)
def test_gradient_matches_finite_differences(model, bias, prior):
    posterior = posterior_of(model, bias, prior)
    position = posterior.start(np.random.default_rng(0))
    numeric = slopes(lambda x: posterior.with_gradient(x)[0], position)
    assert posterior.with_gradient(position)[1] == pytest.approx(numeric, abs=1e-5)


def naive_by_respondent(polls, point, bias):
    """Each respondent's prior and likelihood, from the closed forms."""
    location, spread = point.location[:, None], point.spread[:, None]
    totals = stats.truncnorm(-location / spread, np.inf, location, spread).logpdf(point.people)
    totals = totals.sum(axis=0)
    answers = zip(polls.respondent, polls.winner, polls.loser, polls.seconds, strict=True)
    for who, winner, loser, seconds in answers:
        tau, scale, *traits = point.people[:, who]
        share = point.utilities[winner] / point.utilities[[winner, loser]].sum()
        epsilon = traits[0] if traits else 0
        if polls.is_nothing[winner]:
            chance = 1 - cet.choice_probability(1 - share, epsilon, bias)
        else:
            chance = cet.choice_probability(
                share, epsilon, bias if polls.is_nothing[loser] else None
            )
        full = len(traits) == 3
        rounded = (1 + np.hypot(2 * share - 1, 0.01)) / 2
        decision = cet.mean_decision_seconds(rounded, scale, *traits) if full else tau + scale
        totals[who] += np.log(chance) + np.nan_to_num(cet.time_log_density(seconds, tau, decision))
    return totals


@pytest.mark.parametrize("model", cet.MODELS)
@pytest.mark.parametrize(("bias", "prior"), CASES)
def test_density_is_the_models_times_the_jacobian(model, bias, prior):
    posterior, as_is, swapped = posterior_of(model, bias, prior), Reading(-1), Reading(2)
    polls = posterior.likelihood.polls
    free = np.diff(polls.poll_of_item, append=-1) == 0

    def flat(position):
        point = posterior.point(position, as_is)
        return np.concatenate([point.utilities[free], *map(np.ravel, point[1:])])

    def naive(position):
        points = [posterior.point(position, reading) for reading in (as_is, swapped)]
        _, location, spread, _ = points[0]
        if prior == "weak":
            unit = units(2.0, len(spread))
            top = stats.halfnorm.logpdf(location / unit) + stats.rayleigh.logpdf(2 * spread / unit)
        else:
            top = stats.norm.logpdf(location / 100) + stats.invgamma.logpdf(spread**2, 1)
            top += np.log(spread)
        people = logsumexp([naive_by_respondent(polls, point, bias) for point in points], axis=0)
        return top.sum() + people.sum() + np.linalg.slogdet(slopes(flat, position))[1]

    positions = [posterior.start(np.random.default_rng(seed)) for seed in range(3)]
    assert np.ptp([posterior.with_gradient(x)[0] - naive(x) for x in positions]) < 1e-5


def test_diagnostics_agree_with_arviz():
    pytest.importorskip("nutpie")
    _, arviz = extra()
    draws = np.random.default_rng(0).standard_normal((4, 1001, 3))
    for n in range(1, 1001):
        draws[:, n, 1] += 0.8 * draws[:, n - 1, 1]
    draws[0, :, 2] *= 3
    for ours, chains in zip(diagnose(draws).itertuples(), draws.transpose(2, 0, 1), strict=True):
        assert ours.r_hat == pytest.approx(arviz.rhat(chains), abs=1e-3)
        assert ours.ess_bulk == pytest.approx(arviz.ess(chains, method="bulk"), rel=0.05)
        assert ours.ess_tail == pytest.approx(arviz.ess(chains, method="tail"), rel=0.1)


def test_a_chain_that_never_moved_has_not_converged():
    assert list(diagnose(np.ones((2, 50, 1))).iloc[0]) == [np.inf, 0, 0]
