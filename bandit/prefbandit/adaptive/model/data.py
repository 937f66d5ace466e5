"""Observations as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prefbandit.arrays import Floats, Ints
from prefbandit.method import Observation


@dataclass(frozen=True, eq=False)
class Data:
    """Every answer that is not a skip."""

    left: Ints
    right: Ints
    choice: Floats
    seconds: Floats
    """NaN where the time is unknown or not used."""
    respondent: Ints
    names: tuple[str, ...]

    @classmethod
    def of(cls, observations: Sequence[Observation]) -> "Data":
        names = tuple(sorted({seen.respondent for seen in observations}))
        numbers = {name: number for number, name in enumerate(names)}
        return cls(
            np.array([seen.left for seen in observations], dtype=np.intp),
            np.array([seen.right for seen in observations], dtype=np.intp),
            np.array([seen.choice for seen in observations], dtype=np.float64),
            np.array([seen.seconds for seen in observations], dtype=np.float64),
            np.array([numbers[seen.respondent] for seen in observations], dtype=np.intp),
            names,
        )

    def __len__(self) -> int:
        return len(self.left)

    @property
    def is_crowd(self) -> bool:
        return len(self.names) > 1

    def by_respondent(self, values: Floats) -> Floats:
        sums = np.bincount(self.respondent, values, len(self.names))
        return sums.astype(np.float64, copy=False)
