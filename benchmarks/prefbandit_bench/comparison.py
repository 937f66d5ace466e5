"""The demo's comparison: one person's favourite snack, sought with and without their times."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from prefbandit.settings import CHOICES
from prefbandit.simulation import Problem
from prefbandit_bench.catalog import ADAPTIVE, Subject
from prefbandit_bench.grid import grid_tasks
from prefbandit_bench.summary import summarize
from prefbandit_bench.tasks import Task

SNACKS = ("apple", "brownie", "cashews", "cookie", "crisps", "mango", "popcorn", "pretzel")
BUDGET_SECONDS = 30


def snack_problem(rng: Generator) -> Problem:
    """Someone who likes most of the snacks, in a random order, with even steps between them."""
    utilities = rng.permutation(np.linspace(-1, 3, len(SNACKS)))
    return Problem(dict(zip(SNACKS, utilities.tolist(), strict=True)))


def comparison_tasks(runs: int, seed: int) -> list[Task]:
    subjects = [Subject(form, 1, snack_problem, {"form": form}) for form in CHOICES]
    return grid_tasks(subjects, list(ADAPTIVE), [BUDGET_SECONDS], runs=runs, seed=seed)


def summarize_comparison(runs: pd.DataFrame) -> pd.DataFrame:
    """By form, the share of runs that are right under each method, and the gain from times."""
    right = 1 - runs.pivot(index=["problem", "run"], columns="method", values="error")
    right["gain"] = right["adaptive"] - right["choices-only"]
    return summarize(right.reset_index(), ["problem"], [*ADAPTIVE, "gain"]).set_index("problem")
