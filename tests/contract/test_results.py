"""What a result says, and what it follows from."""

from dataclasses import astuple

import pandas as pd
import pytest

import prefbandit as pb
from support.answering import FEATURES, ITEMS, TASTE, answer, assert_same_estimate

CONTRARY = {item: -utility for item, utility in TASTE.items()}


def test_before_any_answer_every_item_is_ranked_and_nothing_is_claimed(make):
    study = make(ITEMS)
    result = study.result()
    assert (sorted(result.ranking.index), result.answers) == (sorted(ITEMS), 0)
    assert result.confidence is None or result.confidence < 0.35
    assert result.respondents.empty
    assert list(study.answers().columns[:5]) == ["respondent", "left", "right", "choice", "seconds"]


@pytest.mark.parametrize(
    ("choices", "reason"),
    [([], "no answers"), (["skip"] * 3, "skipped"), (["tie", "skip", "tie"], "no item apart")],
)
def test_without_a_preference_there_is_no_leader(make, choices, reason):
    study = make(ITEMS)
    for choice in choices:
        study.tell(study.ask(), choice, 1)
    result = study.result()
    assert (result.has_leader, result.lead) == (False, None)
    assert result.contenders == tuple(result.ranking.index)
    assert "no leader" in result.notes[0]
    assert reason in result.notes[0]
    assert "best=" not in repr(result)


def test_a_strangers_skip_does_not_make_a_crowd(make):
    study = make(ITEMS, max_answers=100)
    answer(study, 6)
    study.tell(study.ask("stranger"), "skip")
    assert study.result().scope == pb.fit(study.answers()).scope == "person"


def test_a_comparison_belongs_to_its_result(adaptive):
    study = adaptive(ITEMS, FEATURES, max_answers=100)
    answer(study, 10)
    result, fitted = study.result(), pb.fit(study.answers(), FEATURES)
    answer(study, 10, taste=CONTRARY)
    found, utility = result.compare("tea", "water"), result.ranking.utility
    assert astuple(found) == pytest.approx(astuple(fitted.compare("tea", "water")), abs=1e-6)
    assert found.low < found.gap == utility["tea"] - utility["water"] < found.high
    assert min(found.probability, found.win_rate) > 0.5
    assert result.lead == result.compare(*result.ranking.index[:2])
    assert (result.has_leader, result.notes) == (True, ())
    with pytest.raises(pb.NotFound, match="'gin'"):
        result.compare("tea", "gin")
    with pytest.raises(pb.InvalidInput, match="first"):
        result.compare(["tea"], "water")


@pytest.mark.parametrize("top", [1, 2, "all"])
def test_contenders_are_those_that_the_last_winner_does_not_surely_beat(adaptive, top):
    study = adaptive(ITEMS, top=top, max_answers=100)
    sizes = []
    for count in (2, 6, 40):
        answer(study, count)
        result = study.result()
        ranked, winners = list(result.ranking.index), 2 if top == 2 else 1
        last, others = ranked[winners - 1], ranked[winners:]
        close = [item for item in others if result.compare(last, item).probability < 0.95]
        assert result.contenders == (*ranked[:winners], *close)
        assert (result.pairwise_accuracy is None) == (top != "all")
        sizes.append(len(result.contenders))
    assert sizes[0] > sizes[-1]


def test_gse_names_its_winner_and_compares_nothing(gse):
    study = gse(ITEMS, budget_seconds=40)
    answer(study)
    result = study.result()
    assert (result.contenders, result.lead, result.notes) == (("tea",), None, ())
    with pytest.raises(pb.Unsupported, match="Adaptive"):
        result.compare("tea", "water")


def test_a_study_shows_its_arguments(create):
    method = pb.Adaptive(use_times=False)
    study = create(ITEMS, FEATURES, form="yes_no", top=2, personal=True, method=method, seed=2**62)
    shown = (study.form, study.top, study.personal, study.method, study.seed)
    assert shown == ("yes_no", 2, True, method, 2**62)
    pd.testing.assert_frame_equal(study.features, FEATURES, check_names=False)


@pytest.mark.parametrize(("top", "winners"), [(2, ITEMS[:2]), ("all", ITEMS)])
def test_several_winners_or_the_whole_order(adaptive, top, winners):
    study = adaptive(ITEMS, top=top, max_answers=30)
    answer(study)
    assert list(study.result().top) == winners


