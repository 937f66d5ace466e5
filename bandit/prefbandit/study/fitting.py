"""The adaptive method's estimate from answers that were recorded elsewhere."""

import math
from collections.abc import Iterator
from typing import cast

import pandas as pd

from prefbandit import checks
from prefbandit.adaptive import Adaptive
from prefbandit.errors import InvalidInput, Unsupported
from prefbandit.method import run_here
from prefbandit.settings import CHOICES, Choice, Form, Limits, Top
from prefbandit.study.answers import Answer
from prefbandit.study.items import Catalog, Item
from prefbandit.study.numbering import Numbering
from prefbandit.study.result import Contribution, Result, ResultJob


def fit(
    answers: pd.DataFrame,
    features: pd.DataFrame | None = None,
    *,
    items: "list[str] | tuple[str | Item, ...] | None" = None,
    top: Top = 1,
    method: Adaptive | None = None,
) -> Result:
    """Estimate from a table with columns left, right, choice, seconds and respondent.

    Only `left` and `choice` are needed; a row without `right` is a yes/no answer. Rows whose
    `excluded` is true don't count. Every row of `features` and every one of `items` is ranked,
    answered or not.
    """
    if not isinstance(method, Adaptive | None):
        raise Unsupported("method: fit takes pb.Adaptive(); GSE estimates only within a study")
    rows = list(checked_rows(answers))
    form: Form = "yes_no" if any(row.right is None for row in rows) else "pair"
    numbering = Numbering(_catalog(rows, features, items), form, top)
    learner = (method or Adaptive()).start(numbering.brief, Limits(), run_here)
    by_respondent: dict[str, list[Answer]] = {}
    for row in rows:
        by_respondent.setdefault(row.respondent, []).append(row)
        if not row.excluded:
            learner.observe(
                numbering.observation(row.left, row.right, row.choice, row.seconds, row.respondent)
            )
    contributions = []
    for name, own in by_respondent.items():
        counted = [row for row in own if not row.excluded] or own
        seconds = round(math.fsum(row.seconds or 0.0 for row in counted), 9)
        contributions.append(Contribution(name, len(counted), seconds, counted[0].excluded))
    names = (numbering.ids, numbering.feature_names)
    return ResultJob(learner.estimator(), *names, numbering.brief.top, contributions, None)()


def _catalog(rows: list[Answer], features: pd.DataFrame | None, items: object) -> Catalog:
    ids = {item for row in rows for item in (row.left, row.right) if item is not None}
    if items is not None:
        ids.update(Catalog.of(cast("list[str]", items)).ids)
    if isinstance(features, pd.DataFrame):
        features = features.set_axis([_id("features: an id", item) for item in features.index])
        ids.update(features.index)
    if not ids:
        raise InvalidInput("answers is empty; pass items= to rank items that have no answers yet")
    return Catalog.of(sorted(ids), features)


def checked_rows(table: pd.DataFrame) -> Iterator[Answer]:
    if not isinstance(table, pd.DataFrame):
        raise InvalidInput("answers must be a pandas DataFrame, such as study.answers()")
    columns = [_column(table, name) for name in Answer._fields if name != "query"]
    for label, *cells in zip(table.index, *columns, strict=True):
        try:
            yield _checked_row(*cells)
        except InvalidInput as error:
            raise type(error)(f"answers, row {label}: {error}") from None


def _column(table: pd.DataFrame, name: str) -> list[object]:
    """The column of this name in any letter case, with None for its missing values."""
    found = [n for n, title in enumerate(table.columns) if str(title).strip().lower() == name]
    if len(found) > 1:
        raise InvalidInput(f"answers has {len(found)} columns named {name!r}; keep one")
    if not found:
        if name in ("left", "choice"):
            raise InvalidInput(f"answers has no column {name!r}, only {list(table.columns)}")
        return [None] * len(table)
    column = table.iloc[:, found[0]]
    return column.astype(object).where(column.notna(), None).tolist()


def _checked_row(
    respondent: object,
    left: object,
    right: object,
    choice: object,
    seconds: object,
    excluded: object,
) -> Answer:
    left_id = _id("left", left)
    right_id = None if right in (None, "") else _id("right", right)
    if left_id == right_id:
        raise InvalidInput(f"{left_id!r} is on both sides; a pair needs two items")
    field = "choice without a right item" if right_id is None else "choice"
    word = choice.strip().lower() if isinstance(choice, str) else choice
    checks.check_option(field, word, CHOICES["yes_no" if right_id is None else "pair"])
    if excluded not in (None, True, False):
        raise InvalidInput(f"excluded must be True or False, not {excluded!r}")
    name = "" if respondent in (None, "") else _id("respondent", respondent)
    time = checks.check_seconds(seconds)
    return Answer(name, left_id, right_id, cast("Choice", word), time, "", bool(excluded))


def _id(field: str, value: object) -> str:
    """Whole numbers pass as ids, since that is how pandas reads a column of them."""
    if isinstance(value, int | float) and math.isfinite(value) and value == int(value):
        return str(int(value))
    if value in (None, ""):
        raise InvalidInput(f"{field} is empty")
    return checks.check_text(field, value)
