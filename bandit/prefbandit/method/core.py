"""The two classes that make a method. What a method may leave out is in `optional.py`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import deepcopy

from prefbandit.method.estimate import Estimate
from prefbandit.method.messages import Brief, Observation, Proposal, Runner, Turn
from prefbandit.method.optional import LearnerDefaults, MethodDefaults
from prefbandit.settings import Limits


class Learner(LearnerDefaults, ABC):
    """A method's state for one study, or for one respondent of a personal study.

    Write `observe`, `propose` and `estimate`. A study may drop a learner at any time and show a
    new one the same answers, so `propose` and `estimate` must follow from the answers alone.
    """

    @abstractmethod
    def observe(self, observation: Observation) -> None:
        """Take note of an answer. A rebuilt learner is shown them all, so leave fits for later."""

    @abstractmethod
    def propose(self, turn: Turn) -> Proposal:
        """The next query, from `turn.items` and by `turn.rng`. The study picks its sides."""

    def estimate(self) -> Estimate:
        """What the answers so far say, even if there are none. It is called on a copy."""
        raise NotImplementedError(f"{type(self).__name__} has neither estimate nor estimator")

    def estimator(self) -> Callable[[], Estimate]:
        """`estimate` as a picklable job, untouched by later answers.

        Write this in its place if the whole learner is slow to copy, or can't be pickled.
        """
        return deepcopy(self).estimate

    def leaders_estimator(self, limit: int) -> Callable[[], Estimate]:
        """Like `estimator`, but only the first `limit` items of the order need their figures."""
        return self.estimator()


class Method(MethodDefaults, ABC):
    """A method's parameters, as the fields of a frozen dataclass. Write `start`."""

    @abstractmethod
    def start(self, brief: Brief, given: Limits, run: Runner) -> Learner:
        """A learner that has seen nothing. It must be quick.

        Args:
            brief: The study's items and goal.
            given: The limits that the study's owner gave, without the method's defaults.
                `self.limits_for(brief, given)` has those in force.
            run: Runs a slow, picklable job and returns its value. A server uses another process.
        """
