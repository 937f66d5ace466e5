"""Thompson sampling, with a Beta posterior for each item's share of wins."""

from dataclasses import dataclass

import numpy as np

import prefbandit as pb
from prefbandit.method import Brief, Estimate, Observation, Proposal, Runner, Turn


class ThompsonLearner(pb.Learner):
    def __init__(self, size: int, prior: float) -> None:
        self.wins, self.losses = np.full((2, size), float(prior))

    def observe(self, observation: Observation) -> None:
        if observation.choice:  # It is 0 for a tie, and None for a skip.
            left, right = observation.left, observation.right
            winner, loser = (left, right) if observation.choice == 1 else (right, left)
            self.wins[winner] += 1
            self.losses[loser] += 1

    def propose(self, turn: Turn) -> Proposal:
        draw = turn.rng.beta(self.wins[turn.items], self.losses[turn.items])
        return Proposal(*turn.items[np.argsort(-draw)[:2]])

    def estimate(self) -> Estimate:
        return Estimate.from_utilities(self.wins / (self.wins + self.losses))


@dataclass(frozen=True)
class Thompson(pb.Method):
    prior: float = 1.0
    takes_any_query = True

    def start(self, brief: Brief, given: pb.Limits, run: Runner) -> pb.Learner:
        return ThompsonLearner(brief.size, self.prior)
