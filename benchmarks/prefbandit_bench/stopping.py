"""Studies that stop at 95% confidence: how many stop, how soon, and how often rightly."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import pandas as pd

from prefbandit import Result
from prefbandit.simulation import Interview, Problem
from prefbandit_bench import catalog
from prefbandit_bench.catalog import Subject
from prefbandit_bench.grid import score, set_up
from prefbandit_bench.summary import summarize
from prefbandit_bench.tasks import Row, Task

CONFIDENCE = 0.95


def stopping_tasks(
    subjects: Sequence[Subject],
    respondent: str,
    methods: Sequence[str],
    seconds_per_item: float,
    *,
    runs: int,
    seed: int,
) -> list[Task]:
    return [
        Task(
            partial(_run, subject, respondent, method, seconds_per_item, seed, run),
            {**subject.labels(respondent, method), "run": run},
        )
        for subject, method, run in product(subjects, methods, range(1, runs + 1))
    ]


def score_stop(problem: Problem, result: Result) -> Row:
    stopped = result.ended == "confidence"
    right = problem.is_best(result.best) if stopped else None
    return {"stopped": stopped, "right_if_stopped": right, **score(problem, result)}


def summarize_stops(runs: pd.DataFrame, by: list[str], effort: str) -> pd.DataFrame:
    """`effort` names the column whose median to report, over all runs."""
    summary = summarize(runs, by, ["right_if_stopped", "error", "overconfidence"])
    groups = runs.groupby(by, sort=False)
    summary.insert(len(by) + 1, "stopped", groups["stopped"].sum().to_numpy())
    summary[f"median_{effort}"] = groups[effort].median().to_numpy()
    return summary


def _run(
    subject: Subject, respondent: str, method: str, seconds_per_item: float, seed: int, run: int
) -> Iterator[Row]:
    problem, person, own_seed = set_up(subject, respondent, seed, run)
    study = problem.study(method=catalog.ADAPTIVE[method], confidence=CONFIDENCE, seed=own_seed)
    Interview(study, person).run(seconds_per_item * len(problem.items))
    yield score_stop(problem, study.result())
