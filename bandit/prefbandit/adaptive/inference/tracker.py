"""Follows answers between full fits, at a cost that depends on neither their number nor the items'.

It holds a Gaussian belief about the items that matter most, and updates it by one rank an answer.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from prefbandit.adaptive.inference import engagement
from prefbandit.adaptive.inference.ep import Approximation
from prefbandit.adaptive.inference.gaussian import matching_terms
from prefbandit.adaptive.inference.summary import group_variance, unlinked_groups
from prefbandit.adaptive.model.likelihood import Evidence, Times, discounted, log_seconds
from prefbandit.adaptive.model.time import PACE_SHRINKAGE
from prefbandit.adaptive.model.utility import Basis
from prefbandit.arrays import Floats, Ints
from prefbandit.method import NOTHING, Brief, Observation, Pair, pair_of
from prefbandit.settings import Top

TRACKED_ITEMS = 256
_REMEMBERED_QUERIES = 64


@dataclass
class Member:
    """What is known of one respondent."""

    kind_evidence: Floats
    usual_time: float
    pace: float
    answers: int = 0
    lean: float = 0.0
    """Their count of left or yes, less that of right or no."""
    terms: dict[Pair, tuple[float, float]] = field(default_factory=dict)
    """Precision and shift by recent query, in the tracker's numbering; kept only in a crowd."""

    def remember(self, left: int, right: int, precision: float, shift: float) -> None:
        pair = pair_of(left, right)
        before = self.terms.pop(pair, (0.0, 0.0))
        self.terms[pair] = (
            before[0] + precision,
            before[1] + (shift if pair[0] == left else -shift),
        )
        if len(self.terms) > _REMEMBERED_QUERIES:
            del self.terms[next(iter(self.terms))]


class View(NamedTuple):
    """One respondent's own utilities for some items."""

    mean: Floats
    covariance: Floats
    with_shared: Floats
    """Their covariance with the crowd's utility for every tracked item."""


