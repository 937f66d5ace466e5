"""A person without chance in them, and ways to compare what studies hold."""

import pandas as pd

TASTE = {"tea": 2.0, "coffee": 1.0, "cocoa": -0.5, "water": -1.5}
ITEMS = list(TASTE)
FEATURES = pd.DataFrame({"warm": [1.0, 0.8, 0.5, 0], "sugar": [0.0, 2, 9, 1]}, index=ITEMS)


def reply(query, taste=TASTE):
    """The better side, the sooner the clearer it is."""
    lead = taste[query.left] - taste.get(query.right, 0.0)
    words = ("yes", "no") if query.right is None else ("left", "right")
    return words[lead < 0], round(0.4 + 2 / (1 + abs(lead)), 3)


def answer(study, count=10_000, respondent="", taste=TASTE):
    """Answers this many queries, or until the study ends, and returns them."""
    queries = []
    while len(queries) < count and (query := study.ask(respondent)) is not None:
        study.tell(query, *reply(query, taste))
        queries.append(query)
    return queries


def assert_same_estimate(one, other, tolerance=1e-6):
    assert (one.best, one.top, one.scope) == (other.best, other.top, other.scope)
    assert (one.answers, one.seconds) == (other.answers, other.seconds)
    assert (one.has_leader, one.contenders) == (other.has_leader, other.contenders)
    tables = [
        (one.ranking, other.ranking),
        (one.respondents, other.respondents),
        (pd.DataFrame(one.weights), pd.DataFrame(other.weights)),
        tuple(pd.DataFrame([r.confidence, r.pairwise_accuracy], dtype=float) for r in (one, other)),
    ]
    for first, second in tables:
        pd.testing.assert_frame_equal(first, second, rtol=tolerance, atol=tolerance)
