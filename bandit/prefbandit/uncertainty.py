"""How far utilities may be off."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from prefbandit.arrays import Floats, Ints

_NODES = np.linspace(-3.5, 3.5, 21)
_WEIGHTS = np.exp(-0.5 * _NODES**2) / np.exp(-0.5 * _NODES**2).sum()
_TAILS = np.array([[0.025], [0.975]])
_BISECTIONS = 24


class Errors(NamedTuple):
    """The utilities' Gaussian errors, with covariance `loadings @ loadings.T + diag(own_sd²)`."""

    loadings: Floats
    """(items, factors). There are fewer factors than items only on long lists."""
    own_sd: Floats
    """(items,)"""
    scale_sd: float = 0.0
    """All the utilities, with their errors, are also in doubt by one factor. This is its log's sd.

    It widens intervals, and leaves the order of the items as sure as it was.
    """

    def of(self, items: Ints) -> "Errors":
        """Those of some items, in the order given."""
        return self._replace(loadings=self.loadings[items], own_sd=self.own_sd[items])

    def interval(self, mean: Floats, sd: Floats) -> Floats:
        """(2, n): the ends of 95% intervals for (n,) utilities or gaps with Gaussian errors."""
        factors = np.exp(self.scale_sd * _NODES)[:, None, None]
        ends = factors * (mean + ndtri(_TAILS) * sd)
        low, high = ends.min(axis=0), ends.max(axis=0)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            below = np.tensordot(_WEIGHTS, ndtr((middle / factors - mean) / (sd + 1e-12)), 1)
            low, high = np.where(below < _TAILS, [middle, high], [low, middle])
        interval: Floats = (low + high) / 2
        return interval
