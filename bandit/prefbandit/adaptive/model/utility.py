"""Turns features into the columns that the model puts one prior on."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from prefbandit.arrays import Floats
from prefbandit.method import Brief

WIDE_EMBEDDING = 33
"""From this many features on, they are taken to share one unit, and keep their geometry."""
MAX_COMPONENTS = 256


@dataclass(frozen=True, eq=False)
class Basis:
    columns: Floats
    """A row for each item, then a row of zeros, which index −1 (nothing) selects.

    The features' components come first, with a mean squared norm of 1. In a yes/no study a
    column of ones follows, for how much the items are liked on the whole.
    """
    to_weights: Floats | None
    """From the components' coefficients to θ in the caller's units."""
    components: int

    @classmethod
    def of(cls, brief: Brief) -> "Basis":
        """Made once for a brief, which all the learners of a personal study share."""
        if brief not in _MADE:
            _MADE[brief] = cls._make(brief)
        return _MADE[brief]

    @classmethod
    def _make(cls, brief: Brief) -> "Basis":
        columns, to_weights = np.zeros((brief.size, 0)), None
        if brief.features is not None:
            columns, to_weights = _components(brief.features)
        components = columns.shape[1]
        if brief.form == "yes_no":
            columns = np.column_stack([columns, np.ones(brief.size)])
        return cls(np.vstack([columns, np.zeros(columns.shape[1])]), to_weights, components)

    @property
    def items(self) -> int:
        return len(self.columns) - 1


_MADE: WeakKeyDictionary[Brief, Basis] = WeakKeyDictionary()


def _components(features: Floats) -> tuple[Floats, Floats]:
    items, width = features.shape
    wide = width >= WIDE_EMBEDDING
    # Dividing by the largest value first keeps the squares of extreme units finite.
    magnitude = np.abs(features).max(axis=None if wide else 0)
    unit = np.where(magnitude > 0, magnitude, 1.0) * np.ones(width)
    centred = features / unit
    centred -= centred.mean(axis=0)
    spread = centred.std(axis=0)
    varies = spread > 1e-12
    rescale = varies / (1.0 if wide else np.where(varies, spread, 1.0))
    left, singular, right = np.linalg.svd(centred * rescale, full_matrices=False)
    rank = min(int((singular > 1e-6 * singular[0]).sum()), MAX_COMPONENTS)
    left, singular, right = left[:, :rank], singular[:rank], right[:rank]
    # The decomposition's signs are arbitrary; these depend on neither units nor the columns' order.
    signs = np.where(np.sqrt(np.arange(items)) @ left < 0, -1.0, 1.0)
    left, right = left * signs, right * signs[:, None]
    # Standardised features make a prior too sure that their minor directions don't matter, and
    # whitened ones forget that those usually matter less. This is half way between.
    lengths = singular if wide else np.sqrt(singular)
    lengths = lengths * np.sqrt(items / (lengths @ lengths or 1.0))
    return left * lengths, (rescale / unit)[:, None] * right.T * (lengths / singular)
