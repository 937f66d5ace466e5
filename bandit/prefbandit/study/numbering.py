"""Translates between a caller's ids and the item numbers that methods work with."""

import numpy as np

from prefbandit.errors import InvalidInput
from prefbandit.method import NOTHING, Brief, Observation, Pair, pair_of
from prefbandit.settings import Choice, Form, Top, check_top
from prefbandit.study.items import Catalog
from prefbandit.study.rows import Columns

_SIGNS: dict[Choice, int | None] = {
    "left": 1,
    "yes": 1,
    "right": -1,
    "no": -1,
    "tie": 0,
    "skip": None,
}


class Numbering:
    """Sorting the ids is what keeps the caller's order of items from changing any result."""

    def __init__(self, catalog: Catalog, form: Form, top: Top) -> None:
        given = catalog.ids
        if len(given) < 2:
            raise InvalidInput(f"items: there must be at least two to compare, not {len(given)}")
        order = sorted(range(len(given)), key=given.__getitem__)
        self.ids = [given[row] for row in order]
        self.feature_names = catalog.feature_names
        features = None if catalog.features is None else catalog.features[order]
        characters = np.array([len(item.text or item.id) for item in catalog.items])[order]
        self.brief = Brief(len(given), features, form, check_top(top, len(given)), characters)
        self._numbers: dict[str | None, int] = {item: n for n, item in enumerate(self.ids)}
        self._numbers[None] = NOTHING

    def pair(self, left: str, right: str | None) -> Pair:
        return pair_of(self._numbers[left], self._numbers[right])

    def observation(
        self,
        left: str,
        right: str | None,
        choice: Choice,
        seconds: float | None,
        respondent: str,
        stage: int = 0,
    ) -> Observation:
        numbers = self._numbers
        return Observation(
            numbers[left], numbers[right], _SIGNS[choice], seconds, respondent, stage
        )

    def numbered(self, rows: Columns) -> tuple[list[int], list[int], list[int | None]]:
        """A table's columns left, right and choice, as observations have them."""
        left, right = ([self._numbers[item] for item in ids] for ids in (rows.left, rows.right))
        return left, right, [_SIGNS[choice] for choice in rows.choice]
