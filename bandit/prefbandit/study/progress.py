"""How far a study has come, and when it ends. Servers and pages only show what is decided here."""

from dataclasses import dataclass
from typing import Literal

from prefbandit.settings import Ending, Limits
from prefbandit.study.learners import Learners
from prefbandit.study.ledger import Ledger, Owner


@dataclass(frozen=True)
class Status:
    """How far a study, or one respondent, has come. It costs no estimate."""

    answers: int
    seconds: float
    respondents: int
    """How many have done more than skip."""
    ended: Ending | None


@dataclass(frozen=True)
class Progress:
    """What a respondent may be shown of their own part."""

    answers: int
    answer_limit: int | None
    """The most that they will be asked for, if a number is set."""
    fraction: float | None
    """The share that they have used of the nearest of their own limits, if they have any."""
    ended: Ending | Literal["answers_per_respondent"] | None

    @property
    def completed(self) -> bool:
        """Whether they took part to the end. A latecomer did not, nor did someone excluded."""
        return self.answers > 0 and self.ended not in (None, "excluded")


class Endings:
    """Reads a study's limits against its ledger. It records nothing."""

    def __init__(self, ledger: Ledger, learners: Learners) -> None:
        self._ledger, self._learners = ledger, learners
        self._personal, self._method = ledger.spec.personal, ledger.spec.method

    @property
    def limits(self) -> Limits:
        """Those in force, with the method's defaults."""
        return self._ledger.limits_in_force

    def status(self, respondent: str | None) -> Status:
        """Of one respondent, or with None of the study."""
        tally = self._ledger.tally(respondent)
        ended = self._of_study() if respondent is None else self.of_respondent(respondent)
        return Status(tally.answers, tally.seconds, len(tally.choosers), ended)

    def progress(self, respondent: str, answers_per_respondent: int | None) -> Progress:
        """See `Study.progress`."""
        tally, most = self._ledger.tally(respondent), answers_per_respondent
        own = self.limits if self._personal or not respondent else Limits()
        answer_limit = min(filter(None, (most, own.max_answers)), default=None)
        used = [(tally.answers, answer_limit), (tally.seconds, own.budget_seconds)]
        fraction = max((min(spent / limit, 1.0) for spent, limit in used if limit), default=None)
        ended = self.of_respondent(respondent)
        if ended is None and most and tally.answers >= most:
            return Progress(tally.answers, answer_limit, fraction, "answers_per_respondent")
        return Progress(tally.answers, answer_limit, fraction, ended)

    def of_respondent(self, respondent: str) -> Ending | None:
        """What keeps this respondent from being asked."""
        ledger = self._ledger
        if respondent in ledger.excluded:
            return "excluded"
        if ending := self.of_owner(ledger.owner(respondent)):
            return ending
        most = self._method.respondent_seconds(ledger.numbering.brief, ledger.limits)
        if most is not None and ledger.tally(respondent).charged >= most:
            return "respondent_seconds"
        return None

    def of_owner(self, owner: Owner) -> Ending | None:
        """What has ended a shared study for everyone, or a personal one for this respondent."""
        limits, tally = self.limits, self._ledger.tally(owner)
        if owner in self._ledger.settled:
            return "confidence"
        if limits.max_answers is not None and tally.answers >= limits.max_answers:
            return "max_answers"
        if self._method.plans_ahead:
            spent = self._learners.of(owner).is_finished()
        else:
            spent = limits.budget_seconds is not None and tally.charged >= limits.budget_seconds
        return "budget_seconds" if spent else None

    def is_sure(self, owner: Owner) -> bool:
        """Whether the answers settle the study. It may be slow."""
        if self.limits.confidence is None:
            return False
        choosers = self._ledger.tally(owner).choosers
        alone = self._personal or choosers == {""}
        if len(choosers) < (1 if alone else self.limits.min_respondents):
            return False
        return self._learners.of(owner).verdict() is not None

    def _of_study(self) -> Ending | None:
        if self._ledger.participants.keys() == {""}:
            return self.of_respondent("")
        return None if self._personal else self.of_owner(None)
