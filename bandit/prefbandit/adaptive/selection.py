"""Picks the query that does most, per second, to settle the comparisons that decide the result."""

import numpy as np
from scipy.special import log_ndtr

from prefbandit.adaptive.tracker import Person, Tracker, View, doubt, winners_among
from prefbandit.arrays import Bools, Floats, Ints
from prefbandit.method import NOTHING, Pair, Problem, Turn, pair_of

_CONTENDERS = 24
_OUTSIDERS = 8

# While a crowd member's engagement is in doubt, every third query is one with a clear answer:
# among close rivals alone, a considered choice looks just like a blind one.
_CHECK_EVERY = 3
_CHECKED_ANSWERS = 30
_SURELY_ENGAGED = 0.99


class Selector:
    def __init__(self, problem: Problem, tracker: Tracker, use_times: bool) -> None:
        self._problem, self._tracker = problem, tracker
        size = min(len(tracker.items), _CONTENDERS + _OUTSIDERS)
        self._everything = np.arange(size)
        if problem.form == "pair":
            self._left, self._right = np.triu_indices(size, 1)
        else:
            self._left, self._right = self._everything, np.full(size, NOTHING)
        self._gaps = np.linspace(0.0, 40.0, 161)
        in_choice, in_time = tracker.habits.information(self._gaps)
        self._information = in_choice + in_time * use_times + 1e-6
        time = tracker.habits.log_time(self._gaps)
        self._cost = np.exp((time.mean + time.variance / 2) * use_times)

    def choose(self, turn: Turn) -> Pair:
        tracker, left, right = self._tracker, self._left, self._right
        pool = self._pool(turn.rng)
        person = tracker.person(turn.respondent)
        view = tracker.view(person, np.append(pool, NOTHING))
        gap = view.mean[left] - view.mean[right]
        variance = _gap_variances(view.covariance)[left, right]
        if self._is_check_due(person):
            score = self._clarity(person, pool, gap, variance)
        else:
            score = self._worth(pool, view, gap, variance)
        # The jitter breaks ties, which would otherwise go to the first ids.
        score = (score + 1e-9 * score.max() + 1e-300) * (1 + 1e-3 * turn.rng.random(len(score)))
        items = [*tracker.items[pool].tolist(), NOTHING]
        chosen, best = pair_of(items[left[0]], items[right[0]]), -1.0
        for candidate in np.argsort(-score):
            if score[candidate] <= best:
                break
            pair = pair_of(items[left[candidate]], items[right[candidate]])
            value = score[candidate] / (1 + turn.held.get(pair, 0)) ** 2
            if value > best and pair != turn.previous:
                chosen, best = pair, value
        return chosen

    def rough_confidence(self) -> float:
        """A little below the confidence, as it treats the deciding comparisons as independent."""
        mean, covariance = self._tracker.mean[:-1], self._tracker.covariance[:-1, :-1]
        upper, lower = self._deciding(mean, self._tracker.winners)
        spread = np.sqrt(_gap_variances(covariance)[upper, lower])
        return float(np.exp(log_ndtr((mean[upper] - mean[lower]) / spread).sum()))

    def _deciding(self, mean: Floats, winners: int) -> tuple[Ints, Ints]:
        """The comparisons that must all hold for the result to be right."""
        order = np.argsort(-mean, kind="stable")
        if self._problem.top == "all":
            return order[:-1], order[1:]
        return order[:winners, None], order[None, winners:]

    def _pool(self, rng: np.random.Generator) -> Ints:
        tracker = self._tracker
        if len(tracker.items) == len(self._everything):
            return self._everything
        shuffled = rng.permutation(len(tracker.items))
        mean, variance = tracker.mean[shuffled], tracker.covariance.diagonal()[shuffled]
        if self._problem.top == "all":
            distance = np.abs(mean - mean[variance.argmax()])
        else:
            distance = -doubt(mean, variance, tracker.winners)
        contends: Bools = np.zeros(len(mean), dtype=bool)
        contends[np.argsort(distance, kind="stable")[:_CONTENDERS]] = True
        return np.concatenate([shuffled[contends], shuffled[~contends][:_OUTSIDERS]])

    def _worth(self, pool: Ints, view: View, gap: Floats, variance: Floats) -> Floats:
        """The fall in the deciding gaps' variances, each weighted by its doubt, per second."""
        tracker = self._tracker
        mean = tracker.mean[pool]
        winners = winners_among(tracker.mean[:-1], pool, tracker.winners)
        upper, lower = self._deciding(mean, winners)
        spread = _gap_variances(tracker.covariance[pool][:, pool])[upper, lower]
        z_squared = (mean[upper] - mean[lower]) ** 2 / spread
        weight = np.exp(-0.25 * (z_squared - z_squared.min())) / np.sqrt(spread)
        reach = view.with_shared[:, pool]
        effect = ((reach[:, upper] - reach[:, lower]) * weight).reshape(len(reach), -1)
        fall = _gap_variances(effect @ effect.T)[self._left, self._right]
        likely_gap = np.sqrt(gap * gap + 0.5 * variance)
        information = np.interp(likely_gap, self._gaps, self._information)
        cost = np.interp(likely_gap, self._gaps, self._cost)
        worth: Floats = fall / ((variance + 1 / information) * cost)
        return worth

    def _is_check_due(self, person: Person) -> bool:
        return (
            self._tracker.weighs
            and person.answers < _CHECKED_ANSWERS
            and person.answers % _CHECK_EVERY == _CHECK_EVERY - 1
            and self._tracker.engagement(person) < _SURELY_ENGAGED
        )

    def _clarity(self, person: Person, pool: Ints, gap: Floats, variance: Floats) -> Floats:
        """How surely their choice can be foreseen, with a query that they have had counting less."""
        clarity: Floats = np.tanh(0.5 * gap / np.sqrt(1 + np.pi / 8 * variance)) ** 2
        had = np.zeros(self._tracker.covariance.shape, dtype=bool)
        for left, right in person.terms:
            had[left, right] = had[right, left] = True
        places = np.append(pool, NOTHING)
        return np.where(had[places[self._left], places[self._right]], 0.8 * clarity, clarity)


def _gap_variances(covariance: Floats) -> Floats:
    diagonal = covariance.diagonal()
    return np.maximum(diagonal[:, None] + diagonal - 2 * covariance, 1e-12)
