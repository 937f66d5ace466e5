"""From a method's estimate to a result. Studies and `fit` both come through here."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from prefbandit.method import Estimate
from prefbandit.settings import Ending, Top
from prefbandit.study import comparison, notes
from prefbandit.study.notes import Counted
from prefbandit.study.result import RESPONDENT_COLUMNS, Result

_LEAST_LEAD = 1e-6
"""Utilities that differ by less are equal but for rounding."""


class Contribution(NamedTuple):
    respondent: str
    answers: int
    seconds: float
    excluded: bool
    chose: bool
    """Whether they did more than skip."""


@dataclass(frozen=True, eq=False)
class ResultJob:
    """Calling it computes a result. It is picklable, and later answers don't change it."""

    estimator: Callable[[], Estimate]
    ids: Sequence[str]
    feature_names: Sequence[str]
    top: Top
    contributions: Sequence[Contribution]
    answers: Counted
    ended: Ending | None

    def __call__(self) -> Result:
        estimate = self.estimator()
        order = estimate.order
        ranked = [self.ids[number] for number in order]
        columns = {
            name: np.nan if (values := getattr(estimate, name)) is None else values[order]
            for name in ("utility", "low", "high", "p_best")
        }
        weights = None
        if estimate.weights is not None:
            features = pd.Index(self.feature_names, name="feature")
            weights = pd.Series(estimate.weights, index=features, name="weight")

        # Strays come last, and nothing is claimed of them.
        placed = order[: len(order) - len(estimate.strays)]
        utility, errors = estimate.utility[placed], estimate.errors and estimate.errors.of(placed)
        decided = (np.abs(self.answers.choice) == 1).any()
        has_leader = bool(decided and np.ptp(utility) > _LEAST_LEAD)
        winners = 1 if self.top == "all" else self.top
        contenders = ranked[:winners] if has_leader else ranked
        if has_leader and errors:
            contenders = [ranked[rank] for rank in comparison.contenders(utility, errors, winners)]
        accuracy = None
        if errors and self.top == "all" and len(placed) > 1:
            accuracy = comparison.pairwise_accuracy(utility, errors)
        remarks = list(self._notes(estimate, has_leader))
        if self.ended == "close_enough":
            remarks.append(notes.close_enough(ranked[: len(placed)], utility, errors, self.top))

        counted = [part for part in self.contributions if not part.excluded]
        return Result(
            best=ranked[0],
            has_leader=has_leader,
            top=tuple(ranked if self.top == "all" else ranked[:winners]),
            contenders=tuple(contenders),
            confidence=estimate.confidence,
            pairwise_accuracy=accuracy,
            notes=tuple(remarks),
            ranking=pd.DataFrame(columns, index=pd.Index(ranked, name="item")),
            weights=weights,
            respondents=self._respondents(estimate),
            scope="crowd" if sum(part.chose for part in counted) > 1 else "person",
            ended=self.ended,
            answers=sum(part.answers for part in counted),
            seconds=round(math.fsum(part.seconds for part in counted), 9),
            diagnostics=dict(estimate.diagnostics),
            errors=estimate.errors and estimate.errors.of(order),
        )

    def _notes(self, estimate: Estimate, has_leader: bool) -> Iterator[str]:
        if not has_leader:
            yield notes.no_leader(self.answers)
        if estimate.diagnostics.get("converged") == 0:
            yield notes.NOT_CONVERGED
        if has_leader or not (self.answers.choice == 1).any():
            yield from notes.on_approval(self.answers, estimate, self.ids)
        yield from notes.on_links(estimate, self.ids)
        yield from notes.on_skips(self.answers, self.ids)

    def _respondents(self, estimate: Estimate) -> pd.DataFrame:
        unknown = (np.nan, np.nan, np.nan)
        parts = sorted(self.contributions)
        rows = [
            (p.answers, p.seconds, *estimate.engagement.get(p.respondent, unknown), p.excluded)
            for p in parts
        ]
        index = pd.Index([part.respondent for part in parts], name="respondent", dtype=str)
        table = pd.DataFrame(rows, index=index, columns=list(RESPONDENT_COLUMNS))
        return table.astype(RESPONDENT_COLUMNS)