@pytest.mark.parametrize(
    "arguments",
    [{}, {"features": FEATURES, "top": 2}, {"form": "yes_no"}],
    ids=["plain", "features", "yes_no"],
)
def test_fit_on_the_answers_agrees_with_the_study(adaptive, arguments):
    study = adaptive(ITEMS, **arguments)
    for name, taste in (("ann", TASTE), ("bob", TASTE), ("cy", CONTRARY)):
        answer(study, 6, name, taste)
    study.tell(study.ask("ann"), "skip")
    study.exclude("cy")
    fitted = pb.fit(study.answers(), study.features, items=study.items, top=study.top)
    assert_same_estimate(fitted, study.result())


def test_reading_the_result_changes_neither_it_nor_the_queries(make):
    watched, unwatched = make(ITEMS), make(ITEMS)
    queries = []
    for _ in range(4):
        queries += answer(watched, 2)
        watched.result()
    assert answer(unwatched, 8) == queries
    assert_same_estimate(watched.result(), unwatched.result())


def test_one_eager_person_does_not_speak_for_a_crowd(adaptive):
    alone, crowd = (adaptive(["tea", "water"], max_answers=100) for _ in range(2))
    answer(alone, 30, "ann")
    answer(crowd, 30, "ann")
    answer(crowd, 6, "bob", CONTRARY)
    answer(crowd, 6, "cy", CONTRARY)
    assert (alone.result().scope, crowd.result().scope) == ("person", "crowd")
    assert alone.result().confidence > 0.95
    assert crowd.result().ranking.p_best["tea"] < 0.8
    assert crowd.result().respondents.answers.to_dict() == {"ann": 30, "bob": 6, "cy": 6}
    assert crowd.result().respondents.engagement.between(0, 1).all()


def test_the_order_of_items_does_not_change_the_result(make):
    forwards, backwards = make(ITEMS, FEATURES), make(ITEMS[::-1], FEATURES[::-1])
    for study in (forwards, backwards):
        answer(study, 10)
    assert_same_estimate(forwards.result(), backwards.result())


def test_nor_do_a_features_units(make):
    units = pd.Series({"warm": 1, "sugar": 1024})
    grams, milligrams = make(ITEMS, FEATURES), make(ITEMS, FEATURES * units)
    assert answer(grams, 10) == answer(milligrams, 10)
    one, other = grams.result(), milligrams.result()
    pd.testing.assert_frame_equal(one.ranking, other.ranking, atol=1e-4)
    assert (other.weights * units).tolist() == pytest.approx(one.weights.tolist(), abs=1e-4)


def test_added_items_are_asked_about_and_reopen_a_settled_study(adaptive):
    study = adaptive(ITEMS[1:], FEATURES, confidence=0.9)
    answer(study)
    assert (study.result().best, study.result().ended) == ("coffee", "confidence")
    study.add_items(["tea"], FEATURES)
    answer(study)
    assert study.result().best == "tea"
    assert study.features.loc["tea"].tolist() == FEATURES.loc["tea"].tolist()


def test_excluding_can_be_undone(make):
    study = make(ITEMS, budget_seconds=500)
    answer(study, 6, "ann")
    without = study.result()
    answer(study, 6, "bob", CONTRARY)
    together = study.result()
    study.exclude("bob")
    pd.testing.assert_frame_equal(study.result().ranking, without.ranking)
    assert study.result().respondents.excluded.to_dict() == {"ann": False, "bob": True}
    assert study.answers().excluded.tolist() == [False] * 6 + [True] * 6
    assert (study.ask("bob"), study.status("bob").ended) == (None, "excluded")
    study.include("bob")
    assert_same_estimate(study.result(), together)


def test_erasing_leaves_no_trace(make):
    study = make(ITEMS, budget_seconds=500)
    answer(study, 6, "ann")
    before, answers = study.result(), study.answers()
    erased = answer(study, 3, "bob")
    study.erase("bob")
    assert_same_estimate(study.result(), before)
    pd.testing.assert_frame_equal(study.answers(), answers)
    with pytest.raises(pb.NotFound):
        study.tell(erased[0], "left", 1)
    assert study.ask("cy").id not in {query.id for query in erased}
