"""Double Thompson sampling (Wu and Liu, NeurIPS 2016), the usual baseline for duelling bandits."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import betainc

from prefbandit import checks
from prefbandit.arrays import Bools, Floats
from prefbandit.errors import InvalidInput, TooLarge
from prefbandit.method import Brief, Estimate, Learner, Method, Observation, Proposal, Runner, Turn
from prefbandit.settings import Limits

MAX_ITEMS = 500


@dataclass(frozen=True)
class DoubleThompson(Method):
    """Keeps a beta posterior for each pair, and draws from those to pick each side of a duel.

    It uses neither times nor features. An item's `utility` is its expected Copeland score: the
    share of the other items that it beats.

    Args:
        alpha: The width of the confidence bounds that rule out candidates. The authors use 0.51.
    """

    takes_any_query: ClassVar[bool] = True

    alpha: float = 0.51

    def __post_init__(self) -> None:
        if checks.check_number("alpha", self.alpha) <= 0:
            raise InvalidInput(f"alpha must be above 0, not {self.alpha:g}")

    def limits_for(self, brief: Brief, given: Limits) -> Limits:
        if brief.size > MAX_ITEMS:
            raise TooLarge(
                f"items: {brief.size:,} is past double Thompson sampling's limit of {MAX_ITEMS}, "
                "as it draws a number for every pair; use Adaptive"
            )
        return super().limits_for(brief, given)

    def learner_bytes(self, brief: Brief, is_crowd: bool) -> int:
        return super().learner_bytes(brief, is_crowd) + 8 * brief.size**2

    def start(self, brief: Brief, given: Limits, run: Runner) -> Learner:
        return _Duels(brief.size, self.alpha)


class _Duels(Learner):
    def __init__(self, size: int, alpha: float) -> None:
        self._alpha = alpha
        self._wins = np.zeros((size, size))
        """Of the row's item over the column's. A tie is half a win for each."""

    def observe(self, observation: Observation) -> None:
        if (choice := observation.choice) is not None:
            self._wins[observation.left, observation.right] += (1 + choice) / 2
            self._wins[observation.right, observation.left] += (1 - choice) / 2

    def propose(self, turn: Turn) -> Proposal:
        wins = self._wins[np.ix_(turn.items, turn.items)]
        may_beat = _may_beat(wins, self._alpha * np.log(self._wins.sum() + 1))
        first = _champion(wins, may_beat, turn.rng)
        second = _challenger(wins, may_beat, first, turn.rng)
        return Proposal(int(turn.items[first]), int(turn.items[second]))

    def estimate(self) -> Estimate:
        # The posterior chance that the row's item wins more than half of their duels.
        beats = betainc(self._wins.T + 1, self._wins + 1, 0.5)
        # Rounded, so that the order of a sum breaks no tie.
        return Estimate.from_utilities(((beats.sum(axis=1) - 0.5) / (len(beats) - 1)).round(12))


def _may_beat(wins: Floats, exploration: float) -> Bools:
    """Whether the upper bound on a row's win rate reaches ½, as it does before any duel."""
    duels = wins + wins.T
    return np.asarray(wins + np.sqrt(exploration * duels) >= duels / 2)


def _champion(wins: Floats, may_beat: Bools, rng: np.random.Generator) -> int:
    """Of the items that may beat the most others, the one that does so in a posterior draw."""
    rows, columns = np.triu_indices(len(wins), 1)
    row_wins = rng.beta(wins[rows, columns] + 1, wins[columns, rows] + 1) > 0.5
    drawn = np.bincount(np.where(row_wins, rows, columns), minlength=len(wins))
    hopes = may_beat.sum(axis=1)
    scores = np.where(hopes == hopes.max(), drawn, -1)
    return int(rng.choice(np.flatnonzero(scores == scores.max())))


def _challenger(wins: Floats, may_beat: Bools, first: int, rng: np.random.Generator) -> int:
    """Of the items not yet known to beat `first`, the likeliest to do so in a new draw."""
    # A draw is below 1, so an item that is known to win is taken only if there is no other.
    rates = rng.beta(wins[:, first] + 1, wins[first] + 1) + may_beat[first]
    # The paper lets an item duel itself, which can't be put to a person.
    rates[first] = -1
    return int(rates.argmax())
