"""The algebra of expectation propagation (Minka 2001), on each answer's gap and pace.

Answers run along the last axis: a vector is (2, answers) and a matrix (2, 2, answers).
"""

from typing import NamedTuple

import numpy as np

from prefbandit.arrays import Floats

IDENTITY = np.eye(2)[:, :, None]
_MOST_OWN_SHARE = 0.995


class Belief(NamedTuple):
    mean: Floats
    covariance: Floats


class Sites(NamedTuple):
    """Gaussian factors exp(shift·x − x·precision·x/2) that stand for the answers' likelihoods."""

    precision: Floats
    shift: Floats


class Derivatives(NamedTuple):
    """Of the log probability of an answer, in its cavity's mean. `curvature` is negated."""

    slope: Floats
    curvature: Floats


def cavity(marginal: Belief, sites: Sites) -> Belief:
    """The belief about each answer that all the other answers give."""
    own = product(marginal.covariance, sites.precision)
    # Averaging over shapes can leave a marginal wider than its own site allows.
    removed = _MOST_OWN_SHARE / np.maximum(eigenvalues(own)[1], _MOST_OWN_SHARE)
    widening = inverse(IDENTITY - removed * own)
    mean = marginal.mean - removed * apply(marginal.covariance, sites.shift)
    return Belief(apply(widening, mean), _symmetric(product(widening, marginal.covariance)))


def matching_sites(cavities: Belief, answers: Derivatives) -> Sites:
    """The sites that move the cavities' means and covariances as the answers themselves do."""
    gain = inverse(IDENTITY - product(answers.curvature, cavities.covariance))
    shift = answers.slope + apply(answers.curvature, cavities.mean)
    return Sites(_symmetric(product(gain, answers.curvature)), apply(gain, shift))


def matching_gap_sites(mean: Floats, variance: Floats, answers: Derivatives) -> Sites:
    """`matching_sites` for one part of the gap alone, whose cavity is given."""
    slope, curvature = answers.slope[0], answers.curvature[0, 0]
    gain = 1 / (1 - curvature * variance)
    return Sites(curvature * gain, (slope + curvature * mean) * gain)


def _symmetric(matrix: Floats) -> Floats:
    """Rounding leaves a product a little lopsided, and sweep after sweep can magnify that."""
    return 0.5 * (matrix + matrix.transpose(1, 0, 2))


def product(first: Floats, second: Floats) -> Floats:
    result: Floats = first[:, :1] * second[0] + first[:, 1:] * second[1]
    return result


def apply(matrix: Floats, vector: Floats) -> Floats:
    applied: Floats = matrix[:, 0] * vector[0] + matrix[:, 1] * vector[1]
    return applied


def inverse(matrix: Floats) -> Floats:
    (a, b), (c, d) = matrix
    inverted: Floats = np.array([[d, -b], [-c, a]]) / (a * d - b * c)
    return inverted


def eigenvalues(matrix: Floats) -> tuple[Floats, Floats]:
    """The lower and the higher, which must be real."""
    (a, b), (c, d) = matrix
    middle, reach = 0.5 * (a + d), np.sqrt(np.maximum(0.25 * (a - d) ** 2 + b * c, 0.0))
    return middle - reach, middle + reach


def clip_eigenvalues(matrix: Floats, least: float, most: float) -> Floats:
    lower, higher = eigenvalues(matrix)
    low, high = (np.minimum(np.maximum(value, least), most) for value in (lower, higher))
    along = (high - low) / np.maximum(higher - lower, 1e-300)
    clipped: Floats = along * matrix + (low - along * lower) * IDENTITY
    return clipped
