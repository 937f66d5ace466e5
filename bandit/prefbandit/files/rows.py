"""One row of an answers file, read by its layout."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile

from prefbandit import checks
from prefbandit.errors import InvalidInput
from prefbandit.files import cells
from prefbandit.files.formats import Row
from prefbandit.files.layout import CHOICE_WORDS, Layout, option
from prefbandit.files.table import Table
from prefbandit.settings import CHOICES, Choice
from prefbandit.study.answers import Answer


class Columns:
    """Where a layout's columns stand in one table."""

    def __init__(self, table: Table, layout: Layout) -> None:
        def find(role: str, by_default: bool = False) -> int | None:
            if name := getattr(layout, role):
                return table.column(name, f"name the column with {option(role)}")
            return table.find(role) if by_default else None

        self.left = find("left")
        self.right = find("right", by_default=bool(layout.left))
        self.choice = find("choice")
        self.winner = find("winner")
        self.loser = find("loser")
        self.respondent = find("respondent", by_default=True)
        self.query = table.find("query")
        self.excluded = table.find("excluded")
        self.left_features = [table.column(name) for name in layout.left_features]
        self.right_features = [table.column(name) for name in layout.right_features]
        seconds = find("seconds", by_default=not layout.milliseconds)
        self.time = seconds if seconds is not None else find("milliseconds", by_default=True)
        self.per_second = 1 if seconds is not None else 1000

    @property
    def items(self) -> list[int]:
        named = (self.left, self.right, self.winner, self.loser)
        return [n for n in (*named, *self.left_features, *self.right_features) if n is not None]


class RowReader:
    """Some of a cell's meaning, such as its decimal mark, shows only across all of `rows`."""

    def __init__(self, table: Table, layout: Layout, at: Columns, rows: Sequence[Row]) -> None:
        self._table, self._layout, self._at = table, layout, at
        numeric = [*at.left_features, *at.right_features, *([] if at.time is None else [at.time])]
        self._number: dict[int, Callable[[Row], float | None]] = {
            column: table.number_reader(column, rows) for column in numeric
        }
        self._labels = _labels(table, layout)
        choices = {cells.value_key(table.text(row, at.choice)) for row in rows}
        self._choices_name_items = not layout.codes and not choices <= {*CHOICE_WORDS}
        self.feature_names = _feature_names(layout)
        self.features: dict[str, list[float]] = {}

    def __call__(self, row: Row) -> Answer:
        table, at = self._table, self._at
        left, right = self._sides(row)
        choice = "left" if at.loser is not None else self._choice(row, left, right)
        respondent = checks.check_text("respondent", table.text(row, at.respondent))
        sides = (self._labels.get(left, left), right and self._labels.get(right, right))
        query = table.text(row, at.query)
        return Answer(respondent, *sides, choice, self._seconds(row), query, self._excluded(row))

    def _sides(self, row: Row) -> tuple[str, str | None]:
        at = self._at
        if at.left_features:
            right = self._described(row, at.right_features) if at.right_features else None
            return self._described(row, at.left_features), right
        first, second = (at.left, at.right) if at.loser is None else (at.winner, at.loser)
        left, right = self._item(row, first), self._item(row, second, optional=at.loser is None)
        if left == right:
            raise InvalidInput(f"{cells.shown(left)} is on both sides; a pair needs two items")
        return left, right or None

    def _item(self, row: Row, column: int | None, optional: bool = False) -> str:
        item = checks.check_text("an item's id", self._table.text(row, column))
        if column is not None and not optional and not item.strip():
            raise InvalidInput(
                f"{self._table.header[column]} is empty; "
                "if some rows are not answers, pick those that are with --where"
            )
        return item

    def _described(self, row: Row, columns: list[int]) -> str:
        values = []
        for column in columns:
            if (value := self._number[column](row)) is None:
                raise InvalidInput(f"{self._table.header[column]} is empty")
            values.append(value)
        pairs = zip(self.feature_names, values, strict=True)
        item = " ".join(f"{name}={value + 0.0:.15g}" for name, value in pairs)
        self.features[item] = values
        return item

    def _choice(self, row: Row, left: str, right: str | None) -> Choice:
        by_winner = self._at.winner is not None
        cell = self._table.text(row, self._at.winner if by_winner else self._at.choice)
        names_item = by_winner or (self._choices_name_items and not cells.is_number(cell))
        if names_item and right is not None and cell in (left, right):
            return "left" if cell == left else "right"
        key = cells.value_key(cell)
        word = self._layout.codes.get(key, key)
        allowed = CHOICES["yes_no" if right is None else "pair"]
        for choice in allowed:
            if choice == word:
                return choice
        if by_winner:
            raise InvalidInput(f"the winner {cells.shown(cell)} is on neither side")
        if word in CHOICE_WORDS and right is None:
            raise InvalidInput(
                f"choice is {word!r}, but there is no right item; "
                "fill it in, or name its column with --right"
            )
        if not cell:
            raise InvalidInput("choice is empty; write skip where no answer was given")
        raise InvalidInput(
            f"choice {cells.shown(cell)} is not one of {', '.join(allowed)}; "
            f"say what it means with --code {key[:20]}=MEANING"
        )

    def _seconds(self, row: Row) -> float | None:
        if self._at.time is None or (time := self._number[self._at.time](row)) is None:
            return None
        return checks.check_seconds(time / self._at.per_second)

    def _excluded(self, row: Row) -> bool:
        cell = self._table.text(row, self._at.excluded)
        if cells.is_missing(cell):
            return False
        excluded = {"0": False, "1": True}.get(cells.value_key(cell), cells.flag(cell))
        if excluded is None:
            raise InvalidInput(f"excluded must be true or false, not {cells.shown(cell)}")
        return excluded


def _labels(table: Table, layout: Layout) -> dict[str, str]:
    """Names by id. Two ideas may have the same words, and are still two."""
    names: dict[str, str] = {}
    for id_column, name_column in layout.labels.items():
        key, name = table.column(id_column), table.column(name_column)
        names.update((table.text(row, key), table.text(row, name)) for row in table.rows)
    uses = Counter(names.values())
    return {k: name if uses[name] == 1 else f"{name} ({k})" for k, name in names.items() if name}


def _feature_names(layout: Layout) -> list[str]:
    """What a feature's two columns share: `price` of `left_price` and `right_price`."""
    names = []
    for left, right in zip(layout.left_features, layout.right_features, strict=False):
        start, end = _shared_start(left, right), _shared_start(left[::-1], right[::-1])[::-1]
        if left.lower().endswith(f"lef{end.lower()}"):
            end = end[1:]  # "left" and "right" share their last letter.
        names.append((start + end).strip("_-. "))
    distinct = all(names) and len(set(names)) == len(layout.left_features)
    return names if distinct else list(layout.left_features)


def _shared_start(one: str, other: str) -> str:
    same = takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
    return "".join(letter for letter, _ in same)
