import numpy as np
import pandas as pd
import pytest
from scipy import stats

import prefbandit as pb
from prefbandit import diffusion, report
from support.reports import ITEMS, crowd

CHOICES_ONLY = pb.Adaptive(use_times=False)


def duels(tastes, each, rng):
    """Of people whose utilities are the rows of `tastes`, and the gap that each answer had."""
    people, items = tastes.shape
    who = np.repeat(np.arange(people), each)
    left, right = rng.permuted(np.tile(np.arange(items), (len(who), 1)), axis=1)[:, :2].T
    gaps = tastes[who, left] - tastes[who, right]
    choices, seconds = diffusion.simulate(gaps / 2, 1.0, rng)
    sides = {"left": left, "right": right, "choice": np.where(choices > 0, "left", "right")}
    return pd.DataFrame({"respondent": who, **sides, "seconds": 0.3 + seconds}), gaps


@pytest.fixture(scope="module")
def divided():
    """People with nothing in common, the gaps of their answers, and a fit of their choices."""
    rng = np.random.default_rng(0)
    answers, gaps = duels(rng.normal(0, 4, (10, 7)), 50, rng)
    return answers, gaps, pb.fit(answers, method=CHOICES_ONLY)


def test_times_are_judged_by_each_persons_own_ranking(divided):
    answers, gaps, choices_only = divided
    truth = answers.assign(lead=gaps * np.where(answers["choice"] == "left", 1, -1))
    own = [
        stats.spearmanr(rows.seconds, rows.lead).statistic
        for _, rows in truth.groupby("respondent")
    ]
    check = report.check_times(answers, choices_only)
    assert np.mean(own) < -0.45
    assert check.correlation == pytest.approx(np.mean(own), abs=0.1)
    assert check.median_correlation == pytest.approx(np.median(own), abs=0.1)


def test_someone_with_few_answers_is_judged_by_the_crowd():
    rng = np.random.default_rng(0)
    answers, _ = duels(np.tile(np.linspace(-6, 6, 8), (80, 1)), 3, rng)
    assert report.check_times(answers, pb.fit(answers, method=CHOICES_ONLY)).correlation < -0.35


def test_times_that_say_nothing_give_uniform_p_values(divided):
    (answers, _, choices_only), rng = divided, np.random.default_rng(0)
    own_times = answers.groupby("respondent")["seconds"]
    shuffled = [answers.assign(seconds=own_times.transform(rng.permutation)) for _ in range(30)]
    # The clarity can't depend on the times, so one fit serves all of the shuffles.
    refitted = pb.fit(shuffled[0], method=CHOICES_ONLY)
    pd.testing.assert_frame_equal(refitted.ranking, choices_only.ranking)
    p_values = [report.check_times(table, choices_only).p_value for table in shuffled]
    assert stats.kstest(p_values, "uniform").pvalue > 0.05


def test_a_quicker_yes_is_no_sign_of_clarity():
    rng = np.random.default_rng(0)
    yes = rng.random(300) < 0.8
    answers = pd.DataFrame(
        {
            "left": rng.integers(30, size=300),
            "choice": np.where(yes, "yes", "no"),
            "seconds": rng.uniform(1, 2, 300) + ~yes,
        }
    )
    assert report.check_times(answers, pb.fit(answers, method=CHOICES_ONLY)).p_value > 0.05


def test_a_fit_that_saw_the_times_is_refused():
    answers = crowd(2, 0, 20)
    with pytest.raises(pb.InvalidInput, match="circular"):
        report.check_times(answers, pb.fit(answers))


def test_reliability_foretells_the_correlation_with_another_crowd():
    rng = np.random.default_rng(0)
    shared = rng.normal(0, 0.5, 60)
    crowds = [duels(shared + rng.normal(0, 1, (16, 60)), 100, rng)[0] for _ in range(6)]

    def win_rates(table):
        left_won = table["choice"] == "left"
        wins = pd.concat([left_won.set_axis(table["left"]), ~left_won.set_axis(table["right"])])
        return wins.groupby(level=0).mean()

    repeats = np.corrcoef(list(map(win_rates, crowds)))[np.triu_indices(6, 1)].mean()
    found = [report.split_half(table) for table in crowds[:3]]
    assert np.mean([each.reliability for each in found]) == pytest.approx(repeats, abs=0.07)
    assert found[0].reliability == 2 * found[0].correlation / (1 + found[0].correlation)
    assert report.split_half(crowds[0][::-1]) == found[0]


def test_a_crowd_is_split_by_respondents_and_a_panel_by_answers():
    rng = np.random.default_rng(0)
    liking = np.linspace(-2, 2, 6)
    answers, _ = duels(np.array([liking, liking, liking, -liking]), 200, rng)
    of_crowd, of_panel = report.split_half(answers), report.split_half(answers, panel=True)
    assert (of_crowd.by, of_panel.by) == ("respondents", "answers")
    assert of_crowd.reliability < 0.7 < 0.9 < of_panel.reliability


@pytest.mark.parametrize(
    ("answers", "why"),
    [
        (crowd(3, 0, 20), "at least 4 respondents"),
        (crowd(1, 0, 3), "at least 4 answers"),
        (crowd(4, 0, 5).assign(left="a", right="b"), "at least 3 items"),
        (crowd(4, 0, 20).assign(choice="tie"), "no item apart"),
    ],
)
def test_a_reliability_that_cant_be_had_says_why(answers, why):
    found = report.split_half(answers)
    assert np.isnan(found.reliability)
    assert why in found.why_not


def sides_of(people, lefts):
    choices = np.where(lefts, "left", "right")
    return pd.DataFrame({"respondent": people, "left": "a", "right": "b", "choice": choices})


def test_one_persons_left_share_has_the_exact_binomial_interval():
    found = report.left_share(sides_of("ann", np.arange(40) < 28))
    exact = stats.binomtest(28, 40).proportion_ci()
    assert found[:3] == pytest.approx((0.7, exact.low, exact.high))


def test_the_left_shares_interval_allows_for_habits():
    rng, covered, covered_without_clusters = np.random.default_rng(0), 0, 0
    for _ in range(60):
        people = np.repeat(np.arange(15), rng.integers(5, 80, 15))
        lefts = rng.random(len(people)) < rng.beta(2, 2, 15)[people]
        found = report.left_share(sides_of(people, lefts))
        covered += found.low < 0.5 < found.high
        covered_without_clusters += stats.binomtest(lefts.sum(), len(lefts)).pvalue > 0.05
    assert covered_without_clusters < 40
    assert covered >= 54


def test_respondents_and_ranks_as_tables():
    answers = crowd()
    result = pb.fit(answers)
    people = report.respondent_table(answers, result)
    assert set(people.index[:3]) == {"blind9", "blind10", "blind11"}
    assert list(people["verdict"].isin(["blind", "doubtful"])) == [True] * 3 + [False] * 9
    opposite = pb.fit(answers.rename(columns={"left": "right", "right": "left"}))
    change = report.ranking_change(result, opposite)
    assert change["gained"].to_dict() == dict(zip(ITEMS, [5, 3, 1, -1, -3, -5], strict=True))
