"""A result, for people."""

import click

from prefbandit import Result
from prefbandit.settings import Top
from prefbandit_cli.output import print_line, print_table

ENDINGS = {
    "budget_seconds": "its budget of seconds is spent",
    "max_answers": "it has all the answers it asked for",
    "confidence": "it reached the confidence asked for",
    "close_enough": "more answers would barely improve the pick",
    "respondent_answers": "its respondent has given all the answers that are asked of one person",
    "respondent_seconds": "its respondent has given all the time that was asked of one person",
    "excluded": "the respondent is excluded",
}
_RESPONDENTS_SHOWN = 20


class TopType(click.ParamType[Top]):
    name = "K|all"

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> Top:
        if str(value).lower() == "all":
            return "all"
        if not str(value).isdecimal():
            self.fail(f"{value!r} is neither a whole number nor 'all'", param, ctx)
        return int(str(value))


top_option = click.option(
    "--top", type=TopType(), default=1, help="How many winners to find, or all for a ranking."
)


def print_result(result: Result) -> None:
    print_line(headline(result))
    if result.answers:
        print_line(_basis(result))
    if result.ended:
        print_line(f"The study has ended: {ENDINGS[result.ended]}.")
    print_line()
    ranking = result.ranking.dropna(axis="columns", how="all")
    rows = [(rank, *row) for rank, row in enumerate(ranking.itertuples(), start=1)]
    print_table(["rank", "item", *ranking.columns], rows)
    if result.weights is not None:
        print_line()
        print_table(["feature", "weight"], result.weights.items())
    if any(result.respondents.index):
        print_line()
        _print_respondents(result)


def headline(result: Result) -> str:
    if not result.answers:
        return "No answers yet."
    if len(result.top) == 1:
        claim, sure_of = f"Best: {result.best}", ""
    elif len(result.top) == len(result.ranking):
        claim, sure_of = f"Best: {result.best}", " in the whole order"
    else:
        claim, sure_of = f"Best {len(result.top)}: {', '.join(result.top)}", ""
    if result.confidence is None:
        return claim
    percent = "over 99.9%" if result.confidence > 0.999 else f"{result.confidence:.1%}"
    return f"{claim} (confidence {percent}{sure_of})"


def _basis(result: Result) -> str:
    spent = f"{result.answers:,} answers"
    if result.seconds:
        spent += f" in {result.seconds:,.0f} s"
    if result.scope == "crowd":
        counted = int((~result.respondents["excluded"]).sum())
        return f"{spent} from {counted:,} respondents; it speaks of the crowd that they come from."
    return f"{spent}; it speaks of one person."


def _print_respondents(result: Result) -> None:
    table = result.respondents.sort_values(
        ["excluded", "engagement"], ascending=[False, True], kind="stable"
    )
    table = table.dropna(axis="columns", how="all")
    table["excluded"] = table["excluded"].map({True: "excluded", False: ""})
    names = {"engagement_low": "low", "engagement_high": "high", "excluded": ""}
    header = ["respondent", *(names.get(name, name) for name in table.columns)]
    print_table(header, table.head(_RESPONDENTS_SHOWN).itertuples())
    if (more := len(table) - _RESPONDENTS_SHOWN) > 0:
        print_line(f"... and {more:,} more, none less engaged; --json lists them all.")
