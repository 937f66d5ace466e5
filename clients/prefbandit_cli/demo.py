"""`prefbandit demo`."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from prefbandit.simulation import Person, Reply
from prefbandit_bench import comparison
from prefbandit_bench.runner import TaskRunner
from prefbandit_bench.tasks import seeded, study_seed
from prefbandit_cli import output
from prefbandit_cli.options import seed_option
from prefbandit_cli.output import print_line
from prefbandit_cli.results import headline, print_notes, print_result
from prefbandit_client import Page, Service, connect, simulator

_PAUSE_SECONDS = 0.2
"""Between answers on a terminal, and between looks at your own study."""
_YOUR_ANSWERS = 30


@click.command("demo")
@click.option("--me", is_flag=True, help="Answer a small study yourself, in your browser.")
@click.option("--browser/--no-browser", default=True, help="With --me, whether to open the page.")
@click.option(
    "--runs",
    type=click.IntRange(2),
    default=60,
    metavar="N",
    help="For each figure of the comparison.",
)
@seed_option("Another seed is another person.")
def command(me: bool, browser: bool, runs: int, seed: int) -> None:
    """Watch a server find a simulated person's favourite.

    It starts a server of its own on free ports, and leaves nothing behind.
    """
    # So that being terminated cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _own_server() as service:
        if me:
            _ask_me(service, browser, seed)
            return
        _watch(service, seed)
    _compare(runs, seed)
    print_line()
    print_line("Next: `prefbandit demo --me` to answer for yourself, or `prefbandit serve`.")


@contextmanager
def _own_server() -> Iterator[Service]:
    from prefbandit_server.run import running_server

    with running_server(workers=1) as server, connect(server.address, server.token) as service:
        yield service


def _watch(service: Service, seed: int) -> None:
    rng = seeded(seed, "demo")
    problem = comparison.snack_problem(rng)
    study = simulator.create_study(service, problem, seed=study_seed(rng))
    print_line(
        f"A simulated person has a favourite among {len(problem.items)} snacks: {problem.best}."
    )
    print_line(f"The gRPC server at {service.address} must find it from their choices and times,")
    print_line("and stops when it is 95% sure, or when more answers would barely improve its pick.")
    print_line()
    print_line(f"{'':4}{'question':22}{'choice':9}{'seconds':>7}   {'leader':9}confidence")

    def show(reply: Reply) -> None:
        query, result = reply.query, study.result()
        chosen = query.left if reply.choice == "left" else query.right
        sure = result.confidence or 0.0
        print_line(
            f"{result.answers:<4}{f'{query.left} or {query.right}?':22}{chosen:9}"
            f"{reply.seconds:7.1f}   {result.best:9}{sure:4.0%} {'#' * round(20 * sure)}"
        )
        if sys.stdout.isatty():
            time.sleep(_PAUSE_SECONDS)

    simulator.simulate(study, [Person.of(problem, rng)], on_answer=show)
    result = study.result()
    verdict = "That is" if problem.is_best(result.best) else f"That is wrong: {problem.best} is"
    print_line()
    print_line(f"{headline(result)}, after {result.answers} answers in {result.seconds:.0f} s.")
    print_notes(result)
    print_line(f"{verdict} their favourite.")


def _compare(runs: int, seed: int) -> None:
    print_line()
    budget = comparison.BUDGET_SECONDS
    print_line(f"What do the times add? The same engine, run here on {runs} such people for")
    print_line(f"{budget} s each, names the favourite this often (± one standard error):")
    print_line()
    with output.progress_bar() as bar:
        line = bar.add_task("studies")
        runner = TaskRunner(
            progress=lambda done, total: bar.update(line, completed=done, total=total)
        )
        summary = comparison.summarize_comparison(
            runner.run(comparison.comparison_tasks(runs, seed))
        )
    rows = []
    for form, question in (("pair", "this or that?"), ("yes_no", "this, yes or no?")):
        row = summary.loc[form]
        shares = [
            f"{row[name]:.0%} ± {row[f'{name}_se']:.0%}" for name in ("adaptive", "choices-only")
        ]
        clear = abs(row["gain"]) > 2 * row["gain_se"]
        gain = f"{100 * row['gain']:+.0f} ± {100 * row['gain_se']:.0f} points"
        rows.append((question, *shares, gain + ("" if clear else ", within noise")))
    output.print_table(["question", "choices and times", "choices only", "gain"], rows)
    print_line()
    print_line("Times say most where choices are one-sided, as when most snacks get a yes.")


def _ask_me(service: Service, browser: bool, seed: int) -> None:
    page = Page(
        title="Your favourite snack",
        question="Which would you rather eat now?",
        id_parameter="name",
    )
    study = service.create_study(
        comparison.SNACKS,
        personal=True,
        confidence=0.95,
        max_answers=_YOUR_ANSWERS,
        seed=seed,
        page=page,
    )
    url = study.respondent_url.replace("#", "?name=you#", 1)
    print_line(f"Answer here:  {url}")
    print_line(f"Results:      {study.results_url}")
    output.say(
        f"It takes at most {_YOUR_ANSWERS} answers. Ctrl-C ends the demo, and nothing is kept."
    )
    if browser:
        click.launch(url)
    with suppress(KeyboardInterrupt):
        while not study.status("you").ended:
            time.sleep(_PAUSE_SECONDS)
        print_line()
        print_result(study.result("you"))
        output.say("The results page stays up until you press Ctrl-C.")
        while True:
            time.sleep(60)
