import numpy as np
import pandas as pd
import pytest
from scipy import stats

import prefbandit as pb
from prefbandit import cet


def table(*rows):
    return pd.DataFrame(rows, columns=["left", "right", "choice", "seconds"])


def test_pairs_ignore_sides_ties_and_unusable_times():
    answers = table(
        ("a", "b", "left", 1),
        ("b", "a", "right", 3),
        ("b", "a", "right", 0),
        ("a", "b", "right", 1600),
        ("a", "b", "tie", 9),
        ("c", None, "no", 2),
        ("c", None, "skip", 2),
    )
    pairs = cet.pair_table(answers).loc[""]
    assert list(pairs.loc["a", "b"]) == [4, 0.75, 0.25, 2]
    assert list(pairs.loc["c", ""]) == [1, 0, 0, 2]
    assert cet.pair_table(answers, max_seconds=np.inf)["mean_seconds"].iloc[0] == 1604 / 3


def test_close_pairs_take_longer_in_the_model_unless_times_are_shuffled():
    answers = cet.simulate(respondents=150).answers
    assert cet.time_correlation(cet.pair_table(answers)).r > 0.6
    shuffled = answers.assign(seconds=np.random.default_rng(0).permutation(answers["seconds"]))
    assert cet.time_correlation(cet.pair_table(shuffled)).p_value > 0.01
    assert np.isnan(cet.time_correlation(cet.pair_table(answers.assign(seconds=0.1))).r)


def test_symmetry_test_finds_the_one_lopsided_pair():
    answers = cet.simulate(respondents=150, polls=1).answers
    winner = answers["left"].where(answers["choice"] == "left", answers["right"])
    pair = answers[["left", "right"]].isin(["item1", "item2"]).all(axis=1)
    answers.loc[pair & (winner == "item1"), "seconds"] *= 3
    tests = cet.symmetry_test(answers)
    assert list(tests.index[tests["differs"]]) == [("poll1", "item1", "item2")]
    sides = (answers.loc[pair & (winner == item), "seconds"] for item in ("item1", "item2"))
    assert tests["p_value"].iloc[0] == pytest.approx(stats.mannwhitneyu(*sides).pvalue)
    # Alone it would pass at this level, but not as one of ten.
    assert not cet.symmetry_test(answers, level=9 * tests["p_value"].iloc[0])["differs"].any()


def test_segments_find_two_groups_whatever_the_units():
    rng = np.random.default_rng(0)
    groups = pd.Series(["low"] * 20 + ["high"] * 40)
    features = pd.DataFrame(rng.normal(size=(60, 2)) + 6 * (groups == "high").to_numpy()[:, None])
    found = cet.segments(features * [1, 1e6])
    assert list(found) == [1] * 20 + [2] * 40
    assert cet.jaccard(groups, found) == 1
    assert set(cet.segments(features * 0)) == {1}


def test_jaccard_is_the_papers_average_under_the_better_matching():
    groups, found = pd.Series(list("aaabb")), pd.Series([2, 2, 1, 1, 1])
    assert cet.jaccard(groups, found) == pytest.approx((2 / 3 + 2 / 3) / 2)
    with pytest.raises(pb.InvalidInput, match="same respondents"):
        cet.jaccard(groups, found[:3])


@pytest.mark.parametrize(
    ("utilities", "cause"),
    [
        ([1.2, -0.2, -1.0], "logits"),
        ([-1.0, -2.0], "logits"),
        ([0.0, 0.0], "not all 0"),
        ([], "not all 0"),
        ([1.0, np.nan], "finite"),
        ([[0.5, 0.5], [0.9, 0.1]], "each item of a poll"),
    ],
)
def test_entropy_refuses_what_are_not_one_polls_weights(utilities, cause):
    with pytest.raises(pb.InvalidInput, match=cause):
        cet.entropy(np.array(utilities))


def test_entropy_runs_from_zero_to_the_log_of_the_items():
    assert cet.entropy(np.array([1.0, 0, 0])) == 0
    assert cet.entropy(np.full(5, 3.0)) == pytest.approx(np.log(5))
    assert cet.entropy(np.full(2, 1e308)) == pytest.approx(np.log(2))


def test_entropy_refuses_text_and_several_polls_at_once():
    utilities = cet.simulate(polls=2).utilities
    with pytest.raises(pb.InvalidInput, match="one finite number"):
        cet.entropy(["a", "b"])
    with pytest.raises(pb.InvalidInput, match="several polls"):
        cet.entropy(utilities)
    by_poll = utilities.groupby("poll").agg(cet.entropy)
    assert by_poll["poll2"] == cet.entropy(utilities["poll2"])


def test_a_mistyped_bias_is_refused():
    with pytest.raises(pb.InvalidInput, match="bias must be one of yes, no"):
        cet.engagement(0.1, "pairs")
    with pytest.raises(pb.InvalidInput, match="bias must be one of yes, no"):
        cet.choice_probability(0.3, 0.1, "Yes")
