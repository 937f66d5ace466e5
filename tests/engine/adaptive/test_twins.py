"""The fit's mathematics against naive twins."""

import numpy as np
import pytest
from scipy import stats

from prefbandit import diffusion
from prefbandit.adaptive.inference.gaussian import Sites, Solver
from prefbandit.adaptive.inference.hyperparameters import RESIDUAL, PriorVariances
from prefbandit.adaptive.model.data import Data
from prefbandit.adaptive.model.likelihood import Evidence, TimeParameters, Times
from prefbandit.adaptive.model.utility import Basis
from prefbandit.method import NOTHING, Brief, Observation


@pytest.mark.parametrize("form", ["pair", "yes_no"])
@pytest.mark.parametrize("people", [1, 3])
def test_the_block_solver_is_one_large_gaussian(rng, form, people):
    items, count = 40, 150
    basis = Basis.of(Brief(items, rng.normal(size=(items, 3)), form, 1))
    sides = np.array([rng.choice(items, 2, replace=False) for _ in range(count)])
    if form == "yes_no":
        sides[:, 1] = NOTHING
    who = rng.integers(people, size=count)
    data = Data.of(
        [Observation(*pair, 1, None, str(n)) for pair, n in zip(sides, who, strict=True)]
    )
    precision, shift = rng.uniform(0.05, 0.3, count), rng.normal(0, 0.5, count)
    rows = (np.eye(items + 1)[sides[:, 0]] - np.eye(items + 1)[sides[:, 1]])[:, :items]

    def naive(spreads):
        def kernel(variances):
            columns = basis.columns[:items]
            own = variances[RESIDUAL] * np.eye(items)
            return rows @ (columns * (spreads.kinds @ variances) @ columns.T + own) @ rows.T

        prior = kernel(spreads.shared) + (people > 1) * (who[:, None] == who) * kernel(
            spreads.taste
        )
        covariance = prior - prior @ np.linalg.solve(prior + np.diag(1 / precision), prior)
        evidence = stats.multivariate_normal(cov=prior + np.diag(1 / precision))
        return covariance @ shift, covariance.diagonal(), evidence.logpdf(shift / precision)

    first = PriorVariances.before_answers(basis)
    offsets = []
    for spreads in (first, first.with_poor_features()):
        solution = Solver(basis, data).solve(Sites(precision[None], shift[None]), spreads)
        mean, variance, log_evidence = naive(spreads)
        assert solution.mean[0] == pytest.approx(mean)
        assert solution.variance[0] == pytest.approx(variance)
        offsets.append(solution.log_evidence - log_evidence)
    assert offsets[0] == pytest.approx(offsets[1])


@pytest.mark.parametrize("choice", [1.0, -1.0, 0.0])
@pytest.mark.parametrize("seconds", [0.55, 1.3, 4.1])
def test_an_answers_moments_match_dense_quadrature(choice, seconds):
    habits, mean, sd = (
        TimeParameters(0.2, 0.4, guess_rate=0, hurry_rate=0, interruption_rate=0),
        0.8,
        1.2,
    )
    gaps = np.linspace(-12, 12, 4001)
    time = habits.log_time(gaps)
    left = stats.logistic.cdf(gaps)
    density = stats.norm.pdf(gaps, mean, sd) * left ** (0.5 + choice / 2)
    density *= (1 - left) ** (0.5 - choice / 2)
    density *= stats.norm.pdf(np.log(seconds - 0.4), 0.2 + time.mean, np.sqrt(time.variance))
    centre = np.average(gaps, weights=density)
    times = Times.of(np.array([seconds]), 0.0, habits.floor)
    evidence = Evidence(habits, np.array([mean]), np.array([sd**2]), np.array([choice]), times, 0.2)
    assert mean + sd**2 * evidence.slope[0] == pytest.approx(centre, abs=0.02)
    spread = np.average((gaps - centre) ** 2, weights=density)
    assert sd**2 - sd**4 * evidence.curvature[0] == pytest.approx(spread, rel=0.05)


def test_pure_deciding_has_the_diffusions_log_times(rng):
    gaps = np.array([0.0, 1, 2, 4, 8, 16])
    logs = np.log(diffusion.simulate(np.tile(gaps / 2, (20_000, 1)), 1.0, rng)[1])
    time = TimeParameters(shape=np.array([20.0, -20.0, np.log(0.6)])).log_time(gaps)
    assert time.mean == pytest.approx(logs.mean(axis=0) - logs[:, 0].mean(), abs=0.08)
    assert time.variance == pytest.approx(logs.var(axis=0), rel=0.2)
