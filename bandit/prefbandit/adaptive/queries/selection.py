"""Picks the query that does most, per second, to settle the comparisons that decide the result."""

from functools import lru_cache

import numpy as np
from scipy.special import expit, log_ndtr

from prefbandit.adaptive.inference.tracker import Member, Tracker, doubt, winners_among
from prefbandit.arrays import Floats, Ints
from prefbandit.method import NOTHING, Brief, Pair, Turn, pair_of

# With more items than these, only the closest rivals' gaps count, and queries are made of the
# items that bear most on those gaps, and of a few drawn at random.
_RIVALS = 24
_CANDIDATES = 32
_DRAWN = 8

# While a crowd member's engagement is in doubt, every third query is one with a clear answer:
# among close rivals alone, a considered choice looks just like a blind one.
_CHECK_EVERY = 3
_CHECKED_ANSWERS = 30
_SURELY_ENGAGED = 0.99

_GAPS = np.linspace(0.0, 40.0, 161)


class Selector:
    def __init__(self, brief: Brief, tracker: Tracker) -> None:
        use_times = tracker.trusts_times
        self._brief, self.tracker = brief, tracker
        self._left, self._right = _queries(brief.form, min(len(tracker.items), _CANDIDATES))
        in_choice, in_time = tracker.habits.information(_GAPS)
        self._noise = 1 / (in_choice + in_time * use_times + 1e-6)
        time = tracker.habits.log_time(_GAPS)
        above_floor = tracker.habits.pace - tracker.usual_time + time.mean + time.variance / 2
        self._cost = tracker.habits.floor + np.exp(above_floor * use_times)

    def choose(self, turn: Turn) -> Pair:
        tracker, left, right = self.tracker, self._left, self._right
        stakes = self._stakes(turn.rng)
        pool = self._pool(stakes, turn.rng)
        person = tracker.person(turn.respondent)
        view = tracker.view(person, pool)
        gap = view.mean[left] - view.mean[right]
        variance = _gap_variance(view.covariance, left, right)
        if self._is_check_due(person):
            score = self._clarity(person, pool, gap, variance)
        else:
            effect = view.with_shared @ stakes
            likely_gap = np.sqrt(gap * gap + 0.5 * variance)
            noise = np.interp(likely_gap, _GAPS, self._noise)
            fall = _gap_variance(effect @ effect.T, left, right) / (variance + noise)
            score = fall / np.interp(likely_gap, _GAPS, self._cost)
        # The jitter breaks ties, which would otherwise go to the first ids.
        return self._best_allowed(score * (1 + 1e-3 * turn.rng.random(len(score))), pool, turn)

    def rough_confidence(self) -> float:
        """A little below the confidence, as it treats the deciding comparisons as independent."""
        tracker = self.tracker
        upper, lower = self._deciding(np.arange(len(tracker.items)))
        spread = np.sqrt(_gap_variance(tracker.covariance, upper, lower))
        return float(np.exp(log_ndtr((tracker.mean[upper] - tracker.mean[lower]) / spread).sum()))

    def _deciding(self, places: Ints) -> tuple[Ints, Ints]:
        """The comparisons among these items that must all hold for the result to be right."""
        mean = self.tracker.mean[:-1]
        order = places[np.argsort(-mean[places], kind="stable")]
        if self._brief.top == "all":
            return order[:-1], order[1:]
        winners = winners_among(mean, places, self.tracker.winners)
        upper, lower = _winner_and_loser(winners, len(order))
        return order[upper], order[lower]

    def _stakes(self, rng: np.random.Generator) -> Floats:
        """A column for each deciding gap, scaled so that its variance measures its doubt."""
        tracker = self.tracker
        rivals = np.argsort(rng.random(len(tracker.items)))
        if len(rivals) > _RIVALS:
            mean, variance = tracker.mean[rivals], tracker.covariance.diagonal()[rivals]
            if self._brief.top == "all":
                distance = np.abs(mean - mean[variance.argmax()])
            else:
                distance = -doubt(mean, variance, tracker.winners)
            rivals = rivals[np.argsort(distance, kind="stable")[:_RIVALS]]
        upper, lower = self._deciding(rivals)
        variance = _gap_variance(tracker.covariance, upper, lower)
        z_squared = (tracker.mean[upper] - tracker.mean[lower]) ** 2 / variance
        weight = np.exp(0.25 * (z_squared.min() - z_squared)) / np.sqrt(variance)
        stakes, columns = np.zeros((len(tracker.mean), len(upper))), np.arange(len(upper))
        stakes[upper, columns], stakes[lower, columns] = weight, -weight
        return stakes

    def _pool(self, stakes: Floats, rng: np.random.Generator) -> Ints:
        """The places of the items to make queries of, and last that of nothing."""
        count = len(self.tracker.items)
        if count <= _CANDIDATES:
            return np.arange(count + 1)
        effect = self.tracker.covariance[:-1] @ stakes
        if self._brief.form == "pair":
            effect -= effect.mean(axis=0)
        order = np.argsort(-(effect * effect).sum(axis=1))
        rng.shuffle(order[_CANDIDATES - _DRAWN :])
        return np.append(order[:_CANDIDATES], count)

    def _best_allowed(self, score: Floats, pool: Ints, turn: Turn) -> Pair:
        """Not the respondent's last query, and less readily one that others hold."""
        items = self.tracker.items

        def pair_at(query: int) -> Pair:
            left, right = pool[self._left[query]], pool[self._right[query]]
            return pair_of(int(items[left]), int(items[right]) if right < len(items) else NOTHING)

        # The floor lets even a query worth next to nothing take a turn when enough hold the best.
        score = score + 0.01 * score.max()
        chosen, best = pair_at(0), 0.0
        while score[query := int(score.argmax())] > best:
            pair = pair_at(query)
            value = score[query] / (1 + turn.held.get(pair, 0)) ** 2
            if value > best and pair != turn.previous:
                chosen, best = pair, value
            score[query] = 0.0
        return chosen

    def _is_check_due(self, person: Member) -> bool:
        return (
            self.tracker.weighs
            and person.answers < _CHECKED_ANSWERS
            and person.answers % _CHECK_EVERY == _CHECK_EVERY - 1
            and self.tracker.engagement(person) < _SURELY_ENGAGED
        )

    def _clarity(self, person: Member, pool: Ints, gap: Floats, variance: Floats) -> Floats:
        """How surely their choice can be foreseen; a query that they have had counts less."""
        clarity: Floats = np.tanh(0.5 * gap / np.sqrt(1 + np.pi / 8 * variance)) ** 2 + 1e-9
        if self._brief.form == "yes_no":
            # Sides can't be swapped, so only an item that others refuse tells on a yes to all.
            against_lean = -np.sign(person.lean) * self.tracker.mean[pool[self._left]]
            clarity = expit(against_lean) + 1e-9
        had = np.zeros(self.tracker.covariance.shape, dtype=bool)
        for left, right in person.terms:
            had[left, right] = had[right, left] = True
        return np.where(had[pool[self._left], pool[self._right]], 0.8 * clarity, clarity)


@lru_cache
def _queries(form: str, items: int) -> tuple[Ints, Ints]:
    if form == "yes_no":
        return np.arange(items), np.full(items, items)
    left, right = np.triu_indices(items, 1)
    return left, right


@lru_cache
def _winner_and_loser(winners: int, items: int) -> tuple[Ints, Ints]:
    winner, loser = np.divmod(np.arange(winners * (items - winners)), items - winners)
    return winner, winners + loser


def _gap_variance(covariance: Floats, first: Ints, second: Ints) -> Floats:
    diagonal = covariance.diagonal()
    return np.maximum(diagonal[first] + diagonal[second] - 2 * covariance[first, second], 1e-12)
