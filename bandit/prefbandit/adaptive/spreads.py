"""The prior's variances, and how they are learned."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prefbandit.adaptive.basis import Basis
from prefbandit.arrays import Floats

FEATURES, LEVEL, RESIDUAL = range(3)

# Before any answer, items are thought to differ by about 2 logits, and features to explain most
# of that. Each guess is worth a degree of freedom or two.
_ITEM_VARIANCE = 4.0
_UNEXPLAINED = 0.25
_PRIOR_FREEDOM = np.array([2.0, 2.0, 2.0])
_TASTE_SHARE = 0.5
_MOST_VARIANCE = 400.0


class Usage(NamedTuple):
    """By kind of term: the sum of squared estimates, and how many the answers have pinned down."""

    squares: Floats
    freedom: Floats


@dataclass(frozen=True, eq=False)
class Spreads:
    """Variances by kind of term: the crowd's utilities, and each member's departure from them."""

    shared: Floats
    taste: Floats
    guess: Floats
    kinds: Floats
    """A 0/1 matrix of basis columns by kind."""

    @classmethod
    def before_answers(cls, basis: Basis) -> "Spreads":
        guess = _ITEM_VARIANCE * np.array([1.0, 1.0, _UNEXPLAINED if basis.components else 1.0])
        kind = np.where(np.arange(basis.columns.shape[1]) < basis.components, FEATURES, LEVEL)
        return cls(guess, _TASTE_SHARE * guess, guess, np.eye(3)[kind])

    def usage(self, columns: Usage, residual_squares: float, residual_freedom: float) -> Usage:
        usage = Usage(columns.squares @ self.kinds, columns.freedom @ self.kinds)
        usage.squares[RESIDUAL], usage.freedom[RESIDUAL] = residual_squares, residual_freedom
        return usage

    def improved(self, shared: Usage, taste: Usage) -> "Spreads":
        """MacKay's fixed-point step towards the variances with the most evidence."""
        return Spreads(
            _variance(shared, self.guess),
            _variance(taste, _TASTE_SHARE * self.guess),
            self.guess,
            self.kinds,
        )


def _variance(usage: Usage, guess: Floats) -> Floats:
    variance = (usage.squares + _PRIOR_FREEDOM * guess) / (usage.freedom + _PRIOR_FREEDOM)
    return np.minimum(variance, _MOST_VARIANCE)