class Tracker:
    """Arrays have a place for each of `items`, and a last one, of zeros, for nothing."""

    def __init__(
        self, brief: Brief, basis: Basis, fit: Approximation, weigh_engagement: bool
    ) -> None:
        posterior = fit.posterior
        self.items, self.winners = _items_to_track(brief, fit)
        padded = np.append(self.items, NOTHING)
        self.places = {item: place for place, item in enumerate(self.items.tolist())}
        self.places[NOTHING] = NOTHING
        groups = np.append(unlinked_groups(brief, basis, fit)[self.items], -1)
        self.mean = posterior.utility(padded)
        self.covariance = (
            posterior.joint_covariance(padded)
            + np.diag(posterior.outer_variance[padded])
            + group_variance(fit) * ((groups[:, None] == groups) & (groups >= 0))
        )
        self.habits, self.probability = fit.habits, fit.probability
        self.trusts_times = fit.trusts_times
        self.is_crowd = fit.data.is_crowd
        self.weighs = weigh_engagement and self.is_crowd
        self._taste = fit.solver.taste_covariance(padded, fit.spreads.taste, fit.spreads)
        self._shares, self.usual_time = fit.kind_shares, fit.usual_time
        self._people = self._people_of(fit)

    def person(self, name: str) -> Member:
        return self._people.get(name) or Member(np.zeros_like(self._shares), self.usual_time, 0.0)

    def engagement(self, person: Member) -> float:
        belief = engagement.beliefs(person.kind_evidence, self._shares)
        return float(engagement.expected_engagement(belief))

    def view(self, person: Member, places: Ints) -> View:
        mean, with_shared = self.mean[places], self.covariance[places]
        if not self.is_crowd:
            return View(mean, with_shared[:, places], with_shared)
        taste = self._taste[places]
        if not person.terms:
            return View(mean, (with_shared + taste)[:, places], with_shared)
        # Their own answers say how their taste departs from whatever the crowd's turns out to be.
        left, right = np.array(list(person.terms)).T
        precision, shift = np.array(list(person.terms.values())).T
        asked = self._taste[left] - self._taste[right]
        noise = asked[:, left] - asked[:, right] + np.diag(1 / precision)
        gain = np.linalg.solve(noise, asked[:, places]).T
        mean = mean + gain @ (shift / precision - self.mean[left] + self.mean[right])
        with_shared = with_shared - gain @ (self.covariance[left] - self.covariance[right])
        covariance = (with_shared + taste - gain @ asked)[:, places]
        covariance -= (with_shared[:, left] - with_shared[:, right]) @ gain.T
        return View(mean, covariance, with_shared)

    def update(self, seen: Observation) -> None:
        if seen.left not in self.places or seen.right not in self.places:
            return
        places = [self.places[seen.left], self.places[seen.right]]
        person = self._people[seen.respondent] = self.person(seen.respondent)
        view = self.view(person, np.array(places))
        mean = view.mean[:1] - view.mean[1]
        (own, across), (_, other) = view.covariance
        variance = np.array([own + other - 2 * across])
        choice = np.array([seen.choice], dtype=np.float64)
        seconds = np.array([seen.seconds if self.trusts_times else None], dtype=np.float64)
        person.answers += 1
        person.lean += choice[0]
        if self.is_crowd and not np.isnan(seconds[0]):
            surprise = np.clip(log_seconds(seconds)[0] - person.usual_time, -3, 3)
            person.usual_time += surprise / (person.answers + PACE_SHRINKAGE)
            person.pace += surprise / (person.answers + PACE_SHRINKAGE)
        times = Times.of(seconds, person.usual_time, self.habits.floor)
        pace = self.habits.pace + person.pace
        evidence = Evidence(self.habits, mean, variance, choice, times, pace)
        weight = np.ones(1)
        if self.weighs:
            logs, considered = engagement.choice_likelihoods(choice, evidence.agreement, 0.5)
            person.kind_evidence = person.kind_evidence + logs[0]
            weight = considered @ engagement.beliefs(person.kind_evidence, self._shares)
        slope, curvature = discounted(evidence, weight, variance)
        direction = view.with_shared[0] - view.with_shared[1]
        self.mean += slope * direction
        self.covariance -= (curvature * direction)[:, None] * direction
        if self.is_crowd:
            term = matching_terms(mean, variance, slope, curvature)
            person.remember(places[0], places[1], term.precision[0], term.shift[0])

    def _people_of(self, fit: Approximation) -> dict[str, Member]:
        data = fit.data
        counts = np.bincount(data.respondent, minlength=len(data.names))
        columns = (
            fit.kind_evidence,
            fit.usual_times,
            fit.paces,
            counts,
            data.by_respondent(data.choice),
        )
        people = [Member(*row) for row in zip(*columns, strict=True)]
        if self.is_crowd:
            rows = (
                data.respondent,
                data.left,
                data.right,
                fit.terms.precision[0],
                fit.terms.shift[0],
            )
            for who, left, right, precision, shift in zip(*(r.tolist() for r in rows), strict=True):
                if left in self.places and right in self.places:
                    people[who].remember(self.places[left], self.places[right], precision, shift)
        return dict(zip(data.names, people, strict=True))


def doubt(mean: Floats, variance: Floats, top: Top) -> Floats:
    """How much each item's place in the result is in doubt; only the order of these matters."""
    if top == "all":
        return variance
    last_in, first_out = np.argsort(-mean, kind="stable")[top - 1 : top + 1]
    rival = np.where(mean >= mean[last_in], first_out, last_in)
    distance: Floats = np.abs(mean - mean[rival]) / np.sqrt(variance + variance[rival])
    return -distance


def _items_to_track(brief: Brief, fit: Approximation) -> tuple[Ints, int]:
    """The items most in doubt, and how many of those belong among the winners."""
    winners = 1 if brief.top == "all" else brief.top
    if brief.size <= TRACKED_ITEMS:
        return np.arange(brief.size), winners
    # Shuffled, so that among items that nothing is known of, no part of the alphabet comes first.
    shuffled = np.random.default_rng(len(fit.data)).permutation(brief.size)
    mean, variance = fit.posterior.utility(shuffled), fit.posterior.variance(shuffled)
    tracked = np.argsort(-doubt(mean, variance, brief.top), kind="stable")[:TRACKED_ITEMS]
    return np.sort(shuffled[tracked]), winners_among(mean, tracked, winners)


def winners_among(mean: Floats, some: Ints, winners: int) -> int:
    """How many of some items are among the winners, leaving at least one on each side."""
    if winners == 1 or len(some) == len(mean):
        return winners
    inside = np.isin(some, np.argsort(-mean, kind="stable")[:winners]).sum()
    return int(np.clip(inside, 1, len(some) - 1))
