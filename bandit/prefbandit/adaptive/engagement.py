"""Who is really answering.

Each respondent is one of a few kinds, told apart by how well each kind predicts their choices,
every choice from all the other answers. Predictions allow for the respondent's own taste and
pace, so neither a minority's taste nor speed is mistaken for clicking.
"""

import numpy as np
from scipy.special import expit

from prefbandit.adaptive.blocks import Blocks
from prefbandit.adaptive.data import Data
from prefbandit.adaptive.gaussian import Terms, matching_terms, without_own_term
from prefbandit.arrays import Floats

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
_BLIND, _LEFT, PRIOR_SHARES = np.array([kind[1:] for kind in _KINDS]).T
_ENGAGEMENT = 1 - _BLIND
_PRIOR_RESPONDENTS = 10.0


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


def haste(pace: Floats, answers: Floats) -> Floats:
    """Log odds by kind from being over three times as quick as the crowd.

    Few who look are, so it counts; but consistent choices soon outweigh it.
    """
    odds = 1 + 40 * expit((-pace - np.log(3)) / 0.15)
    log_odds: Floats = np.minimum(np.log(odds), 0.25 * answers)[:, None] * _BLIND
    return log_odds


def beliefs(log_evidence: Floats, shares: Floats) -> Floats:
    """Each respondent's probability of being each kind."""
    odds = np.exp(log_evidence - log_evidence.max(axis=-1, keepdims=True)) * shares
    normalised: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return normalised


def likeliest_shares(belief: Floats) -> Floats:
    counts: Floats = belief.sum(axis=0) + _PRIOR_RESPONDENTS * PRIOR_SHARES
    return counts / (len(belief) + _PRIOR_RESPONDENTS)


def expected_engagement(belief: Floats) -> Floats:
    return belief @ _ENGAGEMENT


def engagement_intervals(belief: Floats) -> Floats:
    """A row for each respondent: engagement, and the ends of its 95% interval."""
    order = np.argsort(_ENGAGEMENT, kind="stable")
    below = belief[:, order].cumsum(axis=1)
    low, high = (_ENGAGEMENT[order][(below < tail).sum(axis=1)] for tail in (0.025, 0.975))
    mean = expected_engagement(belief)
    return np.clip(np.column_stack([mean, np.minimum(low, mean), np.maximum(high, mean)]), 0, 1)


def self_agreement(data: Data, blocks: list[Blocks], priors: list[Floats]) -> Floats:
    """The probability of each choice given only the same respondent's other choices."""
    terms = Terms(np.zeros(len(data)), np.zeros(len(data)))
    mean, variance = np.empty(len(data)), np.empty(len(data))
    for _ in range(4):
        for part, prior in zip(blocks, priors, strict=True):
            precision, pull = part.gather(*terms)
            covariance = np.linalg.solve(np.eye(prior.shape[-1]) + prior @ precision, prior)
            mean[part.answers], variance[part.answers] = part.gaps(covariance @ pull, covariance)
        others, doubt = without_own_term(mean, variance, terms)
        # MacKay's approximation to a logistic averaged over a Gaussian.
        flattening = 1 / np.sqrt(1 + np.pi / 8 * doubt)
        left = expit(flattening * others)
        slope = flattening * (0.5 + 0.5 * data.choice - left)
        terms = matching_terms(others, doubt, slope, flattening**2 * left * (1 - left))
    agreement: Floats = 0.01 + 0.98 * (0.5 + data.choice * (left - 0.5))
    return agreement
