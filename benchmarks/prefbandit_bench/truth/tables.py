"""Tables that are not a plain record of one study. Each has one name for all its answers."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from prefbandit import Method, fit
from prefbandit.simulation import Interview, Person, Problem
from prefbandit_bench import recorded
from prefbandit_bench.baselines import RandomSurvey
from prefbandit_bench.tasks import Row
from prefbandit_bench.truth.measures import HONESTY, Case, judged
from prefbandit_bench.truth.simulated import in_logits


def _answers(problem: Problem, items: list[str], count: int, rng: Generator) -> pd.DataFrame:
    """To random pairs of some of the items."""
    some = replace(problem, utilities={item: problem.utilities[item] for item in items})
    survey = RandomSurvey(some, rng)
    Interview(survey, Person.of(some, rng)).run(max_answers=count)
    return survey.answers()


def _tally(method: Method, rng: Generator) -> Row:
    problem = in_logits(np.linspace(0, 2.0, 6), rng)
    winners, losers = recorded.winners_and_losers(_answers(problem, problem.items, 300, rng))
    table = pd.DataFrame({"left": winners, "right": losers, "choice": "left"})
    return judged(problem, fit(table.sort_values(["left", "right"]), method=method))


def _islands(method: Method, rng: Generator) -> Row:
    problem = in_logits(np.concatenate([rng.normal(0, 1, 5), rng.normal(3, 1, 5)]), rng)
    ranked = sorted(problem.items, key=problem.utilities.__getitem__)
    table = pd.concat([_answers(problem, group, 100, rng) for group in (ranked[:5], ranked[5:])])
    return judged(problem, fit(table, method=method))


CASES = {"tally": Case(_tally, HONESTY, 60), "islands": Case(_islands, HONESTY, 60)}
