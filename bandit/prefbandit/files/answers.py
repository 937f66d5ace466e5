"""Recorded answers, from one file or many, as the table that `fit` takes."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from prefbandit.errors import InvalidInput
from prefbandit.files import cells
from prefbandit.files.formats import Row
from prefbandit.files.layout import PRESETS, Layout
from prefbandit.files.rows import Columns, RowReader
from prefbandit.files.spelling import Lookalikes, unified
from prefbandit.files.table import Dialect, Source, find_table, listed
from prefbandit.study.answers import Answer, answer_table
from prefbandit.study.items import Item

_LONGEST_USUAL_SECONDS = 200


@dataclass(frozen=True, eq=False)
class Recorded:
    answers: pd.DataFrame
    features: pd.DataFrame | None
    """By item, where the layout describes each side by its features."""
    notes: list[str]
    """What was left out or assumed, for the user to see."""
    items: Sequence[Item] | None = None
    """Items to rank, answered or not, with any texts that people read."""


def read_answers(
    paths: Source | Iterable[Source], layout: Layout | None = None, dialect: Dialect | None = None
) -> Recorded:
    """Read recorded answers into the table that `pb.fit` takes, in the order of their rows.

    Args:
        paths: One file or several. Of several, each that has no respondent column is one
            respondent's.
        layout: Which columns hold what, and what their codes mean, if those are not the usual ones.
        dialect: The encoding, decimal mark or sheet, where the file does not show them.
    """
    sources = [paths] if isinstance(paths, str | PathLike) else list(paths)
    answers: list[Answer] = []
    notes: list[str] = []
    features: dict[str, list[float]] = {}
    feature_names: list[str] = []
    lookalikes = None
    for source, owner in zip(sources, _owners(sources), strict=True):
        file = _AnswerFile(source, layout or Layout(), dialect or Dialect())
        answers += file.read(owner)
        notes += file.table.notes
        features.update(file.reader.features)
        feature_names = file.reader.feature_names
        lookalikes = lookalikes or file.lookalikes
    if not answers:
        raise InvalidInput("; ".join([f"no answers in {listed(list(map(str, sources)))}", *notes]))
    answers = unified(answers, lookalikes)
    table = pd.DataFrame(features.values(), pd.Index(features, name="item"), feature_names)
    return Recorded(answer_table(answers), table if features else None, notes)


class _AnswerFile:
    def __init__(self, source: Source, given: Layout, dialect: Dialect) -> None:
        layouts = [(layout, layout.required()) for layout in given.candidates()]

        def match(required: set[str], names: set[str]) -> int:
            return 100 * len(required & names) // len(required)

        self.table = table = find_table(
            source, lambda names: max(match(required, names) for _, required in layouts), dialect
        )
        names = set(map(cells.name_key, table.header))
        self._layout, _ = max(layouts, key=lambda candidate: match(candidate[1], names))
        votes = PRESETS["allourideas"]
        if votes.required() <= names:  # Invalid votes don't count, whatever columns are named.
            self._layout = self._layout.within(votes.where)
        self._at = Columns(table, self._layout)
        is_export = self._at.query is not None and self._at.excluded is not None
        self.lookalikes: Lookalikes | None = self._layout.lookalikes or (
            "keep" if is_export else None
        )
        self._rows = self._selected()
        self.reader = RowReader(table, self._layout, self._at, self._rows)

    def read(self, owner: str) -> list[Answer]:
        found = self._good_rows()
        self._leave_out([row for row, a in found if a.left == a.right], "with equal sides")
        found = [(row, answer) for row, answer in found if answer.left != answer.right]
        self._check_one_form(found)
        answers = [answer for _, answer in found]
        self._note_assumptions(found, owner)
        if self._at.respondent is None:
            answers = [answer._replace(respondent=owner) for answer in answers]
        return answers if self._at.loser is None else _with_even_sides(answers)

    def _selected(self) -> list[Row]:
        table, rows = self.table, self.table.rows
        for name, value in self._layout.where.items():
            column = table.column(name)
            key = str if column in (self._at.respondent, *self._at.items) else cells.value_key
            wanted = key(value)  # Ids must match exactly, other values as codes do.
            fits = [key(table.text(row, column)) == wanted for row in rows]
            others = [row for row, fit in zip(rows, fits, strict=True) if not fit]
            self._leave_out(others, f"whose {name} is not {value}")
            rows = [row for row, fit in zip(rows, fits, strict=True) if fit]
        if not self._layout.other_rows:
            return rows
        named = {row.line for row in rows if any(table.text(row, n) for n in self._at.items)}
        self._leave_out([row for row in rows if row.line not in named], "without items")
        return [row for row in rows if row.line in named]

    def _good_rows(self) -> list[tuple[Row, Answer]]:
        good, bad, causes = [], [], []
        for row in self._rows:
            try:
                good.append((row, self.table.read_row(row, self.reader)))
            except InvalidInput as error:
                bad.append(row)
                causes.append(str(error))
        if bad and not (self._layout.skip_bad_rows and good):
            others = f" (also bad: {self.table.places(bad[1:])})" if bad[1:] else ""
            raise InvalidInput(causes[0] + others)
        self.table.notes.extend(f"left out {cause}" for cause in causes)
        return good

    def _check_one_form(self, found: list[tuple[Row, Answer]]) -> None:
        """Pairs and yes/no answers may share a file; a pair that lost an item must not pass."""
        forms = {answer.right is None for _, answer in found if answer.choice != "skip"}
        for row, answer in found:
            if answer.right is None and forms == {False}:
                raise InvalidInput(f"{self.table.place(row)}: the right item is empty")

    def _note_assumptions(self, found: list[tuple[Row, Answer]], owner: str) -> None:
        at, notes = self._at, []
        times = [answer.seconds for _, answer in found if answer.seconds is not None]
        if at.time is None:
            notes.append("no times, so choices alone count; see --seconds and --milliseconds")
        elif at.per_second == 1 and times and statistics.median(times) > _LONGEST_USUAL_SECONDS:
            notes.append(
                f"the median time is {statistics.median(times):,.0f} s; "
                "if these are milliseconds, name the column with --milliseconds"
            )
        nameless = [row for row, answer in found if not answer.respondent]
        if at.respondent is None:
            person = repr(owner) if owner else "one person"
            notes.append(
                f"no respondent column, so all answers are from {person}; see --respondent"
            )
        elif 0 < len(nameless) < len(found):
            notes.append(f"no respondent on {self.table.places(nameless)}, taken as one person")
        self.table.notes.extend(f"{self.table.name}: {note}" for note in notes)

    def _leave_out(self, rows: list[Row], reason: str) -> None:
        if rows:
            count = f"{len(rows):,} row{'s' if len(rows) > 1 else ''}"
            places = self.table.places(rows)
            self.table.notes.append(f"{self.table.name}: left out {count} {reason} ({places})")


def _owners(sources: Sequence[Source]) -> list[str]:
    paths = [Path(source) for source in sources]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InvalidInput("a file is named twice, which would count its answers twice")
    if len(paths) == 1:
        return [""]
    stems = [path.stem for path in paths]
    return stems if len(set(stems)) == len(stems) else list(map(str, paths))


def _with_even_sides(answers: list[Answer]) -> list[Answer]:
    """Put half of each respondent's winners on the right, whatever the order of the rows.

    The file does not say where they stood. All on the left would look like blind clicking.
    The rows stay in their order, from which the model learns practice and memory.
    """
    evened = list(answers)
    keys = [(a.respondent, a.left, a.right, a.seconds or 0.0) for a in answers]
    for n in sorted(range(len(answers)), key=keys.__getitem__)[1::2]:
        answer = answers[n]
        evened[n] = answer._replace(left=str(answer.right), right=answer.left, choice="right")
    return evened
