"""GSE's settings, and what it refuses."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, get_args

from prefbandit import checks
from prefbandit.errors import InvalidInput, TooLarge
from prefbandit.gse.elimination import Rules
from prefbandit.gse.learner import PhasedLearner
from prefbandit.method import Brief, Learner, Method, Runner
from prefbandit.settings import SECONDS_PER_ITEM, Form, Limits

Estimator = Literal["ratio", "logistic", "wagenmakers", "chiong", "orthogonal"]
Design = Literal["transductive", "weak_preference"]
Solver = Literal["auto", "cvxpy", "fast"]

MAX_ITEMS = 500
# Items and dimensions, at which one design takes under a second, or at most about ten.
CVXPY_BY_DEFAULT = (60, 12)
CVXPY_AT_MOST = (200, 32)
WEAK_PREFERENCE_AT_MOST = (MAX_ITEMS, 200)


@dataclass(frozen=True)
class GSE(Method):
    """Generalized successive elimination, as in Li et al. (2024).

    The budget is split evenly into phases. Each draws its queries from a design, estimates θ
    from its own answers, and keeps the best 1/`eta` of the items, until one is left.
    """

    estimator: Estimator = "ratio"
    design: Design = "transductive"
    solver: Solver = "auto"
    eta: int = 2
    buffer_seconds: float = 0.0
    """A phase ends once no more than this is left of its share of the budget."""
    nondecision_seconds: float = 0.0
    """Taken off each answer's time before estimating."""

    forms: ClassVar[tuple[Form, ...]] = ("pair", "yes_no")
    needs_times: ClassVar[bool] = True
    plans_ahead: ClassVar[bool] = True

    def __post_init__(self) -> None:
        checks.check_option("estimator", self.estimator, get_args(Estimator))
        checks.check_option("design", self.design, get_args(Design))
        checks.check_option("solver", self.solver, get_args(Solver))
        object.__setattr__(self, "eta", checks.check_count("eta", self.eta, 2))
        for field in ("buffer_seconds", "nondecision_seconds"):
            seconds = checks.check_number(field, getattr(self, field))
            if not 0 <= seconds <= checks.MAX_ANSWER_SECONDS:
                raise InvalidInput(
                    f"{field} must be from 0 to {checks.MAX_ANSWER_SECONDS:,.0f}, not {seconds:g}"
                )
            # To the nanosecond, like an answer's time, so that a server runs the same study.
            object.__setattr__(self, field, round(seconds, 9))

    def limits_for(self, brief: Brief, given: Limits) -> Limits:
        if brief.size > MAX_ITEMS:
            raise TooLarge(
                f"items: {brief.size:,} is past GSE's limit of {MAX_ITEMS:,}, as its designs "
                "weigh every pair; use Adaptive"
            )
        if self.solver == "cvxpy" and not _within(brief, *CVXPY_AT_MOST):
            items, dimensions = CVXPY_AT_MOST
            raise TooLarge(
                f"solver: cvxpy takes up to {dimensions} items, or up to {items} items with at "
                f'most {dimensions} features; use solver="fast"'
            )
        if self.design == "weak_preference" and not _within(brief, *WEAK_PREFERENCE_AT_MOST):
            dimensions = WEAK_PREFERENCE_AT_MOST[1]
            raise TooLarge(
                f"design: past {dimensions} items, weak_preference needs features, at most "
                f'{dimensions} of them; use design="transductive", or Adaptive'
            )
        return replace(given, budget_seconds=_budget(brief, given))

    def learner_bytes(self, brief: Brief, is_crowd: bool) -> int:
        # Its designs hold a few matrices over all the items.
        return super().learner_bytes(brief, is_crowd) + 32 * brief.size**2

    def start(self, brief: Brief, given: Limits, run: Runner) -> Learner:
        weak_preference = self.design == "weak_preference"
        # The weak-preference design needs an estimate, so its first phase eliminates nothing.
        survivors = [brief.size] * (2 if weak_preference else 1)
        while survivors[-1] > 1:
            survivors.append(-(-survivors[-1] // self.eta))
        least_seconds = max(self.nondecision_seconds / 4, 1e-3)
        default_solver = "cvxpy" if _within(brief, *CVXPY_BY_DEFAULT) else "fast"
        return PhasedLearner(
            brief,
            Rules(self.estimator, weak_preference, least_seconds, tuple(survivors[1:])),
            budget_seconds=_budget(brief, given),
            buffer_seconds=self.buffer_seconds,
            nondecision_seconds=self.nondecision_seconds,
            solver=default_solver if self.solver == "auto" else self.solver,
            run=run,
        )


def _budget(brief: Brief, limits: Limits) -> float:
    return limits.budget_seconds or SECONDS_PER_ITEM * brief.size


def _within(brief: Brief, items: int, dimensions: int) -> bool:
    features = brief.size if brief.features is None else brief.features.shape[1]
    return brief.size <= items and min(brief.size, features) <= dimensions
