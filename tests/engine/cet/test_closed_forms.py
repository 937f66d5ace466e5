"""The three models' formulas, against quadrature, simulation and the paper's series."""

import numpy as np
import pytest
from scipy import integrate, stats

import prefbandit as pb
from prefbandit import cet, diffusion

RACES = [
    cet.PoissonCounter(3, 1, 3, 3),
    cet.PoissonCounter(0.7, 2.5, 1, 6),
    cet.DriftDiffusion(1, 2, 4),
    cet.DriftDiffusion(-0.8, 1.9, 2.5, 0.6),
    cet.DriftDiffusion(0, 0.4, 1.5, 2),
]


def integral(function, end=np.inf):
    return integrate.quad(function, 0, end, limit=200)[0]


@pytest.mark.parametrize("race", RACES, ids=repr)
def test_theorems_agree_with_the_densities(race):
    mass = [integral(lambda t, c=c: race.density(c, t)) for c in (1, -1)]
    time = [integral(lambda t, c=c: t * race.density(c, t)) for c in (1, -1)]
    assert sum(mass) == pytest.approx(1)
    assert race.moments() == pytest.approx((mass[0], *np.divide(time, mass), sum(time)), rel=1e-5)


@pytest.mark.parametrize("race", RACES, ids=repr)
def test_simulators_follow_the_densities(race):
    choices, seconds = race.simulate(20_000, np.random.default_rng(0))
    assert stats.binomtest((choices == 1).sum(), 20_000, race.moments().probability_a).pvalue > 1e-3
    grid = np.geomspace(1e-4, 200, 4000)
    for choice in (1, -1):
        cdf = integrate.cumulative_trapezoid(race.density(choice, grid), grid, initial=0)
        uniform = np.interp(seconds[choices == choice], grid, cdf / cdf[-1])
        assert stats.kstest(uniform, "uniform").pvalue > 1e-3


def test_diffusion_matches_the_papers_series_once_corrected():
    d, z, k, variance = -0.8, 1.9, 2.5, 0.6
    race, n = cet.DriftDiffusion(d, z, k, variance), np.arange(1, 20_000)
    sines, tilt = n * np.sin(np.pi * z * n / k), np.exp(-d * z / variance)
    for t in (0.5, 2.5, 2.7, 12):
        decay = np.exp(-0.5 * (variance * (np.pi * n / k) ** 2 + d**2 / variance) * t)
        assert race.density(-1, t) == pytest.approx(np.pi * variance / k**2 * tilt * sines @ decay)
    p, _, mean_b, mean = race.moments()
    series = (sines / (n**2 + (d * k / (np.pi * variance)) ** 2) ** 2).sum()
    printed = 2 * k**2 * tilt / ((1 - p) * np.pi**3 * variance) * series
    assert mean_b == pytest.approx(2 * printed)
    assert mean == pytest.approx((p * k - z) / d)


def test_a_start_in_the_middle_is_symmetric_and_a_counter_is_not():
    middle, counter = cet.DriftDiffusion(0.7, 1.2, 2.4), cet.PoissonCounter(3, 1, 3, 3).moments()
    assert middle.density(1, 0.9) == pytest.approx(diffusion.density(1, 0.9, 0.7, 1.2))
    assert middle.moments().mean_seconds_a == pytest.approx(middle.moments().mean_seconds_b)
    assert counter.mean_seconds_a < 0.95 * counter.mean_seconds_b


@pytest.mark.parametrize("drift", [-900, 900])
def test_extreme_drifts_and_times_stay_finite(drift):
    race = cet.DriftDiffusion(drift, 1, 2)
    assert race.moments().probability_a == (drift > 0)
    assert race.moments().mean_seconds == pytest.approx(1 / 900)
    assert np.isfinite(race.density([[1], [-1]], [-1, 0, 1e-200, 1e-3, 1e6])).all()


@pytest.mark.parametrize(
    "make", [lambda: cet.DriftDiffusion(1, 3, 2), lambda: cet.PoissonCounter(0, 1, 1, 1)]
)
def test_impossible_parameters_are_refused(make):
    with pytest.raises(pb.InvalidInput, match=r"start|rate_a"):
        make()


def test_time_density_is_the_convolution_however_close_the_means():
    convolved = integral(lambda s: np.exp(-s / 1.5 - (2 - s) / 0.5) / (1.5 * 0.5), end=2)
    assert np.exp(cet.time_log_density(2, [1.5, 0.5], [0.5, 1.5])) == pytest.approx(convolved)
    erlang = stats.gamma.logpdf(2, 2, scale=0.7)
    assert cet.time_log_density(2, 0.7, [0.7, 0.7 + 1e-13]) == pytest.approx(erlang, abs=1e-12)
    assert cet.time_log_density(5000, 1e-3, 2) == pytest.approx(-2500 - np.log(2 - 1e-3))


def test_choice_and_decision_time_are_the_papers():
    assert cet.choice_probability(0.8, 0.3) == pytest.approx(1.1 / 1.6)
    assert cet.choice_probability(0.8, 0.3, "yes") == pytest.approx(1.1 / 1.3)
    assert cet.choice_probability(0.8, 0.3, "no") == pytest.approx(0.8 / 1.3)
    either_side = cet.mean_decision_seconds([0.2, 0.8], 2, 0.1, 0.4, 0.7)
    assert either_side == pytest.approx(2 / (0.6**1.4 + 0.5))


@pytest.mark.parametrize("bias", [None, "yes", "no"])
def test_simulated_answers_have_the_models_means(bias):
    truth = cet.simulate(respondents=1, polls=1, items=2, repeats=6000, bias=bias, seed=2)
    person, (first, second) = truth.respondents.iloc[0], truth.utilities
    share = first / (1 - second if bias else 1)
    found = cet.pair_table(truth.answers).iloc[0]
    decision = cet.mean_decision_seconds(share, *person[["A", "epsilon", "rho", "gamma"]])
    assert found["first_share"] == pytest.approx(
        cet.choice_probability(share, person["epsilon"], bias), abs=0.02
    )
    assert found["mean_seconds"] == pytest.approx(person["tau"] + decision, rel=0.04)


def test_ignoring_engagement_has_the_bias_of_theorem_4_1():
    truth = cet.simulate(cet.WORKERS, respondents=20_000, polls=1, items=2, seed=4)
    share = truth.utilities.iloc[0]
    bias = cet.bradley_terry_bias(share, truth.respondents["epsilon"])
    assert abs(bias) > 0.04
    found = cet.pair_table(truth.answers)["first_share"].iloc[0]
    assert found - share == pytest.approx(bias, abs=0.012)
