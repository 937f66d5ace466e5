"""Utilities: linear in the features, plus a smooth function of them, plus an item's residual."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtri

from prefbandit.arrays import Floats, Ints
from prefbandit.method import Brief

LINEAR, SMOOTH, LEVEL = range(3)

WIDE_EMBEDDING = 33
"""From this many features on, they are taken to share one unit, and keep their geometry."""
MAX_LINEAR = 256
MAX_SMOOTH = 48
_KERNEL_TOLERANCE = 1e-4

_NORMAL_QUANTILES = ndtri((np.arange(400) + 0.5) / 400)


@dataclass(frozen=True, eq=False)
class Basis:
    columns: Floats
    """(items + 1, columns). The last row, of zeros, is nothing's.

    The linear columns come first and then the smooth ones, each group with a mean squared norm
    of 1. In a yes/no study a column of ones follows, for the level of all the items.
    """
    group: Ints
    """(columns,): LINEAR, SMOOTH or LEVEL."""
    to_weights: Floats | None
    """(features, linear columns): from their coefficients to θ in the caller's units."""

    @classmethod
    def of(cls, brief: Brief) -> "Basis":
        """Made once for a brief, which all the learners of a personal study share."""
        if brief not in _MADE:
            _MADE[brief] = cls._make(brief)
        return _MADE[brief]

    @classmethod
    def _make(cls, brief: Brief) -> "Basis":
        linear = smooth = np.zeros((brief.size, 0))
        to_weights = None
        if brief.features is not None:
            standard, linear, to_weights = _linear(brief.features)
            smooth = _smooth(standard) if linear.size else smooth
        groups = [linear, smooth, np.ones((brief.size, int(brief.form == "yes_no")))]
        columns = np.pad(np.hstack(groups), ((0, 1), (0, 0)))
        return cls(columns, np.repeat(range(3), [part.shape[1] for part in groups]), to_weights)

    @property
    def items(self) -> int:
        return len(self.columns) - 1

    def has(self, group: int) -> bool:
        return bool((self.group == group).any())


_MADE: WeakKeyDictionary[Brief, Basis] = WeakKeyDictionary()


def crowd_scale(taste_variance: float) -> float:
    """The factor from a typical member's logits to the crowd's, in which a gap of 1 wins 73%.

    Args:
        taste_variance: Of a member's departure from the crowd's gap between two items.
    """
    tastes = np.sqrt(taste_variance) * _NORMAL_QUANTILES
    return 1 / brentq(lambda gap: expit(gap + tastes).mean() - expit(1), 0.5, 3 + tastes[-1])


def _linear(features: Floats) -> tuple[Floats, Floats, Floats]:
    """The standardised features' principal components, the columns, and `to_weights`."""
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
    rank = min(int((singular > 1e-6 * singular[0]).sum()), MAX_LINEAR)
    left, singular, right = left[:, :rank], singular[:rank], right[:rank]
    # The decomposition's signs are arbitrary; these depend on neither units nor the columns' order.
    signs = np.where(np.sqrt(np.arange(items)) @ left < 0, -1.0, 1.0)
    left, right = left * signs, right * signs[:, None]
    # Standardised features make a prior too sure that their minor directions don't matter, and
    # whitened ones forget that those usually matter less. This is half way between.
    lengths = singular if wide else np.sqrt(singular)
    lengths = lengths * np.sqrt(items / (lengths @ lengths or 1.0))
    to_weights = (rescale / unit)[:, None] * right.T * (lengths / singular)
    return left * singular, left * lengths, to_weights


def _smooth(points: Floats) -> Floats:
    """Columns for a squared-exponential kernel, by pivoted Cholesky (Harbrecht et al. 2012).

    Its length is the points' root mean square distance from their centre. What a straight line
    can fit is taken out, so that θ remains the utilities' overall slope.
    """
    items = len(points)
    points = points * np.sqrt(items) / np.linalg.norm(points)
    factor, unexplained = np.zeros((MAX_SMOOTH + points.shape[1] + 1, items)), np.ones(items)
    for rank in range(len(factor)):
        # Rounded, so that ties go to the same item in any units.
        pivot = int(unexplained.round(9).argmax())
        if unexplained[pivot] < _KERNEL_TOLERANCE:
            break
        kernel = np.exp(-0.5 * np.square(points - points[pivot]).sum(axis=1))
        factor[rank] = (kernel - factor[:, pivot] @ factor) / np.sqrt(unexplained[pivot])
        unexplained -= factor[rank] ** 2
    straight = np.linalg.qr(np.column_stack([np.ones(items), points])).Q
    curved = factor.T - straight @ (factor @ straight).T
    left, singular, _ = np.linalg.svd(curved, full_matrices=False)
    rank = min(int((singular**2 > 1e-6 * items).sum()), MAX_SMOOTH)
    lengths = singular[:rank] * np.sqrt(items / (singular[:rank] @ singular[:rank] or 1.0))
    columns: Floats = left[:, :rank] * lengths
    return columns
