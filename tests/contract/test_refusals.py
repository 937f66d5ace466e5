"""Bad input gets a named error that says what is wrong, and changes nothing."""

import math
from dataclasses import replace

import pytest

import prefbandit as pb
from support.answering import FEATURES, ITEMS, answer

BAD_ARGUMENTS = [
    ({"items": ["tea", "milk", "tea"]}, "'tea' repeated"),
    ({"items": ["tea"]}, "items"),
    ({"items": []}, "items"),
    ({"items": "tea"}, "items must be a list"),
    ({"items": ["tea", ""]}, "id is empty"),
    ({"items": ["tea", 7]}, "must be a string"),
    ({"items": ["tea", "a\0"]}, "NUL"),
    ({"items": ["tea", "a" * 1001]}, "past the limit"),
    ({"features": FEATURES.replace(9, math.nan)}, "'sugar' of item 'cocoa'"),
    ({"features": FEATURES.replace(9, math.inf)}, "must be finite"),
    ({"features": FEATURES[1:]}, "no row for 'tea'"),
    ({"features": FEATURES.astype(str)}, "not numeric"),
    ({"form": "triple"}, "form"),
    ({"top": 0}, "top"),
    ({"top": 4}, "top"),
    ({"budget_seconds": 0}, "budget_seconds"),
    ({"budget_seconds": math.inf}, "budget_seconds"),
    ({"max_answers": 1.5}, "max_answers"),
    ({"confidence": 95}, "confidence"),
    ({"min_respondents": 0}, "min_respondents"),
    ({"seed": -1}, "seed"),
    ({"method": pb.GSE}, "method"),
]


def test_bad_arguments(make):
    for arguments, cause in BAD_ARGUMENTS:
        with pytest.raises(pb.InvalidInput, match=cause):
            make(**{"items": ITEMS, **arguments})


@pytest.mark.parametrize("form", ["pair", "yes_no"])
def test_bad_calls(make, form):
    study = make(ITEMS, form=form)
    [done] = answer(study, 1, "ann")
    [stored] = study.answers().itertuples()
    held = study.ask("ann")
    good, foreign = ("left", "yes") if form == "pair" else ("yes", "tie")
    calls = [
        (lambda: study.tell("999", good, 1), pb.NotFound, "'999' is unknown"),
        (lambda: study.tell("", good, 1), pb.NotFound, "is unknown"),
        (lambda: study.tell(None, good, 1), pb.InvalidInput, "query"),
        (lambda: study.tell(replace(held, left="gin"), good, 1), pb.NotFound, "another study"),
        (lambda: study.tell(held, foreign, 1), pb.InvalidInput, f"choice in a {form} study"),
        (lambda: study.tell(held, 1, 1), pb.InvalidInput, "choice"),
        (lambda: study.tell(held, good, -0.1), pb.InvalidInput, "seconds"),
        (lambda: study.tell(held, good, math.inf), pb.InvalidInput, "seconds"),
        (lambda: study.tell(held, good, math.nan), pb.InvalidInput, "seconds"),
        (lambda: study.tell(held, good, 1e300), pb.InvalidInput, "seconds"),
        (lambda: study.tell(held, good, "1"), pb.InvalidInput, "seconds"),
        (lambda: study.tell(done, "skip", stored.seconds), pb.Conflict, "already answered"),
        (lambda: study.tell(done, stored.choice, 99), pb.Conflict, "already answered"),
        (lambda: study.query("999"), pb.NotFound, "'999' is unknown"),
        (lambda: study.ask(7), pb.InvalidInput, "respondent"),
        (lambda: study.ask("\ud800"), pb.InvalidInput, "respondent"),
        (lambda: study.ask("a" * 1001), pb.TooLarge, "respondent"),
        (lambda: study.result(7), pb.InvalidInput, "respondent"),
        (lambda: study.update(max_answers=0), pb.InvalidInput, "max_answers"),
        (lambda: study.update(max_answers=1, min_respondents=0), pb.InvalidInput, "min_resp"),
        (lambda: study.exclude("bob"), pb.NotFound, "'bob' has not taken part"),
        (lambda: study.include("bob"), pb.NotFound, "'bob' has not taken part"),
        (lambda: study.erase("bob"), pb.NotFound, "'bob' has not taken part"),
    ]
    before = (study.status(), study.limits, held)
    for call, error, cause in calls:
        with pytest.raises(error, match=cause):
            call()
        assert (study.status(), study.limits, study.ask("ann")) == before
    assert list(study.answers().itertuples()) == [stored]


def test_bad_new_items(adaptive):
    study = adaptive(ITEMS[:3], FEATURES)
    for arguments, cause in [
        ((["water", "tea"], FEATURES), "already has 'tea'"),
        ((["water"], None), "must have the study's features"),
        ((["water"], FEATURES[["warm"]]), "must have the study's features"),
        ((["water"], FEATURES * math.nan), "must be finite"),
        (([], None), "items is empty"),
    ]:
        with pytest.raises(pb.InvalidInput, match=cause):
            study.add_items(*arguments)
    assert [item.id for item in study.items] == ITEMS[:3]
