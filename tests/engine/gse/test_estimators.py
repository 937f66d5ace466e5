import numpy as np
import pytest
from scipy.optimize import minimize

from prefbandit import diffusion
from prefbandit.gse import estimators, theory

THETA = np.array([0.6, -0.3, 0.2])
QUERIES = np.random.default_rng(0).normal(size=(6, 3))
BARRIER = 1.4
SCALES = {
    "ratio": 1 / BARRIER,
    "logistic": 2 * BARRIER,
    "wagenmakers": 2 * BARRIER,
    "chiong": 1,
    "orthogonal": 1 / BARRIER,
}


def answered(queries, asked, rng, theta=THETA):
    choices, seconds = diffusion.simulate((queries @ theta)[asked], BARRIER, rng)
    return estimators.summarise(queries, asked, choices, seconds)


@pytest.mark.parametrize("name", SCALES)
def test_the_models_own_means_give_theta_exactly(name):
    drift = QUERIES @ THETA
    means = diffusion.choice_mean(drift, BARRIER), diffusion.time_mean(drift, BARRIER)
    summary = estimators.Summary(QUERIES, np.full(6, 10_000), *means)
    assert estimators.ESTIMATORS[name](summary) == pytest.approx(THETA * SCALES[name])


def test_least_squares_weighs_each_query_by_its_answers():
    summary = estimators.summarise(
        np.array([[1.0], [9.0], [2.0]]),
        np.array([0, 2, 0, 0]),
        np.array([1, -1, 1, -1]),
        np.array([1.0, 4.0, 2.0, 3.0]),
    )
    assert estimators.ratio(summary) == pytest.approx([(3 * 1 / 6 - 2 / 4) / (3 + 4)], abs=1e-12)
    assert estimators.wagenmakers(summary) == pytest.approx([3 * np.log(2) / (3 + 4)])
    assert estimators.chiong(summary) == pytest.approx([3 * np.sqrt(np.log(2) / 12) / (3 + 4)])


def test_logistic_agrees_with_a_general_optimiser():
    rng = np.random.default_rng(1)
    asked = rng.integers(6, size=200)
    choices, seconds = diffusion.simulate((QUERIES @ THETA)[asked], BARRIER, rng)
    naive = minimize(lambda t: np.logaddexp(0, -choices * (QUERIES[asked] @ t)).sum(), np.zeros(3))
    found = estimators.logistic(estimators.summarise(QUERIES, asked, choices, seconds))
    assert found == pytest.approx(naive.x, abs=1e-4)


def test_the_orthogonal_loss_agrees_with_a_general_optimiser_on_single_answers():
    rng = np.random.default_rng(6)
    asked = rng.integers(6, size=200)
    choices, seconds = diffusion.simulate((QUERIES @ THETA)[asked], BARRIER, rng)
    ratios, means = rng.normal(size=6), rng.uniform(0.5, 2, size=6)
    r, t, x = ratios[asked], means[asked], QUERIES[asked]
    naive = minimize(lambda w: np.mean((choices - (seconds - t) * r - t * (x @ w)) ** 2), [0, 0, 0])
    summary = estimators.summarise(QUERIES, asked, choices, seconds)
    found = estimators.minimise_orthogonal_loss(summary, ratios, means)
    assert found == pytest.approx(naive.x, abs=1e-4)


def test_errors_in_the_first_stage_reach_the_orthogonal_estimate_only_as_a_product():
    drift = QUERIES @ THETA
    seconds = diffusion.time_mean(drift, BARRIER)
    summary = estimators.Summary(
        QUERIES, np.arange(1, 7), diffusion.choice_mean(drift, BARRIER), seconds
    )
    off_ratios, off_seconds = np.random.default_rng(7).normal(size=(2, 6))

    def bias(in_ratios, in_seconds):
        first = drift / BARRIER + in_ratios * off_ratios, seconds + in_seconds * off_seconds
        return np.linalg.norm(
            estimators.minimise_orthogonal_loss(summary, *first) - THETA / BARRIER
        )

    assert (bias(0.3, 0), bias(0, 0.3)) == pytest.approx((0, 0), abs=1e-12)
    assert bias(1e-2, 1e-2) / bias(1e-3, 1e-3) == pytest.approx(100, rel=0.05)


