import numpy as np
import pytest
from scipy import integrate, stats

import prefbandit as pb
from prefbandit import diffusion

MODELS = [(0.0, 1.0), (1e-9, 2.0), (0.004, 2.0), (0.4, 1.5), (-1.3, 0.8), (6.0, 2.0)]


def moment(choice, power, drift, barrier):
    mean = float(diffusion.time_mean(drift, barrier))
    return integrate.quad(
        lambda t: t**power * diffusion.density(choice, t, drift, barrier),
        0,
        40 * mean,
        points=[mean / 2, mean, 3 * mean],
    )[0]


@pytest.mark.parametrize(("drift", "barrier"), MODELS)
def test_moments_are_the_integrals_of_the_density(drift, barrier):
    up, down = (np.array([moment(c, k, drift, barrier) for k in range(3)]) for c in (1, -1))
    mass, first, second = up + down
    assert mass == pytest.approx(1)
    assert up[0] == pytest.approx(diffusion.choice_probability(drift, barrier))
    assert up[0] - down[0] == pytest.approx(diffusion.choice_mean(drift, barrier), abs=1e-9)
    assert 4 * up[0] * down[0] == pytest.approx(diffusion.choice_variance(drift, barrier))
    assert first == pytest.approx(diffusion.time_mean(drift, barrier))
    assert second - first**2 == pytest.approx(diffusion.time_variance(drift, barrier))


def test_density_is_zero_until_time_starts_and_its_log_is_finite_in_both_tails():
    assert diffusion.density(1, [-1.0, 0.0], 0.5, 1.0).tolist() == [0, 0]
    assert np.isfinite(diffusion.log_density(-1, [1e-9, 1e9], 0.5, 1.0)).all()


@pytest.mark.parametrize(("drift", "barrier"), MODELS)
def test_simulated_answers_follow_the_density(drift, barrier):
    n = 100_000
    choices, times = diffusion.simulate(np.full(n, drift), barrier, np.random.default_rng(0))
    grid = np.linspace(0, times.max(), 20_001)
    for choice in (1, -1):
        mass = integrate.cumulative_trapezoid(
            diffusion.density(choice, grid, drift, barrier), grid, initial=0
        )
        own = np.sort(times[choices == choice])
        assert np.abs(np.searchsorted(own, grid) / n - mass).max() < 1.95 / np.sqrt(n)


def test_single_draws_match_a_finely_stepped_walk():
    rng = np.random.default_rng(1)
    step = 2e-4
    walks = np.cumsum(0.7 * step + np.sqrt(step) * rng.standard_normal((600, 12_000)), axis=1)
    outside = np.abs(walks) >= 0.5
    assert outside.any(axis=1).all()
    exits = outside.argmax(axis=1)
    stepped = np.sign(walks[np.arange(600), exits]) * (exits + 1) * step
    exact = [np.prod(diffusion.simulate(0.7, 0.5, rng)) for _ in range(2_000)]
    assert stats.ks_2samp(stepped, exact).pvalue > 0.01


def test_simulate_broadcasts_and_keeps_each_draw_with_its_own_model():
    drift, barrier = np.array([[0.0], [-3.0], [500.0]]), np.array([0.5, 2.0])
    many = np.broadcast_to(drift, (4_000, 3, 2))
    choices, times = diffusion.simulate(many, barrier, np.random.default_rng(2))
    assert choices.mean(axis=0) == pytest.approx(diffusion.choice_mean(drift, barrier), abs=0.06)
    assert times.mean(axis=0) == pytest.approx(diffusion.time_mean(drift, barrier), rel=0.05)
    assert diffusion.simulate([], 1.0, np.random.default_rng(2))[1].shape == (0,)


@pytest.mark.parametrize(("drift", "barrier"), MODELS[:-1])
def test_recover_inverts_the_moments(drift, barrier):
    found = diffusion.recover(
        diffusion.choice_probability(drift, barrier),
        diffusion.time_mean(drift, barrier) + 0.3,
        diffusion.time_variance(drift, barrier),
    )
    assert found == pytest.approx((drift, barrier, 0.3))


def test_recover_finds_the_parameters_of_simulated_answers():
    choices, times = diffusion.simulate(np.full(100_000, 0.6), 1.2, np.random.default_rng(3))
    found = diffusion.recover((choices == 1).mean(), times.mean() + 0.4, times.var())
    assert found == pytest.approx((0.6, 1.2, 0.4), abs=0.02)


@pytest.mark.parametrize("summary", [(1.0, 1, 1), (0.0, 1, 1), (0.7, 1, 0), (0.7, np.nan, 1)])
def test_recover_refuses_summaries_that_no_model_gives(summary):
    with pytest.raises(pb.InvalidInput):
        diffusion.recover(*summary)


@pytest.mark.parametrize(("drift", "barrier"), [(np.nan, 1), (np.inf, 1), (1, 0), (1, -1)])
def test_simulate_refuses_a_model_that_never_stops(drift, barrier):
    with pytest.raises(pb.InvalidInput):
        diffusion.simulate(drift, barrier, np.random.default_rng(0))
