"""`Adaptive`: when to fit, when to check for the end, and what to do in between."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from prefbandit.adaptive.inference.ep import fit_model
from prefbandit.adaptive.inference.summary import summarise
from prefbandit.adaptive.inference.tracker import TRACKED_ITEMS, Tracker
from prefbandit.adaptive.model.data import Data
from prefbandit.adaptive.model.utility import Basis
from prefbandit.adaptive.queries.selection import Selector
from prefbandit.errors import InvalidInput
from prefbandit.method import (
    Brief,
    Estimate,
    Learner,
    Method,
    Observation,
    Proposal,
    Runner,
    Turn,
    Verdict,
)
from prefbandit.settings import Limits

DEFAULT_CONFIDENCE = 0.95
_REFIT_SWEEPS = 10
_CHECK_GROWTH = 1.05
_QUICK_UPDATES = 4
_SURE_ENOUGH_TO_TEST = 0.9


@dataclass(frozen=True)
class Adaptive(Method):
    """Learns from every choice and its time, and asks what settles the result soonest.

    It needs no tuning. The two switches exist to measure what each part contributes.
    """

    use_times: bool = True
    weigh_engagement: bool = True

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, bool):
                raise InvalidInput(f"{name} must be True or False, not {value!r}")

    def limits_for(self, brief: Brief, given: Limits) -> Limits:
        return replace(given, confidence=DEFAULT_CONFIDENCE) if given.none_given else given

    def respondent_answers(self, brief: Brief, given: Limits) -> int | None:
        # A count and not a time, so that people who have much to read are not cut short.
        return 20 + 5 * brief.size if given.none_given else None

    def start(self, brief: Brief, given: Limits, run: Runner) -> Learner:
        return _AdaptiveLearner(self, brief, self.limits_for(brief, given), run)


class _AdaptiveLearner(Learner):
    """Its state is a fit of the answers up to a fixed point, and an update for each one since.

    Those points grow geometrically, so the cost per answer is constant when amortised.
    """

    def __init__(self, method: Adaptive, brief: Brief, limits: Limits, run: Runner) -> None:
        self._method, self._brief, self._run = method, brief, run
        self._confidence = limits.confidence
        self._seen: list[Observation] = []
        self._is_crowd = False
        self._fit_due = 0
        self._seen_when_asked = 0
        self._basis: Basis | None = None
        self._selectors: list[Selector] = []
        self._tracked = 0

    def observe(self, observation: Observation) -> None:
        if observation.choice is None:
            return
        if observation.choice == 0 or not self._method.use_times:
            observation = observation._replace(seconds=None)
        self._seen.append(observation)
        becomes_crowd = not self._is_crowd and observation.respondent != self._seen[0].respondent
        self._is_crowd |= becomes_crowd
        if becomes_crowd or len(self._seen) >= self._next_fit():
            self._fit_due, self._selectors = len(self._seen), []

    def note_asked(self) -> None:
        self._seen_when_asked = len(self._seen)

    def propose(self, turn: Turn) -> Proposal:
        selector, *rivals = self._current()
        # Queries follow the likeliest fit until it is sure, and then whichever has more doubt left.
        if rivals and selector.rough_confidence() > _SURE_ENOUGH_TO_TEST:
            selector = max(selector, *rivals, key=_doubt)
        return Proposal(*selector.choose(turn))

    def estimator(self) -> Callable[[], Estimate]:
        return partial(_estimate, self._method, self._brief, self._basis, Data.of(self._seen))

    def is_quick(self) -> bool:
        behind = len(self._seen) - self._tracked
        return bool(self._selectors) and behind <= _QUICK_UPDATES and not self._is_check_due()

    def verdict(self, *, now: bool = False) -> Verdict | None:
        if (confidence := self._confidence) is None:
            return None
        if not now and (
            not self._is_check_due() or 1 - sum(map(_doubt, self._current())) < confidence**2
        ):
            return None
        reached = self._run(self.estimator()).confidence or 0.0
        return "confidence" if reached >= confidence else None

    def _next_fit(self) -> int:
        # With more items than are tracked, a fit also decides which are asked about next.
        growth = 1.25 if self._brief.size > TRACKED_ITEMS else 1.5
        return self._fit_due + max(6, int(self._fit_due * (growth - 1)))

    def _is_check_due(self) -> bool:
        now, then = (
            int(math.log(count + 1, _CHECK_GROWTH))
            for count in (len(self._seen), self._seen_when_asked)
        )
        return self._confidence is not None and now > then

    def _current(self) -> list[Selector]:
        """A selector for each plausible fit, brought up to date."""
        if self._basis is None:
            self._basis = Basis.of(self._brief)
        if not self._selectors:
            data = Data.of(self._seen[: self._fit_due])
            self._selectors = self._run(
                partial(_refit, self._method, self._brief, self._basis, data)
            )
            self._tracked = self._fit_due
        for seen in self._seen[self._tracked :]:
            for selector in self._selectors:
                selector.tracker.update(seen)
        self._tracked = len(self._seen)
        return self._selectors


def _doubt(selector: Selector) -> float:
    """Its part of the chance that the result is wrong."""
    return selector.tracker.probability * (1 - selector.rough_confidence())


def _refit(method: Adaptive, brief: Brief, basis: Basis, data: Data) -> list[Selector]:
    return [
        Selector(brief, Tracker(brief, basis, fit, method.weigh_engagement))
        for fit in fit_model(basis, data, method.use_times, method.weigh_engagement, _REFIT_SWEEPS)
    ]


def _estimate(method: Adaptive, brief: Brief, basis: Basis | None, data: Data) -> Estimate:
    basis = basis or Basis.of(brief)
    return summarise(
        brief, basis, fit_model(basis, data, method.use_times, method.weigh_engagement)
    )