@pytest.mark.parametrize("barrier", [0.6, 2.0])
def test_the_orthogonal_estimate_converges_though_no_query_is_asked_twice(barrier):
    rng = np.random.default_rng(8)
    queries = rng.normal(size=(40_000, 3))
    choices, seconds = diffusion.simulate(queries @ THETA, barrier, rng)
    summary = estimators.summarise(queries, np.arange(len(queries)), choices, seconds)
    assert barrier * estimators.orthogonal(summary) == pytest.approx(THETA, abs=0.03)
    # The mean of c/t is not E[c]/E[t], so the ratio estimator stays biased.
    assert barrier * estimators.ratio(summary)[0] > THETA[0] + 0.1


def test_separable_choices_give_a_finite_theta_that_separates_them():
    rng = np.random.default_rng(2)
    for size in (1, 2, 5, 50, 500):
        queries = rng.normal(size=(size, 3))
        choices = np.sign(queries @ THETA)
        summary = estimators.Summary(queries, np.full(size, 20), choices, np.ones(size))
        theta = estimators.logistic(summary)
        assert np.isfinite(theta).all()
        assert (choices * (queries @ theta) > 5).all()


@pytest.mark.parametrize("name", SCALES)
def test_unmeasured_directions_stay_at_zero(name):
    queries = np.array([[1.0, -1.0, 0.0], [2.0, -2.0, 0.0]])
    summary = answered(queries, np.arange(400) % 2, np.random.default_rng(3))
    theta = estimators.ESTIMATORS[name](summary)
    assert theta[0] > 0
    assert (theta[0] + theta[1], theta[2]) == pytest.approx((0, 0), abs=1e-12)


@pytest.mark.parametrize(
    ("name", "variance"), [("ratio", theory.ratio_variance), ("logistic", theory.logistic_variance)]
)
def test_asymptotic_variances_match_simulation(name, variance):
    rng, answers, items = np.random.default_rng(4), 300, np.eye(3)
    asked = np.repeat(np.arange(6), answers)
    estimates = [estimators.ESTIMATORS[name](answered(QUERIES, asked, rng)) for _ in range(500)]
    simulated = answers * np.mean((np.array(estimates) / SCALES[name] - THETA) ** 2, axis=0)
    # 500 runs know a variance to 6%.
    assert simulated == pytest.approx(variance(items, QUERIES, THETA, BARRIER), rel=0.2)


def test_the_ratio_bound_is_above_the_variance_and_tight_when_queries_are_equally_hard():
    model = (np.eye(3), QUERIES, THETA, BARRIER)
    assert (theory.ratio_variance_bound(*model) > theory.ratio_variance(*model)).all()
    level = (np.eye(3), QUERIES, np.zeros(3), BARRIER)
    assert theory.ratio_variance_bound(*level) == pytest.approx(theory.ratio_variance(*level))
    assert theory.logistic_variance(*level) == pytest.approx(theory.ratio_variance(*level))


def test_the_rates_are_the_posters():
    assert theory.ratio_rate(0, 2) == pytest.approx(2 / (2 + 2 * np.sqrt(2)))
    assert theory.logistic_rate(0, 2) == pytest.approx(2 / 2.4)
    assert theory.error_bound(0.5, 100, 0.2) == pytest.approx(6 / np.e)


@pytest.mark.parametrize(
    ("name", "rate"), [("ratio", theory.ratio_rate), ("logistic", theory.logistic_rate)]
)
def test_error_bounds_hold_in_simulation(name, rate):
    rng, answers, drift = np.random.default_rng(5), 1_000, np.array([0.5])
    asked = np.zeros(answers, dtype=int)
    summaries = (answered(np.ones((1, 1)), asked, rng, drift) for _ in range(300))
    misses = np.abs([estimators.ESTIMATORS[name](s) / SCALES[name] - drift for s in summaries])
    errors = np.linspace(0.01, 0.3, 30)
    bounds = theory.error_bound(rate(drift, BARRIER), answers, errors)
    assert bounds[-1] < 0.05
    assert ((misses > errors).mean(axis=0) <= bounds).all()
