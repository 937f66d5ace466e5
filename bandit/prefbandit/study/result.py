"""What a study or a fit has found."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, cast

import pandas as pd

from prefbandit import checks
from prefbandit.errors import NotFound, Unsupported
from prefbandit.settings import Ending
from prefbandit.study.comparison import Comparison, compare
from prefbandit.uncertainty import Errors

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
    """What the answers say. It is a snapshot, which later answers don't change."""

    best: str
    """The first item of the ranking. It is arbitrary unless `has_leader`."""
    has_leader: bool
    """False while the answers set no item apart, as with only ties, only skips or none."""
    top: tuple[str, ...]
    """The winners asked for, best first: one, k, or every item."""
    contenders: tuple[str, ...]
    """`best`, and the items that it does not beat with probability 0.95, best first. With `top=k`,
    the winners and the items that the last of them does not. Without a leader, every item."""
    confidence: float | None
    """The probability that `best` is the best; with `top=k`, that `top` holds the best k; with
    `top="all"`, that the whole order is right. None under GSE, which makes no such claim."""
    pairwise_accuracy: float | None
    """With `top="all"`, the expected share of pairs that are in the right order. Chance is 0.5."""
    notes: tuple[str, ...]
    """What a reader must know, in plain sentences. Show them wherever the result is shown."""
    ranking: pd.DataFrame
    """By item, best first: utility, low and high (a 95% interval), p_best."""
    weights: "pd.Series[float] | None"
    """θ by feature, in the features' own units."""
    respondents: pd.DataFrame
    """By respondent: answers, seconds, engagement with its 95% interval, excluded."""
    scope: Scope
    """Whose taste this is: one person's, or that of the crowd that the respondents come from."""
    ended: Ending | None
    """Why the study ended. None while it runs, and from `fit`."""
    answers: int
    seconds: float
    """The answers that count, and the sum of their measured times."""
    diagnostics: Mapping[str, float]
    """What the method learned besides utilities."""
    errors: Errors | None
    """The utilities' joint error, in the order of `ranking`, for `compare`. None under GSE."""

    def compare(self, first: str, second: str) -> Comparison:
        """How one item stands against another.

        Two items' errors are related, so this says more than whether their intervals overlap.

        Args:
            first: An item's id. The gap is positive if this item is liked more.
            second: Another item's id.

        Raises:
            NotFound: An item is not in this result.
            Unsupported: The method gives no intervals, as GSE does not.
        """
        ranks = self._rank("first", first), self._rank("second", second)
        if self.errors is None:
            raise Unsupported(
                "compare: this study's method can't say how far apart two items are; "
                "use Adaptive, or pb.fit on the study's answers"
            )
        return compare(self.ranking["utility"].to_numpy(), self.errors, *ranks)

    @property
    def lead(self) -> Comparison | None:
        """`best` against the runner-up. None without a leader, and under GSE."""
        if not self.has_leader or self.errors is None:
            return None
        return self.compare(self.best, self.ranking.index[1])

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that `json.dumps` takes; missing numbers are None."""
        lead = self.lead
        return {
            "best": self.best,
            "has_leader": self.has_leader,
            "confidence": self.confidence,
            "pairwise_accuracy": self.pairwise_accuracy,
            "top": list(self.top),
            "contenders": list(self.contenders),
            "lead": None if lead is None else asdict(lead),
            "notes": list(self.notes),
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
        claim = f"best={self.best!r}, confidence={confidence}"
        if self.pairwise_accuracy is not None:
            claim += f", pairwise_accuracy={self.pairwise_accuracy:.3f}"
        notes = f", notes={self.notes!r}" if self.notes else ""
        return (
            f"Result({claim if self.has_leader else 'has_leader=False'}, scope={self.scope!r}, "
            f"answers={self.answers}, seconds={self.seconds:.1f}, ended={self.ended!r}{notes})"
        )

    def _rank(self, field: str, item: str) -> int:
        if checks.check_text(field, item) not in self.ranking.index:
            raise NotFound(f"item {item!r} is not in this result; its ranking lists those that are")
        return cast("int", self.ranking.index.get_loc(item))


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    table = table.reset_index()
    return table.astype(object).where(table.notna(), None).to_dict("records")
