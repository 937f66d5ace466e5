"""What a study or a fit has found."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from prefbandit.method import Estimate
from prefbandit.settings import Ending, Top

Scope = Literal["person", "crowd"]

RESPONDENT_COLUMNS = {
    "answers": "int64",
    "seconds": "float64",
    "engagement": "float64",
    "engagement_low": "float64",
    "engagement_high": "float64",
    "excluded": "bool",
}


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    best: str
    top: tuple[str, ...]
    """The winners asked for, best first: one, k, or every item."""
    confidence: float | None
    """The probability that `best` is the best; with `top=k`, that `top` holds the best k; with
    `top="all"`, that the whole order is right. None under GSE, which makes no such claim."""
    ranking: pd.DataFrame
    """By item, best first: utility, low and high (a 95% interval), p_best."""
    weights: "pd.Series[float] | None"
    """θ by feature, in the features' own units."""
    respondents: pd.DataFrame
    """By respondent: answers, seconds, engagement with its 95% interval, excluded."""
    scope: Scope
    """Whose taste this is: one person's, or that of the crowd that the respondents come from."""
    ended: Ending | None
    """The limit that ended the study. None while it runs, and from `fit`."""
    answers: int
    seconds: float
    """The answers that count, and the sum of their measured times."""
    diagnostics: Mapping[str, float]
    """What the method learned besides utilities."""

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that `json.dumps` takes; missing numbers are None."""
        return {
            "best": self.best,
            "confidence": self.confidence,
            "top": list(self.top),
            "scope": self.scope,
            "ended": self.ended,
            "answers": self.answers,
            "seconds": self.seconds,
            "ranking": _records(self.ranking),
            "weights": None if self.weights is None else self.weights.to_dict(),
            "respondents": _records(self.respondents),
            "diagnostics": dict(self.diagnostics),
        }

    def __repr__(self) -> str:
        confidence = None if self.confidence is None else round(self.confidence, 3)
        return (
            f"Result(best={self.best!r}, confidence={confidence}, scope={self.scope!r}, "
            f"answers={self.answers}, seconds={self.seconds:.1f}, ended={self.ended!r})"
        )


@dataclass(frozen=True)
class Contribution:
    respondent: str
    answers: int
    seconds: float
    excluded: bool = False


@dataclass(frozen=True, eq=False)
class ResultJob:
    """Calling it computes a result. It is picklable, and later answers don't change it."""

    estimator: Callable[[], Estimate]
    ids: Sequence[str]
    feature_names: Sequence[str]
    top: Top
    contributions: Sequence[Contribution]
    ended: Ending | None

    def __call__(self) -> Result:
        estimate = self.estimator()
        ranked = [self.ids[number] for number in estimate.order]
        columns = {
            name: np.nan if (values := getattr(estimate, name)) is None else values[estimate.order]
            for name in ("utility", "low", "high", "p_best")
        }
        weights = None
        if estimate.weights is not None:
            features = pd.Index(self.feature_names, name="feature")
            weights = pd.Series(estimate.weights, index=features, name="weight")
        counted = [part for part in self.contributions if not part.excluded]
        return Result(
            best=ranked[0],
            top=tuple(ranked if self.top == "all" else ranked[: self.top]),
            confidence=estimate.confidence,
            ranking=pd.DataFrame(columns, index=pd.Index(ranked, name="item")),
            weights=weights,
            respondents=self._respondents(estimate),
            scope="crowd" if len(counted) > 1 else "person",
            ended=self.ended,
            answers=sum(part.answers for part in counted),
            seconds=round(math.fsum(part.seconds for part in counted), 9),
            diagnostics=dict(estimate.diagnostics),
        )

    def _respondents(self, estimate: Estimate) -> pd.DataFrame:
        unknown = (np.nan, np.nan, np.nan)
        parts = sorted(self.contributions, key=lambda part: part.respondent)
        rows = [
            (p.answers, p.seconds, *estimate.engagement.get(p.respondent, unknown), p.excluded)
            for p in parts
        ]
        index = pd.Index([part.respondent for part in parts], name="respondent", dtype=str)
        table = pd.DataFrame(rows, index=index, columns=list(RESPONDENT_COLUMNS))
        return table.astype(RESPONDENT_COLUMNS)


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    table = table.reset_index()
    return table.astype(object).where(table.notna(), None).to_dict("records")
