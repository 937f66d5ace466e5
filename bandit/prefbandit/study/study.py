"""The rules of a study. A server drives this same class."""

import time
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prefbandit import checks
from prefbandit.adaptive import Adaptive
from prefbandit.errors import Conflict, InvalidInput, NotFound, Overloaded, Unsupported
from prefbandit.method import NOTHING, Learner, Method, Runner, Turn, run_here
from prefbandit.settings import CHOICES, MIN_RESPONDENTS, Choice, Ending, Form, Limits, Top
from prefbandit.study.answers import Answer, answer_table
from prefbandit.study.events import (
    Answered,
    Asked,
    Erased,
    Event,
    ExclusionChanged,
    ItemsAdded,
    LimitsChanged,
    Query,
    Settled,
    respondent_of,
)
from prefbandit.study.items import Catalog, Item
from prefbandit.study.ledger import Ledger, Participant, Tally
from prefbandit.study.numbering import Numbering
from prefbandit.study.result import Contribution, Result, ResultJob

QUERY_LIFETIME_SECONDS = 600.0


@dataclass(frozen=True)
class Status:
    """How far a study, or one respondent, has come. It costs no estimate."""

    answers: int
    seconds: float
    respondents: int
    ended: Ending | None


class Study:
    """One question to settle: `ask` for a query, `tell` the answer, read the `result`.

    A study is not thread-safe. A call that raises has changed nothing.
    """

    def __init__(
        self,
        items: Iterable[str | Item],
        features: pd.DataFrame | None = None,
        *,
        form: Form = "pair",
        top: Top = 1,
        personal: bool = False,
        budget_seconds: float | None = None,
        max_answers: int | None = None,
        confidence: float | None = None,
        min_respondents: int = MIN_RESPONDENTS,
        method: Method | None = None,
        seed: int = 0,
        clock: Callable[[], float] = time.time,
        runner: Runner = run_here,
    ) -> None:
        checks.check_option("form", form, tuple(CHOICES))
        if not isinstance(personal, bool | np.bool_):
            raise InvalidInput(f"personal must be True or False, not {personal!r}")
        if not isinstance(method, Method | None):
            raise InvalidInput(f"method must be pb.Adaptive() or pb.GSE(), not {method!r}")
        self.form = form
        self.personal = bool(personal)
        self.method = method or Adaptive()
        self.seed = checks.check_count("seed", seed, 0, checks.MAX_SEED)
        self._clock = clock
        self._runner = runner
        limits = Limits(budget_seconds, max_answers, confidence, min_respondents)
        self._origin = (Catalog.of(items, features), form, top, limits)
        self._reset()

    @property
    def items(self) -> tuple[Item, ...]:
        return self._ledger.catalog.items

    @property
    def features(self) -> pd.DataFrame | None:
        return self._ledger.catalog.feature_table()

    @property
    def top(self) -> Top:
        return self._ledger.numbering.brief.top

    @property
    def limits(self) -> Limits:
        """The limits in force, with the method's defaults."""
        return self._limits

    def ask(self, respondent: str = "") -> Query | None:
        """The respondent's next query, the same one until it is answered; None at the end."""
        respondent = checks.check_text("respondent", respondent)
        ledger, now = self._ledger, self._clock()
        ledger.expire(now - QUERY_LIFETIME_SECONDS)
        if self._ending(respondent):
            return None
        if respondent in ledger.open:
            return ledger.open[respondent].query
        if len(ledger.open) >= checks.MAX_OPEN_QUERIES:
            raise Overloaded(
                f"{checks.MAX_OPEN_QUERIES:,} respondents hold unanswered queries; "
                "ask again when some are answered or have expired"
            )
        if self._is_sure(respondent):
            self._record(Settled(self._owner(respondent)))
            return None
        event = self._compose(respondent, now)
        self._record(event)
        return event.query

    def tell(self, query: Query | str, choice: Choice, seconds: float | None = None) -> None:
        """Record an answer. Telling it again counts once; a different one is a `Conflict`."""
        checks.check_option(f"choice in a {self.form} study", choice, CHOICES[self.form])
        seconds = checks.check_seconds(seconds)
        asked = self.query(query.id if isinstance(query, Query) else query)
        if isinstance(query, Query) and query != asked:
            raise NotFound(f"query {query.id!r} is from another study; tell the one that asked it")
        answer = Answered(asked.id, asked.respondent, choice, seconds)
        if (earlier := self._ledger.answered.get(asked.id)) is not None:
            if earlier == answer:
                return
            raise Conflict(
                f"query {asked.id!r} was already answered (choice {earlier.choice}, seconds "
                f"{earlier.seconds}), and an answer can't be changed; ask for the next query"
            )
        if seconds is None and choice != "skip" and self.method.needs_times:
            raise InvalidInput(
                f"seconds is missing, and {type(self.method).__name__} spends its budget and "
                "estimates by each answer's time; give the time, or use Adaptive"
            )
        self._record(answer)

    def tell_and_ask(
        self, query: Query | str, choice: Choice, seconds: float | None = None
    ) -> Query | None:
        """`tell`, then `ask` for the same respondent: one round trip on a remote study."""
        self.tell(query, choice, seconds)
        return self.ask(self.query(query.id if isinstance(query, Query) else query).respondent)

    def result(self, respondent: str | None = None) -> Result:
        """What the answers so far say. In a personal study, `respondent` says whose."""
        return self._runner(self.result_job(respondent))

    def answers(self) -> pd.DataFrame:
        """Every answer, oldest first: respondent, left, right, choice, seconds, query, excluded."""
        return answer_table(self.answer_rows())

    def status(self, respondent: str | None = None) -> Status:
        """Counts, and the limit that was reached, for the study or for one respondent."""
        if respondent is not None:
            checks.check_text("respondent", respondent)
        tally = self._tally(respondent)
        return Status(tally.answers, tally.seconds, len(tally.choosers), self._ended(respondent))

    def query(self, query_id: str) -> Query:
        """A query that this study issued, answered or not."""
        asked = self._ledger.asked.get(checks.check_text("query", query_id))
        if asked is None:
            raise NotFound(f"query {query_id!r} is unknown to this study; get one from ask")
        return asked.query

    def update(
        self,
        *,
        budget_seconds: float | None = None,
        max_answers: int | None = None,
        confidence: float | None = None,
        min_respondents: int | None = None,
    ) -> None:
        """Change the limits named and keep the others. Raising one lets an ended study go on."""
        named = Limits(budget_seconds, max_answers, confidence)
        given = self._ledger.limits
        limits = Limits(
            named.budget_seconds or given.budget_seconds,
            named.max_answers or given.max_answers,
            named.confidence or given.confidence,
            given.min_respondents if min_respondents is None else min_respondents,
        )
        in_force = self.method.limits_for(self._ledger.numbering.brief, limits)
        if in_force.budget_seconds != self._limits.budget_seconds:
            self._refuse_if_planned("budget_seconds can't be changed")
        if limits != given:
            self._record(LimitsChanged(limits))

    def add_items(self, items: Iterable[str | Item], features: pd.DataFrame | None = None) -> None:
        """Add items to a running study. One that had reached its confidence goes on."""
        added = Catalog.of(items, features)
        self._refuse_if_planned("items can't be added")
        if not added.items:
            raise InvalidInput("items is empty; name at least one item to add")
        Numbering(self._ledger.catalog.joined(added), self.form, self.top)
        self._record(ItemsAdded(added))

    def exclude(self, respondent: str) -> None:
        """Leave a respondent's answers out of the result and the limits, and ask them no more."""
        self._set_excluded(respondent, True)

    def include(self, respondent: str) -> None:
        """Undo `exclude`."""
        self._set_excluded(respondent, False)

    def erase(self, respondent: str) -> None:
        """Remove every trace of a respondent from the log, for good."""
        self._participant(respondent)
        kept = [event for event in self._ledger.log if respondent_of(event) != respondent]
        kept.append(Erased(self._ledger.queries_issued))
        self._reset()
        self.replay(kept)

    # What a host needs to store a study and to keep its numerics off an event loop.

    @property
    def log(self) -> Sequence[Event]:
        """Every event so far. Calls only append to it, except `erase`."""
        return self._ledger.log

    def replay(self, events: Iterable[Event]) -> None:
        """Apply the further events of a study that was made with the same arguments."""
        for event in events:
            self._record(event)

    def is_quick(self, respondent: str = "") -> bool:
        """Whether `ask` would now return in about a millisecond."""
        learner = self._learners.get(self._owner(respondent))
        return learner is not None and learner.is_quick()

    def result_job(self, respondent: str | None = None) -> ResultJob:
        """`result` as a picklable job, to run while the study goes on."""
        ledger = self._ledger
        if respondent is not None:
            checks.check_text("respondent", respondent)
            if not self.personal:
                raise InvalidInput(
                    "respondent: this study has one result for everyone; leave respondent out, "
                    "or create the study with personal=True"
                )
        elif self.personal and len(ledger.participants) <= 1:
            respondent = next(iter(ledger.participants), "")
        elif self.personal and self.method.plans_ahead:
            raise InvalidInput("respondent: say whose result you want in this personal study")
        names = ledger.participants if respondent is None else [respondent]
        contributions = [
            Contribution(name, tally.answers, tally.seconds, name in ledger.excluded)
            for name in names
            if (tally := self._tally(name)).answers
        ]
        estimator = self._learner(respondent).estimator()
        ids, feature_names = ledger.numbering.ids, ledger.numbering.feature_names
        ended = self._ended(respondent)
        return ResultJob(estimator, ids, feature_names, self.top, contributions, ended)

    def answer_rows(self, start: int = 0, stop: int | None = None) -> list[Answer]:
        """A slice of `answers`, as plain rows."""
        ledger, rows = self._ledger, []
        for answer in ledger.answers[start:stop]:
            query = ledger.asked[answer.query_id].query
            excluded = answer.respondent in ledger.excluded
            sides = (query.respondent, query.left, query.right)
            rows.append(Answer(*sides, answer.choice, answer.seconds, query.id, excluded))
        return rows

    def _reset(self) -> None:
        self._ledger = Ledger(*self._origin)
        self._learners: dict[str | None, Learner] = {}
        self._settle_limits()

    def _settle_limits(self) -> None:
        brief, given = self._ledger.numbering.brief, self._ledger.limits
        self._limits = self.method.limits_for(brief, given)
        self._respondent_seconds = self.method.respondent_seconds(brief, given)

    def _record(self, event: Event) -> None:
        self._ledger.record(event)
        if isinstance(event, Asked | Answered):
            if event.respondent not in self._ledger.excluded:
                for owner in (None, event.respondent):
                    if owner in self._learners:
                        self._show(self._learners[owner], event)
        elif not isinstance(event, Settled):
            self._learners.clear()
            self._settle_limits()

    def _owner(self, respondent: str) -> str | None:
        """Whose limits and learner apply: the respondent's own, or everyone's (None)."""
        return respondent if self.personal else None

    def _learner(self, owner: str | None) -> Learner:
        if (learner := self._learners.pop(owner, None)) is None:
            learner = self.method.start(
                self._ledger.numbering.brief, self._ledger.limits, self._runner
            )
            for event in self._ledger.counted_history(owner):
                self._show(learner, event)
        # Kept in order of use, so that an app with many users holds only the recent ones' state.
        self._learners[owner] = learner
        if len(self._learners) > _learners_kept(self._ledger.numbering.brief.size):
            del self._learners[next(iter(self._learners))]
        return learner

    def _show(self, learner: Learner, event: Asked | Answered) -> None:
        if isinstance(event, Asked):
            learner.note_asked()
            return
        asked = self._ledger.asked[event.query_id]
        query = asked.query
        learner.observe(
            self._ledger.numbering.observation(
                query.left, query.right, event.choice, event.seconds, query.respondent, asked.stage
            )
        )

    def _compose(self, respondent: str, now: float) -> Asked:
        ledger = self._ledger
        participant = ledger.participants.get(respondent) or Participant()
        key = [self.seed, zlib.crc32(respondent.encode()), len(participant.history)]
        rng = np.random.default_rng(key)
        last = participant.previous
        previous = None if last is None else ledger.numbering.pair(last.left, last.right)
        turn = Turn(respondent, rng, previous, {} if self.personal else ledger.held)
        left, right, stage = self._learner(self._owner(respondent)).propose(turn)
        if right != NOTHING and rng.random() < 0.5:
            left, right = right, left
        ids = ledger.numbering.ids
        sides = (ids[left], None if right == NOTHING else ids[right])
        return Asked(Query(str(ledger.queries_issued + 1), *sides, respondent), now, stage)

    def _tally(self, respondent: str | None) -> Tally:
        if respondent is None:
            return self._ledger.total
        participant = self._ledger.participants.get(respondent)
        return participant.tally if participant else Tally()

    def _ending(self, respondent: str) -> Ending | None:
        """The limit that keeps this respondent from being asked."""
        if respondent in self._ledger.excluded:
            return "excluded"
        if ending := self._limit_reached(self._owner(respondent)):
            return ending
        most = self._respondent_seconds
        if most is not None and self._tally(respondent).charged >= most:
            return "respondent_seconds"
        return None

    def _ended(self, respondent: str | None) -> Ending | None:
        if respondent is not None:
            return self._ending(respondent)
        if self._ledger.participants.keys() == {""}:
            return self._ending("")
        return None if self.personal else self._limit_reached(None)

    def _limit_reached(self, owner: str | None) -> Ending | None:
        limits, tally = self._limits, self._tally(owner)
        if owner in self._ledger.settled:
            return "confidence"
        if limits.max_answers is not None and tally.answers >= limits.max_answers:
            return "max_answers"
        if self.method.plans_ahead:
            spent = self._learner(owner).is_finished()
        else:
            spent = limits.budget_seconds is not None and tally.charged >= limits.budget_seconds
        return "budget_seconds" if spent else None

    def _is_sure(self, respondent: str) -> bool:
        if self._limits.confidence is None:
            return False
        owner = self._owner(respondent)
        choosers = self._tally(owner).choosers
        alone = self.personal or choosers == {""}
        if len(choosers) < (1 if alone else self._limits.min_respondents):
            return False
        return self._learner(owner).verdict() is not None

    def _refuse_if_planned(self, what: str) -> None:
        if self.method.plans_ahead:
            raise Unsupported(
                f"{what}: {type(self.method).__name__} plans its phases when the study starts; "
                "create a new study, or use Adaptive"
            )

    def _participant(self, respondent: str) -> Participant:
        participant = self._ledger.participants.get(checks.check_text("respondent", respondent))
        if participant is None:
            raise NotFound(f"respondent {respondent!r} has not taken part in this study")
        return participant

    def _set_excluded(self, respondent: str, excluded: bool) -> None:
        self._participant(respondent)
        if (respondent in self._ledger.excluded) != excluded:
            self._record(ExclusionChanged(respondent, excluded))


def _learners_kept(items: int) -> int:
    """About 128 MB of them. Each holds a few matrices over the items that it tracks."""
    return min(1_000, max(64, 2**22 // items**2))
