from collections import Counter
from itertools import combinations
from math import log, sqrt

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import prefbandit as pb
from prefbandit.method import Brief, Limits, Observation, Turn, run_here


def naive_duel(wins, rng, alpha=0.51):
    """The paper's Algorithm 1, pair by pair, with the champion barred from its own duel."""
    items, t = range(len(wins)), wins.sum() + 1

    def bound(i, j, sign):
        n = wins[i, j] + wins[j, i]
        return wins[i, j] / n + sign * sqrt(alpha * log(t) / n) if n else 1 + sign

    upper = [sum(bound(i, j, 1) > 0.5 for j in items if j != i) for i in items]
    drawn = Counter(
        i if rng.beta(wins[i, j] + 1, wins[j, i] + 1) > 0.5 else j
        for i, j in combinations(items, 2)
    )
    candidates = [i for i in items if upper[i] == max(upper)]
    first = max(candidates, key=lambda i: (drawn[i], rng.random()))
    uncertain = [i for i in items if i != first and bound(i, first, -1) <= 0.5]
    return first, max(uncertain, key=lambda i: rng.beta(wins[i, first] + 1, wins[first, i] + 1))


@pytest.mark.parametrize(
    "wins",
    [
        [[0, 3, 1, 0], [1, 0, 2, 0], [1, 1, 0, 0], [0, 2, 1, 0]],
        # A known cycle among the first three, and a last item that is known to lose twice.
        [[0, 30, 2, 20], [2, 0, 30, 20], [30, 2, 0, 1], [1, 1, 2, 0]],
    ],
)
def test_duels_are_distributed_as_in_the_papers_algorithm(wins):
    wins, rng = np.array(wins), np.random.default_rng(0)
    learner = pb.DoubleThompson().start(Brief(4, None, "pair", 1), Limits(), run_here)
    for (winner, loser), count in np.ndenumerate(wins):
        for _ in range(count):
            learner.observe(Observation(loser, winner, -1, None, ""))
    turn = Turn("", rng, None, {}, items=np.arange(4))
    ours = Counter(learner.propose(turn)[:2] for _ in range(2_000))
    naive = Counter(naive_duel(wins, rng) for _ in range(2_000))
    table = pd.DataFrame([ours, naive]).fillna(0)
    assert chi2_contingency(table).pvalue > 0.01


def test_utility_is_the_expected_copeland_score():
    answers = pd.DataFrame(
        {"left": list("aabb"), "right": list("bbcc"), "choice": ["left", "left", "tie", "skip"]}
    )
    study = pb.Study(list("abc"), method=pb.method_named("double-thompson"))
    study.record(answers)
    # Beta(3, 1) is above ½ with probability 7/8. The other pairs are even.
    expected = {"a": (7 / 8 + 1 / 2) / 2, "c": 1 / 2, "b": (1 / 8 + 1 / 2) / 2}
    assert study.result().ranking["utility"].to_dict() == pytest.approx(expected)


def test_it_finds_the_copeland_winner_where_no_item_beats_all():
    beats = {"ab", "ac", "ad", "ea", "bc", "be", "cd", "ce", "db", "de"}
    rng = np.random.default_rng(1)
    study = pb.Study(list("edcba"), method=pb.DoubleThompson(), max_answers=400, seed=1)
    while (query := study.ask()) is not None:
        chance = 0.85 if query.left + query.right in beats else 0.15
        study.tell(query, "left" if rng.random() < chance else "right")
    assert study.result().best == "a"


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"form": "yes_no"}, pb.Unsupported),
        ({"confidence": 0.9}, pb.Unsupported),
        ({"items": map(str, range(501))}, pb.TooLarge),
    ],
)
def test_it_refuses_what_it_cannot_do(options, error):
    options = {"items": ["a", "b"]} | options
    with pytest.raises(error):
        pb.Study(list(options.pop("items")), method=pb.DoubleThompson(), **options)
