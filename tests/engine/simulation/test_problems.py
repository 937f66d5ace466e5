from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import prefbandit as pb
from prefbandit import simulation as sim
from support.published import write_data


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_data(tmp_path_factory.mktemp("data"))


def r_squared(problem):
    utilities = np.array(list(problem.utilities.values()))
    design = np.column_stack([np.ones(len(utilities)), problem.features.loc[problem.items]])
    residuals = utilities - design @ np.linalg.lstsq(design, utilities)[0]
    return 1 - residuals.var() / utilities.var()


def test_the_spheres_best_item_is_one_of_its_closest_two():
    problem = sim.sphere(np.random.default_rng(0), scale=3)
    points = problem.features
    assert points.shape == (10, 5)
    assert np.linalg.norm(points, axis=1) == pytest.approx(3)
    nearest = np.linalg.norm(points.drop(problem.best) - points.loc[problem.best], axis=1).min()
    assert nearest == pytest.approx(pdist(points).min())


def test_shuffling_hides_the_best_item_and_keeps_features_with_their_utilities():
    problem = sim.Problem.linear(pd.DataFrame({"x": [1.0, 2, 3]}, index=list("abc")), [2])
    rng = np.random.default_rng(0)
    shuffled = [problem.shuffled(rng) for _ in range(150)]
    assert all((2 * each.features["x"]).to_dict() == each.utilities for each in shuffled)
    assert sorted(Counter(each.best for each in shuffled).values())[-1] < 70


@pytest.mark.parametrize("share", [0, 2 / 3, 1])
def test_features_explain_the_share_asked_for(share):
    rng = np.random.default_rng(0)
    assert r_squared(sim.normal_items(rng, 21).partly_explained(share, rng)) == pytest.approx(
        share, abs=1e-9
    )


def test_a_random_taste_is_linear_in_features_of_any_unit():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(40, 3)) * [1e-4, 1e6, 0], index=map(str, range(40)))
    problem = sim.random_taste(list(features.index), features, rng)
    assert r_squared(problem) == pytest.approx(1)
    assert 0.5 < np.std(list(problem.utilities.values())) < 1.5


def test_any_of_the_tied_leaders_is_right():
    problem = sim.Problem({"a": 1, "b": 1, "c": 0.999})
    assert [problem.is_best(item) for item in "abc"] == [True, True, False]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"utilities": {"a": 1}}, "two items"),
        ({"utilities": {"a": 1, "b": np.nan}}, "finite"),
        ({"barrier": 0}, "barrier"),
        ({"nondecision_seconds": -1}, "nondecision"),
        ({"form": "triple"}, "form"),
        ({"features": pd.DataFrame({"x": [1]}, index=["a"])}, "no row for 'b'"),
    ],
)
def test_a_bad_problem_is_refused(arguments, cause):
    with pytest.raises(pb.InvalidInput, match=cause):
        sim.Problem(**{"utilities": {"a": 1, "b": 0}} | arguments)


def test_foodrisk_has_each_persons_distinct_lotteries(data):
    first, second = sim.foodrisk(data)
    assert (len(first.items), len(second.items)) == (3, 3)
    assert first.features.loc[first.best].tolist() == [0.5, 1, 0.25, 1, 0.5]
    assert first.utilities[first.best] == pytest.approx(0.5 + 2 + 0.75 + 4 + 2.5)
    assert (second.barrier, second.nondecision_seconds) == (1.5, 0.5)


def test_clithero_and_krajbich_come_from_the_fitted_parameters(data):
    snacks, rated = sim.clithero(data)[0], sim.krajbich(data)[1]
    assert (snacks.form, len(snacks.items), max(snacks.utilities.values())) == ("yes_no", 17, 2.25)
    assert list(rated.utilities.values()) == pytest.approx(0.2 * np.arange(-10, 11))


def test_data_may_be_the_folder_or_its_subfolder(data):
    assert sim.krajbich(data / "li2024")[0].utilities == sim.krajbich(data)[0].utilities


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "has no li2024/Krajbich"),
        ("", "not the file as published"),
        ("alpha,tau\n1,1\n", "l intg speed"),
        ("alpha,tau,l intg speed\n1,1,\n", "missing"),
    ],
)
def test_missing_or_damaged_data_is_named(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "Krajbich_subjectIdx_2_params.csv").write_text(text)
    with pytest.raises(pb.InvalidInput, match=cause):
        sim.krajbich(tmp_path)
