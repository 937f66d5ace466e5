"""`prefbandit bench` with no suite."""

from pathlib import Path

import click

from prefbandit.simulation import RESPONDENTS
from prefbandit_bench import catalog
from prefbandit_bench.grid import grid_tasks, runs_each, summarize_grid
from prefbandit_cli.bench._suite import Bench, data_option, people_option, pick_option, suite
from prefbandit_cli.problem_options import ProblemOptions, problem_options

_RUNS_IN_ALL = 60


@pick_option("problem", list(catalog.PROBLEMS), default=[])
@pick_option("method", catalog.METHODS, default=["adaptive", "choices-only", "gse-ratio"])
@click.option(
    "--budget",
    "budgets",
    type=float,
    multiple=True,
    metavar="SECONDS",
    help="Repeat for several. Each problem has defaults.",
)
@pick_option("respondent", list(RESPONDENTS), default=["diffusion"])
@click.option(
    "--runs",
    type=click.IntRange(1),
    metavar="N",
    show_default=f"{_RUNS_IN_ALL} for each problem",
    help="Runs for each person.",
)
@data_option()
@people_option
@problem_options
@suite("grid")
def grid(
    bench: Bench,
    problems: list[str],
    methods: list[str],
    budgets: tuple[float, ...],
    respondents: list[str],
    runs: int | None,
    data: Path | None,
    people: int | None,
    own: ProblemOptions,
) -> None:
    """Measure how often methods name the wrong item, on simulated people.

    With no suite, it runs problems × methods × budgets, and writes a CSV and a plot. The problems
    are Li et al.'s three with --data, and their sphere without. Run an interrupted command again
    to resume it.
    """
    from prefbandit_bench.plots import plot_curves

    families = {name: catalog.subjects(name, data, people) for name in problems}
    if subject := own.read():
        families[subject.family] = [subject]
    elif not problems:
        defaults = ["foodrisk", "clithero", "krajbich"] if data else ["sphere"]
        families = {name: catalog.subjects(name, data, people) for name in defaults}
    tasks = []
    for name, subjects in families.items():
        family = catalog.PROBLEMS.get(name, catalog.PROBLEMS["normal"])
        for respondent in respondents:
            tasks += grid_tasks(
                [own.changed(subject) for subject in subjects],
                methods,
                budgets or family.budgets,
                runs=runs or runs_each(_RUNS_IN_ALL, subjects),
                seed=bench.seed,
                respondent=respondent,
            )
    summary = summarize_grid(bench.run(tasks))
    bench.report(summary, "Error in naming the best item, ± one standard error")
    panels = summary["problem"] + ", " + summary["respondent"] + " respondent"
    plot_curves(summary.assign(problem=panels), bench.path("png"))
