"""Problems × methods × budgets: how often each method names the wrong item."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import pandas as pd

from prefbandit import Limits, Result, Study, checks
from prefbandit.simulation import Interview, Person, Problem
from prefbandit_bench import catalog
from prefbandit_bench.baselines import RandomSurvey
from prefbandit_bench.catalog import Subject
from prefbandit_bench.summary import summarize
from prefbandit_bench.tasks import Row, Task, seeded, study_seed


def grid_tasks(
    subjects: Sequence[Subject],
    methods: Sequence[str],
    budgets: Sequence[float],
    *,
    runs: int,
    seed: int = 0,
    respondent: str = "diffusion",
) -> list[Task]:
    """`runs` for each subject. Within a run, every method meets the same problem and person."""
    for method in methods:
        checks.check_option("method", method, catalog.METHODS)
    for budget in budgets:
        Limits(budget_seconds=budget)
    rising = tuple(sorted(set(map(float, budgets))))
    return [
        Task(
            partial(_run, subject, method, rising, respondent, seed, run),
            {**subject.labels(respondent, method), "run": run},
        )
        for subject, method, run in product(subjects, dict.fromkeys(methods), range(1, runs + 1))
    ]


def summarize_grid(runs: pd.DataFrame) -> pd.DataFrame:
    """Error by problem, respondent, method and budget, and the mean confidence beside it."""
    by = ["problem", "respondent", "method", "budget"]
    summary = summarize(runs, by, ["error", "confidence", "overconfidence", "answers"])
    return summary.drop(columns=["confidence_se", "answers_se"])


def runs_each(total: int, subjects: Sequence[Subject]) -> int:
    """How many runs for each subject make at least `total`."""
    return math.ceil(total / len(subjects))


def set_up(subject: Subject, respondent: str, seed: int, run: int) -> tuple[Problem, Person, int]:
    """One run's problem, the person who answers it, and a seed for the study."""
    rng = seeded(seed, subject.family, subject.number, run)
    problem = subject.draw(rng).shuffled(rng)
    return problem, Person.of(problem, rng, respondent), study_seed(rng)


def unplanned_study(
    method: str, problem: Problem, budget: float, seed: int
) -> Study | RandomSurvey:
    """A study under any method but GSE."""
    if method == catalog.RANDOM:
        return RandomSurvey(problem, seeded(seed))
    return problem.study(method=catalog.ADAPTIVE[method], budget_seconds=budget, seed=seed)


def score(problem: Problem, result: Result) -> Row:
    right = problem.is_best(result.best)
    return {
        "error": int(not right),
        "confidence": result.confidence,
        "overconfidence": None if result.confidence is None else result.confidence - right,
        "answers": result.answers,
        "seconds": result.seconds,
    }


def _run(
    subject: Subject, method: str, budgets: Sequence[float], respondent: str, seed: int, run: int
) -> Iterator[Row]:
    if method in catalog.GSE_METHODS:
        # GSE plans for its budget, and its buffer is its own guard against crossing it.
        for budget in budgets:
            problem, person, own_seed = set_up(subject, respondent, seed, run)
            gse = catalog.paper_gse(method, subject, problem)
            planned = problem.study(method=gse, budget_seconds=budget, seed=own_seed)
            Interview(planned, person).run()
            yield {"budget": budget, **score(problem, planned.result())}
        return
    problem, person, own_seed = set_up(subject, respondent, seed, run)
    study = unplanned_study(method, problem, budgets[-1], own_seed)
    # These queries don't depend on the budget, so one run passes through every budget.
    interview = Interview(study, person)
    for budget in budgets:
        interview.run(budget)
        yield {"budget": budget, **score(problem, study.result())}
