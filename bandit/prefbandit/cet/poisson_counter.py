"""Section 3.1: two Poisson counters race to their thresholds. Choices are 1 for a, −1 for b."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, gammaincc
from scipy.stats import gamma

from prefbandit import checks
from prefbandit.arrays import Floats, Ints
from prefbandit.cet.model import Moments
from prefbandit.errors import InvalidInput


@dataclass(frozen=True)
class PoissonCounter:
    rate_a: float
    rate_b: float
    threshold_a: int
    threshold_b: int

    def __post_init__(self) -> None:
        for name in ("rate_a", "rate_b"):
            if checks.check_number(name, getattr(self, name)) <= 0:
                raise InvalidInput(f"{name} must be above 0, not {getattr(self, name):g}")
        checks.check_count("threshold_a", self.threshold_a)
        checks.check_count("threshold_b", self.threshold_b)

    def density(self, choice: ArrayLike, seconds: ArrayLike) -> Floats:
        """(3.3). Its sum over both choices is the density of the time (3.4)."""
        t = np.asarray(seconds, dtype=np.float64)
        return np.where(np.greater(choice, 0), self._a_wins(t), self._mirror._a_wins(t))

    def moments(self) -> Moments:
        """Theorem 3.1."""
        (p, mean_a), (q, mean_b) = self._given_a(), self._mirror._given_a()
        return Moments(p, mean_a, mean_b, p * mean_a + q * mean_b)

    def simulate(self, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Choices and seconds."""
        a = rng.gamma(self.threshold_a, 1 / self.rate_a, size)
        b = rng.gamma(self.threshold_b, 1 / self.rate_b, size)
        return np.where(a < b, 1, -1), np.minimum(a, b)

    @property
    def _mirror(self) -> "PoissonCounter":
        return PoissonCounter(self.rate_b, self.rate_a, self.threshold_b, self.threshold_a)

    def _a_wins(self, t: Floats) -> Floats:
        b_unfinished = gammaincc(self.threshold_b, self.rate_b * np.maximum(t, 0))
        return np.asarray(gamma.pdf(t, self.threshold_a, scale=1 / self.rate_a) * b_unfinished)

    def _given_a(self) -> tuple[float, float]:
        """The probability of choosing a, and the mean time when it is chosen."""
        share = self.rate_a / (self.rate_a + self.rate_b)
        p = betainc(self.threshold_a, self.threshold_b, share)
        onward = betainc(self.threshold_a + 1, self.threshold_b, share)
        return float(p), float(self.threshold_a / self.rate_a * onward / p)
