"""Hyperpriors on each parameter's population: a normal's location and spread, truncated at 0."""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Protocol

import numpy as np

from prefbandit.arrays import Floats

PriorName = Literal["weak", "paper"]


class LogPrior(NamedTuple):
    """By parameter: the log density up to a constant, and its slopes."""

    value: Floats
    by_location: Floats
    by_spread: Floats


class Prior(Protocol):
    positive_locations: ClassVar[bool]

    def __call__(self, location: Floats, spread: Floats) -> LogPrior: ...


@dataclass(frozen=True, eq=False)
class WeakPrior:
    """A half-normal on the location and a Rayleigh on the spread, in each parameter's unit.

    The Rayleigh vanishes at 0, where everyone would be exactly alike.
    """

    units: Floats
    positive_locations: ClassVar[bool] = True

    def __call__(self, location: Floats, spread: Floats) -> LogPrior:
        precision = self.units**-2
        value = np.log(spread) - 0.5 * precision * (location**2 + 4 * spread**2)
        return LogPrior(value, -precision * location, 1 / spread - 4 * precision * spread)


class PaperPrior:
    """(5.8): N(0, 100²) on the location and inverse-gamma(1, 1) on the squared spread."""

    positive_locations: ClassVar[bool] = False

    def __call__(self, location: Floats, spread: Floats) -> LogPrior:
        value = -0.5 * (location / 100) ** 2 - 3 * np.log(spread) - spread**-2
        return LogPrior(value, -location / 100**2, 2 * spread**-3 - 3 / spread)


def units(typical_seconds: float, parameters: int) -> Floats:
    """τ and A each stand for about half of a response time; the others are pure numbers."""
    return np.array([typical_seconds / 2, typical_seconds / 2, 1.0, 1.0, 1.0][:parameters])
