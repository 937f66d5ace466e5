"""A study's learners. They follow from the log, so any of them can be dropped and rebuilt."""

from prefbandit.method import Learner, Runner
from prefbandit.study.events import Answered, Asked, Event, Settled
from prefbandit.study.ledger import Ledger, Owner


class Learners:
    """One for everyone together, and in a personal study one for each recent respondent."""

    def __init__(self, ledger: Ledger, runner: Runner) -> None:
        self._ledger, self._runner = ledger, runner
        self._kept: dict[Owner, Learner] = {}

    def of(self, owner: Owner) -> Learner:
        """The owner's learner, shown all of their history if it was not kept."""
        ledger = self._ledger
        if (learner := self._kept.pop(owner, None)) is None:
            learner = ledger.spec.method.start(ledger.numbering.brief, ledger.limits, self._runner)
            for event in ledger.counted_history(owner):
                self._show(learner, event)
        # Kept in order of use, so that an app with many users holds only the recent ones' state.
        self._kept[owner] = learner
        if len(self._kept) > _learners_kept(ledger.numbering.brief.size):
            del self._kept[next(iter(self._kept))]
        return learner

    def is_quick(self, owner: Owner) -> bool:
        """Whether the owner's learner is at hand, and has no slow work to do."""
        return owner in self._kept and self._kept[owner].is_quick()

    def follow(self, event: Event) -> None:
        """Take in an event that the ledger has just recorded."""
        if isinstance(event, Asked | Answered):
            if event.respondent not in self._ledger.excluded:
                for owner in (None, event.respondent):
                    if owner in self._kept:
                        self._show(self._kept[owner], event)
        elif not isinstance(event, Settled):
            self._kept.clear()

    def _show(self, learner: Learner, event: Asked | Answered) -> None:
        # Also before an answer, or a run of answers with no query between would each be checked.
        learner.note_asked()
        if isinstance(event, Answered):
            learner.observe(self._ledger.observation(event))


def _learners_kept(items: int) -> int:
    """About 128 MB of them. Each holds a few matrices over the items that it tracks."""
    return min(1_000, max(64, 2**22 // items**2))
