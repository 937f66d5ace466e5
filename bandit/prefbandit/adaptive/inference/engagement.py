"""Who is really answering.

Each respondent is one of a few kinds, told apart by how well each kind predicts their choices,
every choice from all the other answers. Predictions allow for the respondent's own taste and
pace, so neither a minority's taste nor speed is mistaken for clicking.
"""

import numpy as np
from scipy.special import expit

from prefbandit.adaptive.inference.blocks import Blocks
from prefbandit.adaptive.inference.gaussian import Posterior, Sites, Solver, cavity, matching_terms
from prefbandit.adaptive.inference.hyperparameters import PriorVariances
from prefbandit.adaptive.model.data import Data
from prefbandit.arrays import Floats
from prefbandit.method import NOTHING

_WITH_CROWD, _LESS_DECISIVE, _OWN_TASTE = range(3)
_KINDS = [
    # What predicts their considered answers, their share of blind ones, how often those go left,
    # and how common the kind is before any answer.
    (_WITH_CROWD, 0.0, 0.5, 0.62),
    (_LESS_DECISIVE, 0.0, 0.5, 0.10),
    (_OWN_TASTE, 0.0, 0.5, 0.08),
    (_WITH_CROWD, 0.25, 0.5, 0.04),
    (_WITH_CROWD, 0.5, 0.5, 0.03),
    (_WITH_CROWD, 0.75, 0.5, 0.02),
    (_WITH_CROWD, 1.0, 0.5, 0.07),
    (_WITH_CROWD, 1.0, 0.97, 0.02),
    (_WITH_CROWD, 1.0, 0.03, 0.02),
]
_PREDICTOR = np.array([kind[0] for kind in _KINDS])
_BLIND, _LEFT, _PRIOR_SHARES = np.array([kind[1:] for kind in _KINDS]).T
_ENGAGEMENT = 1 - _BLIND
_PRIOR_RESPONDENTS = 10.0
_MOST_SURPRISE = 6.0


class Judge:
    """Weighs answers by their respondents' engagement, and learns how common each kind is."""

    def __init__(self, data: Data, solver: Solver, spreads: PriorVariances, paces: Floats) -> None:
        self._data = data
        self._own_agreement: Floats | float = 0.5
        if data.is_crowd:
            alone = spreads.shared + spreads.taste
            priors = [solver.taste_covariance(part.items, alone, spreads) for part in solver.blocks]
            self._own_agreement = _self_agreement(data, solver.blocks, priors)
        self._haste = self.log_evidence = _haste(paces, data.by_respondent(np.ones(len(data))))
        self.shares = _PRIOR_SHARES

    def weigh(self, agreement: Floats, posterior: Posterior) -> Floats:
        data = self._data
        logs, considered = choice_likelihoods(data.choice, agreement, self._own_agreement)
        self.log_evidence = self._haste + np.column_stack([data.by_respondent(c) for c in logs.T])
        if data.is_crowd and (data.right == NOTHING).any():
            self.log_evidence += _one_word(data, posterior)
        belief = beliefs(self.log_evidence, self.shares)
        if data.is_crowd:
            self.shares = _likeliest_shares(belief)
        weight: Floats = (belief[data.respondent] * considered).sum(axis=1)
        return weight


def choice_likelihoods(
    choice: Floats, agreement: Floats, own_agreement: Floats | float
) -> tuple[Floats, Floats]:
    """By answer and kind: the choice's log probability, and the chance that it was considered."""
    predicted = np.empty((len(choice), 3))
    predicted[:, _WITH_CROWD] = sure = np.minimum(np.maximum(agreement, 0.005), 0.995)
    predicted[:, _LESS_DECISIVE] = 1 / (1 + np.sqrt(1 / sure - 1))
    predicted[:, _OWN_TASTE] = own_agreement
    predicted[choice == 0] = 0.5
    considered = predicted[:, _PREDICTOR] * _ENGAGEMENT
    either = considered + _BLIND * (0.5 + choice[:, None] * (_LEFT - 0.5))
    return np.log(either), considered / either


def _haste(pace: Floats, answers: Floats) -> Floats:
    """Log odds by kind from being over three times as quick as the crowd.

    Few who look are, so it counts; but consistent choices soon outweigh it.
    """
    odds = 1 + 40 * expit((-pace - np.log(3)) / 0.15)
    log_odds: Floats = np.minimum(np.log(odds), 0.25 * answers)[:, None] * _BLIND
    return log_odds


def _one_word(data: Data, posterior: Posterior) -> Floats:
    """Log odds by kind from giving one word to every item, against the crowd.

    A yes to everything predicts itself perfectly, as a liking for everything would. What tells
    against that liking is how rare it is, which predictions from one's own answers leave out.
    """
    with_crowd = data.choice * posterior.utility(data.left)
    contrary = (data.right == NOTHING) & (with_crowd < 0)
    surprise = data.by_respondent(contrary * np.logaddexp(0, -with_crowd / 2))
    surprise *= np.abs(data.by_respondent(data.choice)) == data.by_respondent(np.abs(data.choice))
    log_odds: Floats = np.minimum(surprise, _MOST_SURPRISE)[:, None] * (_LEFT != 0.5)
    return log_odds


def beliefs(log_evidence: Floats, shares: Floats) -> Floats:
    """Each respondent's probability of being each kind."""
    odds = np.exp(log_evidence - log_evidence.max(axis=-1, keepdims=True)) * shares
    normalised: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return normalised


def _likeliest_shares(belief: Floats) -> Floats:
    counts: Floats = belief.sum(axis=0) + _PRIOR_RESPONDENTS * _PRIOR_SHARES
    return counts / (len(belief) + _PRIOR_RESPONDENTS)


def expected_engagement(belief: Floats) -> Floats:
    engagement: Floats = belief @ _ENGAGEMENT
    return engagement


def engagement_intervals(belief: Floats) -> Floats:
    """A row for each respondent: engagement, and the ends of its 95% interval."""
    order = np.argsort(_ENGAGEMENT, kind="stable")
    below = belief[:, order].cumsum(axis=1)
    low, high = (_ENGAGEMENT[order][(below < tail).sum(axis=1)] for tail in (0.025, 0.975))
    mean = expected_engagement(belief)
    return np.clip(np.column_stack([mean, np.minimum(low, mean), np.maximum(high, mean)]), 0, 1)


def _self_agreement(data: Data, blocks: list[Blocks], priors: list[Floats]) -> Floats:
    """The probability of each choice given only the same respondent's other choices."""
    terms = Sites(np.zeros(len(data)), np.zeros(len(data)))
    mean, variance = np.empty(len(data)), np.empty(len(data))
    for _ in range(4):
        for part, prior in zip(blocks, priors, strict=True):
            precision, shift = part.gather(*terms)
            damping = np.eye(prior.shape[-1]) + prior @ precision
            covariance = np.linalg.solve(damping, prior).astype(np.float64, copy=False)
            mean[part.answers], variance[part.answers] = part.gaps(covariance @ shift, covariance)
        others, doubt = cavity(mean, variance, terms)
        # MacKay's approximation to a logistic averaged over a Gaussian.
        flattening = 1 / np.sqrt(1 + np.pi / 8 * doubt)
        left = expit(flattening * others)
        slope = flattening * (0.5 + 0.5 * data.choice - left)
        terms = matching_terms(others, doubt, slope, flattening**2 * left * (1 - left))
    agreement: Floats = 0.01 + 0.98 * (0.5 + data.choice * (left - 0.5))
    return agreement
