"""What a result tells its reader, and when it keeps quiet."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import prefbandit as pb
from prefbandit import report


def table(rows):
    return pd.DataFrame(rows, columns=["left", "right", "choice"])


def round_robin(items, rounds, skips):
    pairs = list(combinations(items, 2)) * rounds
    return table([(a, b, "skip" if skips(a, b) else "left") for a, b in pairs])


@pytest.mark.parametrize(("items", "broken"), [("abc", "b"), ("abcdefghijkl", "cfk")])
def test_items_that_are_always_skipped_are_named_and_their_partners_are_not(items, broken):
    [note] = pb.fit(round_robin(items, 5, lambda *pair: set(pair) & set(broken))).notes
    assert "mostly skip" in note
    assert {item for item in items if f"'{item}'" in note} == set(broken)


@pytest.mark.parametrize("rate", [0.1, 0.6])
def test_skipping_at_random_seldom_blames_an_item(rate):
    rng = np.random.default_rng(0)
    fits = [pb.fit(round_robin("abcdef", 2, lambda *_: rng.random() < rate)) for _ in range(40)]
    assert sum("mostly skip" in " ".join(result.notes) for result in fits) <= 4


def test_unlinked_items_are_named_in_the_result_and_in_the_report():
    answers = pd.concat([round_robin("abcd", 8, lambda *_: False), table([("<x>", "y", "tie")])])
    [note] = pb.fit(answers).notes
    assert "links '<x>' and 'y' to" in note
    assert "links &#39;&lt;x&gt;&#39; and" in report.render(answers)


@pytest.mark.parametrize("top", [1, 2, "all"])
def test_a_few_stray_rows_are_listed_last_and_change_no_claim(top):
    linked = table(
        [
            (a, b, choice)
            for a, b in combinations("abcd", 2)
            for choice in ["left", "left", "right", "left"] * 2
        ]
    )
    strays = table([("w", "x", "left"), ("y", "z", "left")])
    clean, result = (pb.fit(rows, top=top) for rows in (linked, pd.concat([linked, strays])))
    assert list(result.ranking.index) == [*"abcd", *"wyxz"]
    assert result.contenders == clean.contenders
    assert result.confidence == pytest.approx(clean.confidence, abs=0.03)
    assert result.pairwise_accuracy == pytest.approx(clean.pairwise_accuracy, abs=0.01)
    assert result.compare("a", "w").probability < 0.95
    [note] = result.notes
    assert "'w', 'x', 'y' and 'z'" in note
    assert note.endswith("left out of the confidence and listed last.")


def test_a_second_large_group_stays_in_contention_beside_strays():
    groups = [round_robin(items, 10, lambda *_: False) for items in ("abcd", "mno")]
    result = pb.fit(pd.concat([*groups, table([("x", "y", "left")])]))
    assert {"a", "m"} <= set(result.contenders) <= set("abcdmno")
    guessed, left_out = result.notes
    assert guessed.endswith(
        "'m', 'n' and 'o' to the other items, so their place in the ranking is a guess."
    )
    assert "links 'x' and 'y' to the other items, so they are left out" in left_out


@pytest.mark.parametrize(
    ("yeses", "words"), [(0, "Nobody has said yes"), (4, "more no than yes"), (35, None)]
)
def test_a_leader_that_people_do_not_want(yeses, words):
    rows = [("a", None, "yes" if n % 40 < yeses else "no") for n in range(0, 40 * 7, 7)]
    notes = pb.fit(table(rows + [("b", None, "no")] * 60)).notes
    assert any(words in note for note in notes) if words else notes == ()


def test_an_even_split_has_no_leader_in_the_result_or_in_the_report():
    # From two people, since one person's second answer is read in the light of their first.
    answers = table([("a", "b", "left"), ("b", "a", "left")]).assign(respondent=["ann", "bo"])
    assert not pb.fit(answers).has_leader
    page = report.render(answers)
    assert "no leader yet" in page
    assert "favourite" not in page
