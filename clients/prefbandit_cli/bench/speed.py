import click

from prefbandit_bench import speed
from prefbandit_bench.summary import summarize
from prefbandit_cli.bench._suite import Bench, pick_option, runs_option, suite


@click.command("speed")
@pick_option("row", [*speed.LENGTHS, *speed.SIZES])
@click.option(
    "--answers",
    type=click.IntRange(100),
    default=10_000,
    metavar="N",
    help="Answers in the rows person and crowd; the others get a tenth.",
)
@runs_option(3, "Runs for each row.")
@suite("speed", timed=True)
def command(bench: Bench, rows: list[str], answers: int, runs: int) -> None:
    """The cost of ask and tell, by answers and by items."""
    tasks = []
    for row in rows:
        if row in speed.LENGTHS:
            tasks += speed.length_tasks(row, answers, runs, bench.seed)
    if tasks:
        table = bench.run(tasks, "answers")
        title = f"CPU time of ask and tell, near answers {answers // 10:,} and {answers:,}"
        bench.report(summarize(table, ["respondents"], list(table.columns[2:])), title, "answers")
    if sizes := [row for row in rows if row in speed.SIZES]:
        tasks = [
            speed.size_task(row, answers // 10, run, bench.seed)
            for run in range(1, runs + 1)
            for row in dict.fromkeys([speed.REFERENCE_SIZE, *sizes])
        ]
        table = bench.run(tasks, "items")
        reference = table.groupby("run")["mean_ms"].transform("first")
        table.insert(3, f"to_{speed.REFERENCE_SIZE}_items", table["mean_ms"] / reference)
        title = f"CPU time of ask and tell over {answers // 10:,} answers, and peak memory"
        bench.report(summarize(table, ["items"], list(table.columns[2:])), title, "items")
