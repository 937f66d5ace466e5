"""The prior's variances, and how they are learned."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from prefbandit.adaptive.model.utility import Basis
from prefbandit.arrays import Floats

FEATURES, LEVEL, RESIDUAL = range(3)

# Before any answer, items are thought to differ by about 2 logits, and features to explain nearly
# all of that or to leave a third. The first guess is worth one degree of freedom, the others two.
# Every fit comes at the unexplained share from above, so as not to miss a larger one.
_ITEM_VARIANCE = 2.0**2
_SCALE_FREEDOM = 1.0
_FREEDOM = 2.0
_UNEXPLAINED = 0.003
_UNEXPLAINED_AT_FIRST = 0.25
_POORLY_EXPLAINED = 0.5
_POOR_FEATURE_ODDS = 0.125
_TASTE_SHARE = 0.5
_MOST_VARIANCE = 400.0


class Usage(NamedTuple):
    """By kind of term: the sum of squared estimates, and how many the answers have pinned down."""

    squares: Floats
    freedom: Floats


@dataclass(frozen=True, eq=False)
class PriorVariances:
    """Variances by kind of term: the crowd's utilities, and each member's departure from them."""

    shared: Floats
    taste: Floats
    has_features: bool
    kinds: Floats
    """A 0/1 matrix of basis columns by kind."""

    @classmethod
    def before_answers(cls, basis: Basis) -> "PriorVariances":
        shared = _ITEM_VARIANCE * np.array([1, 1, _UNEXPLAINED_AT_FIRST if basis.components else 1])
        kind = np.where(np.arange(basis.columns.shape[1]) < basis.components, FEATURES, LEVEL)
        return cls(shared, _TASTE_SHARE * shared, basis.components > 0, np.eye(3)[kind])

    def usage(self, columns: Usage, residual_squares: float, residual_freedom: float) -> Usage:
        usage = Usage(columns.squares @ self.kinds, columns.freedom @ self.kinds)
        usage.squares[RESIDUAL], usage.freedom[RESIDUAL] = residual_squares, residual_freedom
        return usage

    def improved(self, shared: Usage, taste: Usage) -> "PriorVariances":
        """MacKay's fixed-point step towards the variances with the most evidence."""
        guess, freedom = np.full(3, _ITEM_VARIANCE), np.full(3, _SCALE_FREEDOM)
        taste_guess = _TASTE_SHARE * guess
        if self.has_features:
            guess[RESIDUAL], freedom[RESIDUAL] = _UNEXPLAINED * self.shared[FEATURES], _FREEDOM
            taste_guess[RESIDUAL] *= _UNEXPLAINED_AT_FIRST
        return PriorVariances(
            _variance(shared, guess, freedom),
            _variance(taste, taste_guess, _FREEDOM),
            self.has_features,
            self.kinds,
        )

    def with_poor_features(self) -> "PriorVariances | None":
        """The same, if features left much unexplained. None where they already do."""
        residual = _POORLY_EXPLAINED * self.shared[FEATURES]
        if not self.has_features or self.shared[RESIDUAL] >= residual:
            return None
        return replace(self, shared=np.array([*self.shared[:RESIDUAL], residual]))

    def odds_of_poor_features(self) -> float:
        """The prior's log odds of `with_poor_features` against these spreads."""
        excess = self.shared[RESIDUAL] / (_UNEXPLAINED * self.shared[FEATURES])
        return float(np.log(_POOR_FEATURE_ODDS) + _FREEDOM / 2 * (np.log(excess) + 1 / excess - 1))


def _variance(usage: Usage, guess: Floats, freedom: Floats | float) -> Floats:
    variance = (usage.squares + freedom * guess) / (usage.freedom + freedom)
    return np.minimum(variance, _MOST_VARIANCE)
