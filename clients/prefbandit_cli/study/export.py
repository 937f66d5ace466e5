"""`prefbandit study export`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import click

from prefbandit import InvalidInput, files
from prefbandit_cli.output import say
from prefbandit_cli.study import common
from prefbandit_client import RemoteStudy


def _preferences(study: RemoteStudy) -> str:
    answers, result = study.answers(), cache(study.result)
    text = files.preferences_jsonl(
        answers,
        lambda respondent: result(respondent if study.personal else None),
        study.list_items(images=False),
        study.page.question,
    )
    if left_out := len(answers) - text.count("\n"):
        say(f"left out {left_out:,} of {len(answers):,} answers: ties, skips and excluded ones")
    return text


_FORMATS: dict[str, Callable[[RemoteStudy], str]] = {
    "csv": lambda study: files.answers_csv(study.answers()),
    "jsonl": lambda study: files.answers_jsonl(study.answers()),
    "preferences": _preferences,
    "items": lambda study: files.items_csv(study.list_items(images=False), study.features),
}


@click.command()
@common.on_study
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="-",
    help="The file to write.",
)
@click.option(
    "--format",
    "kind",
    type=click.Choice(list(_FORMATS)),
    help="Answers as csv (the default) or jsonl; preferences, as chosen/rejected JSON Lines with "
    "a margin; or the items with their features.",
)
def export(study: RemoteStudy, output: Path, kind: str | None) -> None:
    """Write a study's answers, in a form that `prefbandit fit` reads."""
    suffix = output.suffix.lower()
    if suffix in (".xlsx", ".xls", ".tsv", ".json"):
        raise InvalidInput(
            f"--output: exports are .csv, which Excel opens, or .jsonl, not {suffix}"
        )
    text = _FORMATS[kind or ("jsonl" if suffix == ".jsonl" else "csv")](study)
    with click.open_file(output, "wb") as file:
        file.write(text.encode())
