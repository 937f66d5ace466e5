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


@pytest.mark.parametrize(
    ("yeses", "words"), [(0, "Nobody has said yes"), (4, "more no than yes"), (35, None)]
)
def test_a_leader_that_people_do_not_want(yeses, words):
    rows = [("a", None, "yes" if n % 40 < yeses else "no") for n in range(0, 40 * 7, 7)]
    notes = pb.fit(table(rows + [("b", None, "no")] * 60)).notes
    assert any(words in note for note in notes) if words else notes == ()


def test_an_even_split_has_no_leader_in_the_result_or_in_the_report():
    answers = table([("a", "b", "left"), ("b", "a", "left")])
    assert not pb.fit(answers).has_leader
    page = report.render(answers)
    assert "no leader yet" in page
    assert "favourite" not in page
