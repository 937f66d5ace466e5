import itertools

import numpy as np
import pytest

from prefbandit.gse.designs import FAST_TOLERANCE, DesignProblem, logistic_slopes
from prefbandit.gse.vectors import Differences, Singles

SOLVERS = [DesignProblem.solve_fast, DesignProblem.solve_cvxpy]


def naive_value(queries, survivors, slopes, design):
    x, weights = queries.rows(), design * queries.listed(slopes)
    gram = sum(w * np.outer(row, row) for w, row in zip(weights, x, strict=True))
    inverse = np.linalg.pinv(gram, rcond=1e-14)
    return max((a - b) @ inverse @ (a - b) for a, b in itertools.combinations(survivors, 2))


@pytest.mark.parametrize("solve", SOLVERS)
@pytest.mark.parametrize("survivors", [2, 4, 7])
def test_items_without_features_reach_the_closed_forms(solve, survivors):
    items = np.eye(7)
    for kind, optimum in ((Differences, survivors - 1), (Singles, 2 * survivors)):
        problem = DesignProblem.of(kind(items), items[:survivors])
        assert problem.value(solve(problem)) == pytest.approx(optimum, rel=FAST_TOLERANCE)


@pytest.mark.parametrize("solve", SOLVERS)
def test_eliminated_items_are_asked_about_where_they_tell_more(solve):
    line = np.array([[0.0], [1.0], [1.1], [3.0]])
    queries = Differences(line)
    design = solve(DesignProblem.of(queries, line[1:3]))
    assert design.max() > 0.95
    assert [side[design.argmax()] for side in queries.sides()] == [0, 3]


@pytest.mark.parametrize("solve", SOLVERS)
def test_the_weak_preference_design_avoids_foregone_choices(solve):
    # x²·slope(θx) is largest at θx = 2.4.
    line = np.array([[0.3], [1.2], [5.0]])
    queries = Singles(line)
    slopes = logistic_slopes(queries, np.array([2.0]))
    assert solve(DesignProblem.of(queries, line, slopes))[1] > 0.95


@pytest.mark.parametrize("seed", range(24))
def test_the_fast_solver_is_within_its_tolerance_of_cvxpy(seed):
    rng = np.random.default_rng(seed)
    size, rank = rng.integers(3, 14), rng.integers(1, 6)
    items = rng.normal(size=(size, rank)) @ rng.normal(size=(rank, 5))
    queries = (Singles, Differences)[seed % 2](items)
    slopes = logistic_slopes(queries, rng.normal(size=5) * (seed % 3))
    survivors = items[: rng.integers(2, size + 1)]
    problem = DesignProblem.of(queries, survivors, slopes)
    fast, exact = problem.solve_fast(), problem.solve_cvxpy()
    assert (fast.sum(), exact.sum()) == pytest.approx((1, 1))
    assert min(fast.min(), exact.min()) >= 0
    assert problem.value(fast) == pytest.approx(naive_value(queries, survivors, slopes, fast), 1e-4)
    assert 0.999 <= problem.value(fast) / problem.value(exact) <= 1 + FAST_TOLERANCE
