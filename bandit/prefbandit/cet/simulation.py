"""Crowds that answer as the choice-engagement-time model says."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import truncnorm

from prefbandit import checks
from prefbandit.cet import model
from prefbandit.cet.model import PARAMETERS, Bias
from prefbandit.errors import InvalidInput

Population = Mapping[str, tuple[float, float]]
"""By parameter, the location and spread of a normal that is truncated at 0."""

# Wang and Zaman's Table 3.
STUDENTS: Population = {
    "tau": (0.85, 0.37),
    "A": (1.37, 0.40),
    "epsilon": (0.20, 0.28),
    "rho": (0.41, 0.35),
    "gamma": (1.04, 0.47),
}
WORKERS: Population = {
    "tau": (0.98, 0.30),
    "A": (1.18, 0.34),
    "epsilon": (0.27, 0.22),
    "rho": (0.51, 0.25),
    "gamma": (0.70, 0.37),
}


@dataclass(frozen=True, eq=False)
class Simulated:
    answers: pd.DataFrame
    """poll, respondent, left, right, choice, seconds."""
    utilities: "pd.Series[float]"
    """The truth by poll and item. In yes/no, what a poll lacks of 1 is the utility of nothing."""
    respondents: pd.DataFrame
    """The truth by respondent: tau, A, epsilon, rho, gamma, engagement."""


def simulate(
    population: Population = STUDENTS,
    *,
    respondents: int = 42,
    polls: int = 4,
    items: int = 5,
    repeats: int = 1,
    bias: Bias | None = None,
    seed: int | np.random.Generator = 0,
) -> Simulated:
    """Everyone answers every pair of every poll or, given a bias, every item by yes or no.

    Each poll's utilities are drawn uniformly from those that sum to 1.

    Args:
        population: What the respondents' parameters are drawn from.
        respondents: How many people answer.
        polls: How many polls each answers.
        items: How many items each poll has.
        repeats: How often each person answers each query.
        bias: What the blind say to a yes/no query, "yes" or "no". None for pairs.
        seed: A seed, or a generator to draw from.
    """
    for name, count in {"respondents": respondents, "polls": polls, "repeats": repeats}.items():
        checks.check_count(name, count)
    checks.check_count("items", items, least=2)
    model.check_bias(bias)
    rng = np.random.default_rng(seed)
    people = _draw_respondents(population, respondents, rng)
    people["engagement"] = model.engagement(people["epsilon"], bias)
    utilities = rng.dirichlet(np.ones(items + bool(bias)), polls)

    queries = np.array(
        [(item, items) for item in range(items)] if bias else list(combinations(range(items), 2))
    )
    who, poll, _, query = np.indices((respondents, polls, repeats, len(queries))).reshape(4, -1)
    left, right = (queries[query] if bias else rng.permuted(queries[query], axis=1)).T
    share = utilities[poll, left] / (utilities[poll, left] + utilities[poll, right])
    tau, scale, epsilon, rho, gamma = people[list(PARAMETERS)].to_numpy()[who].T
    chose_left = rng.random(len(who)) < model.choice_probability(share, epsilon, bias)
    decision = model.mean_decision_seconds(share, scale, epsilon, rho, gamma)

    poll_ids, item_ids = np.array(_ids("poll", polls)), np.array(_ids("item", items))
    answers = {
        "poll": poll_ids[poll],
        "respondent": people.index[who],
        "left": item_ids[left],
        "right": None if bias else item_ids[right],
        "choice": np.where(chose_left, *(("yes", "no") if bias else ("left", "right"))),
        "seconds": rng.exponential(tau) + rng.exponential(decision),
    }
    index = pd.MultiIndex.from_product([list(poll_ids), list(item_ids)], names=["poll", "item"])
    truth = pd.Series(utilities[:, :items].ravel(), index=index, name="utility")
    return Simulated(pd.DataFrame(answers), truth, people)


def _draw_respondents(population: Population, count: int, rng: np.random.Generator) -> pd.DataFrame:
    columns = {}
    for name in PARAMETERS:
        if name not in population or not population[name][1] > 0:
            raise InvalidInput(f"population needs {name!r}: a location and a spread above 0")
        location, spread = population[name]
        columns[name] = truncnorm(-location / spread, np.inf, location, spread).rvs(count, rng)
    return pd.DataFrame(columns, index=pd.Index(_ids("respondent", count), name="respondent"))


def _ids(word: str, count: int) -> list[str]:
    return [f"{word}{number:0{len(str(count))}}" for number in range(1, count + 1)]
