"""Section 3.2: Brownian motion from any start, until it reaches `width` (a, 1) or 0 (b, −1).

`prefbandit.diffusion` is the case that starts in the middle with unit variance.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel

from prefbandit import checks, diffusion
from prefbandit.arrays import Floats, Ints
from prefbandit.cet.model import Moments
from prefbandit.errors import InvalidInput

# In units of width² / variance. With these terms, both series are exact to rounding at the switch.
_SHORT_TIME = 0.25
_MODES = np.arange(1, 9)
_IMAGES = np.arange(-3, 4)


@dataclass(frozen=True)
class DriftDiffusion:
    """The paper's d, z, K and σ²."""

    drift: float
    start: float
    width: float
    variance: float = 1.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            checks.check_number(name, value)
        if not 0 < self.start < self.width:
            raise InvalidInput(f"start must be between 0 and the width, not {self.start:g}")
        if self.variance <= 0:
            raise InvalidInput(f"variance must be above 0, not {self.variance:g}")

    def density(self, choice: ArrayLike, seconds: ArrayLike) -> Floats:
        """(3.10) and (3.11), corrected. Its sum over both choices is the density of the time."""
        v, z, unit = self._scaled
        t = np.asarray(seconds, dtype=np.float64) / unit
        return np.where(np.greater(choice, 0), _to_zero(t, -v, 1 - z), _to_zero(t, v, z)) / unit

    def moments(self) -> Moments:
        """Theorem 3.2, with the series of (3.14) and (3.15) summed in closed form."""
        v, z, unit = self._scaled
        # (3.13), written so that it neither overflows nor fails without drift.
        p = z * exprel(-2 * abs(v) * z) / exprel(-2 * abs(v)) * np.exp(2 * min(v, 0) * (1 - z))
        mean_a, mean_b = (unit * (_coth_excess(v, 1) - _coth_excess(v, x)) for x in (z, 1 - z))
        return Moments(float(p), mean_a, mean_b, float(p * mean_a + (1 - p) * mean_b))

    def simulate(self, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Choices and seconds, exactly: each step leaves the widest interval centred on it."""
        v, z, unit = self._scaled
        position, time = np.full(size, z), np.zeros(size)
        while len(running := np.flatnonzero((position > 0) & (position < 1))):
            radius = np.minimum(position[running], 1 - position[running])
            side, taken = diffusion.simulate(v, radius, rng)
            position[running] += side * radius
            time[running] += taken
        return np.where(position > 0, 1, -1), time * unit

    @property
    def _scaled(self) -> tuple[float, float, float]:
        """Drift and start at unit width and variance, and the seconds in that unit of time."""
        drift = self.drift * self.width / self.variance
        return drift, self.start / self.width, self.width**2 / self.variance


def _to_zero(time: Floats, drift: float, start: float) -> Floats:
    """The density of reaching 0 before 1. (3.10)'s sines converge slowly at short times, where
    the method of images takes over."""
    t = np.where(time > 0, time, 1.0)[..., None]
    tilt, images = -drift * start - drift**2 * t / 2, start + 2 * _IMAGES
    short = images * np.exp(tilt - images**2 / (2 * t) - 0.5 * np.log(2 * np.pi) - 1.5 * np.log(t))
    decay = (np.pi * _MODES) ** 2 * np.maximum(t, _SHORT_TIME) / 2
    late_tilt = np.where(t < _SHORT_TIME, 0, tilt)
    long = np.pi * _MODES * np.sin(np.pi * _MODES * start) * np.exp(late_tilt - decay)
    density: Floats = np.where(time < _SHORT_TIME, short.sum(-1) * (time > 0), long.sum(-1))
    return density


def _coth_excess(drift: float, distance: float) -> float:
    """(x·coth x − 1) / drift², at x = drift · distance."""
    x = drift * distance
    if abs(x) < 1e-2:
        return distance**2 * (1 / 3 - x**2 / 45)
    return float(x / np.tanh(x) - 1) / drift**2
