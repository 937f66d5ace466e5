"""`prefbandit.testing` passes sound methods, and tells broken ones what is wrong."""

import runpy
from dataclasses import dataclass

import numpy as np
import pytest

import prefbandit as pb
from prefbandit.method import Estimate, Proposal
from prefbandit.testing import check_method, method_checks
from support import plugins

Thompson, Sound = plugins.example().Thompson, plugins.example().ThompsonLearner


class GuardedAdaptive(pb.Adaptive):
    """A study checks what a subclass's learner returns, as it does not for the class itself."""


class GuardedGSE(pb.GSE):
    pass


@pytest.mark.parametrize("method", [GuardedGSE(solver="fast"), "double-thompson"], ids=str)
def test_the_built_in_methods_pass(method):
    check_method(method)


@pytest.mark.parametrize(("method", "form"), [(GuardedAdaptive(), "pair"), ("random", "yes_no")])
def test_those_with_the_default_model_pass(method, form):
    """One form each, since their fits are slow and they share them."""
    checks = [check for check in method_checks(method) if str(check).endswith(form)]
    assert len(checks) > 10
    for check in checks:
        check()


def test_the_example_passes_its_own_test(installed):
    test = runpy.run_path(plugins.EXAMPLE / "test_thompson.py")
    for check in method_checks("thompson"):
        test["test_it_keeps_the_rules_of_a_method"](check)


class Unseeded(Sound):
    def propose(self, turn):
        return Proposal(*np.random.default_rng().choice(turn.items, 2, replace=False))


class KeepsAGenerator(Sound):
    def __init__(self, size, prior):
        super().__init__(size, prior)
        self.rng = np.random.default_rng(0)

    def propose(self, turn):
        return Proposal(*self.rng.choice(turn.items, 2, replace=False))


class CountsItsProposals(Sound):
    asked = 0

    def propose(self, turn):
        self.asked += 1
        return Proposal(*np.roll(turn.items, self.asked)[:2])


class NoisyEstimate(Sound):
    def estimate(self):
        return Estimate.from_utilities(np.random.default_rng().beta(self.wins, self.losses))


class IgnoresTheItems(Sound):
    def propose(self, turn):
        return Proposal(*np.argsort(-turn.rng.beta(self.wins, self.losses))[:2])


class WrongSign(Sound):
    def observe(self, seen):
        super().observe(seen._replace(choice=seen.choice and -seen.choice))


class CrashesOnASkip(Sound):
    def observe(self, seen):
        super().observe(seen._replace(choice=int(seen.choice)))


class DividesBySeconds(Sound):
    def observe(self, seen):
        self.speed = 1 / seen.seconds
        super().observe(seen)


class TakesATieForRight(Sound):
    def observe(self, seen):
        super().observe(seen._replace(choice=1 if seen.choice == 1 else -1))


class LearnsNothing(Sound):
    def estimate(self):
        return Estimate.from_utilities([3.0, 2.0, 0.0, 1.0])


class HoldsALambda(Sound):
    def __init__(self, size, prior):
        super().__init__(size, prior)
        self.link = lambda x: x


class GivesALiveJob(Sound):
    def estimator(self):
        return self.estimate


class OnlySaysItRetracts(Sound):
    def retract(self, respondent):
        return True


def with_learner(kind):
    class Broken(Thompson):
        def start(self, brief, given, run):
            return kind(brief.size, self.prior)

    return Broken()


def failure(method, name):
    [check] = [check for check in method_checks(method) if str(check) == f"{name}-pair"]
    with pytest.raises(AssertionError) as caught:
        check()
    return str(caught.value)


@pytest.mark.parametrize(
    ("kind", "check", "words"),
    [
        (Unseeded, "repeats_with_the_same_seed", "use only turn.rng"),
        (NoisyEstimate, "repeats_with_the_same_seed", "the results differ"),
        (KeepsAGenerator, "follows_from_the_answers", "keep no generator"),
        (CountsItsProposals, "follows_from_the_answers", "a replay's queries differ"),
        (IgnoresTheItems, "keeps_to_the_items_allowed", "not in turn.items"),
        (WrongSign, "finds_an_obvious_winner", "the worst item above the best"),
        (LearnsNothing, "finds_an_obvious_winner", "does not find a winner"),
        (CrashesOnASkip, "takes_odd_answers", "observe raised TypeError"),
        (DividesBySeconds, "takes_odd_answers", "observe raised TypeError"),
        (TakesATieForRight, "treats_both_sides_alike", "sides swapped"),
        (HoldsALambda, "runs_in_another_process", "pickl"),
        (GivesALiveJob, "runs_in_another_process", "later answers change"),
        (OnlySaysItRetracts, "forgets_undone_answers", "still count"),
    ],
)
def test_a_broken_learner_fails(kind, check, words):
    assert words in failure(with_learner(kind), check)


def test_claims_and_parameters_are_checked():
    class Boastful(Thompson):
        states_confidence = finds_several = True

    @dataclass(frozen=True)
    class TakesCode(Thompson):
        link: object = np.tanh

    assert "no confidence and no draws" in failure(Boastful(), "ends_by_confidence")
    assert "does not find the two" in failure(Boastful(), "finds_the_top_two")
    assert "link must be a number" in failure(TakesCode(), "can_be_stored")


def test_all_the_failures_are_listed():
    with pytest.raises(AssertionError, match=r"fails \d+ of \d+ checks") as caught:
        check_method(with_learner(WrongSign))
    (line,) = (line for line in str(caught.value).splitlines() if "worst item above" in line)
    assert "(finds_an_obvious_winner-pair, keeps_people_apart-pair" in line


def test_a_form_without_its_tuple_is_named():
    with pytest.raises(AssertionError, match="forms must be a tuple"):
        check_method(type("Bare", (Thompson,), {"forms": "pair"})())
