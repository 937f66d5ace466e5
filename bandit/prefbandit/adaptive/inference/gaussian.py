"""The posterior of all utilities, when each answer is a Gaussian term on its gap.

An item's utility is its basis row times θ, plus a residual of its own. In a crowd each
respondent departs from that by a taste of the same form, which is integrated out exactly, block
by block. θ and the residuals of the most-answered items (the core) are solved jointly; any other
residual is treated as independent of the rest, which bounds time and memory.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from prefbandit.adaptive.inference.blocks import Blocks, make_blocks
from prefbandit.adaptive.inference.hyperparameters import RESIDUAL, PriorVariances, Usage
from prefbandit.adaptive.model.data import Data
from prefbandit.adaptive.model.utility import Basis
from prefbandit.arrays import Floats, Ints
from prefbandit.method import NOTHING

CORE_ITEMS = 512


class Sites(NamedTuple):
    """Gaussian terms exp(shift·x − precision·x²/2), a column for each answer.

    Row 0 is on the jointly solved part of the gap. With items outside the core, rows 1 and 2 are
    on the left item's residual and on the negated right one's.
    """

    precision: Floats
    shift: Floats


@dataclass(frozen=True, eq=False)
class Posterior:
    columns: Floats
    slots: Ints
    """Each item's place in `mean`. The last place holds zeros, for items outside the core."""
    mean: Floats
    covariance: Floats
    outer_mean: Floats
    outer_variance: Floats
    """Of the residuals outside the core, by item."""

    def utility(self, items: Ints) -> Floats:
        return self.joint_mean(items) + self.outer_mean[items]

    def joint_mean(self, items: Ints) -> Floats:
        theta = self.mean[: self.columns.shape[1]]
        return self.columns[items] @ theta + self.mean[self.slots[items]]

    def joint_covariance(self, items: Ints) -> Floats:
        """Among the items along the last axis, without the residuals outside the core."""
        slots = self.slots[items]
        covariance = self.covariance[slots[..., :, None], slots[..., None, :]]
        if self.columns.shape[1]:
            cross = self._loadings(items) @ self.columns[items].mT
            covariance += cross + cross.mT
        return covariance

    def variance(self, items: Ints) -> Floats:
        slots = self.slots[items]
        of_features = 2 * (self._loadings(items) * self.columns[items]).sum(axis=-1)
        variance: Floats = of_features + self.covariance[slots, slots] + self.outer_variance[items]
        return variance

    def covariance_with(self, weights: Floats) -> Floats:
        """Of every item's utility with a weighted sum of all of them."""
        width, items = self.columns.shape[1], len(weights)
        loading = np.bincount(self.slots[:items], weights, len(self.mean)).astype(np.float64)
        loading[:width] = weights @ self.columns[:items]
        latent = self.covariance @ loading
        joint = self.columns[:items] @ latent[:width] + latent[self.slots[:items]]
        return joint + self.outer_variance[:items] * weights

    def _loadings(self, items: Ints) -> Floats:
        width = self.columns.shape[1]
        half = 0.5 * self.columns[items] @ self.covariance[:width, :width]
        loadings: Floats = half + self.covariance[self.slots[items], :width]
        return loadings


class Solution(NamedTuple):
    posterior: Posterior
    mean: Floats
    variance: Floats
    """Of what each term is on, shaped like the terms."""
    shared: Usage
    taste: Usage
    log_evidence: float
    """Up to a constant that depends on the terms and the tastes' spreads."""


class _Member(NamedTuple):
    """Blocks' terms as they bear on the crowd's utilities, once their tastes are integrated out."""

    precision: Floats
    shift: Floats
    taste: Floats | None


class Solver:
    def __init__(self, basis: Basis, data: Data) -> None:
        self._columns, self._data = basis.columns, data
        self.blocks = make_blocks(data)
        self._sides = np.stack([data.left, data.right])
        counts = np.bincount(self._sides[self._sides != NOTHING], minlength=basis.items)
        core = np.argsort(-counts, kind="stable")[: min(CORE_ITEMS, np.count_nonzero(counts))]
        self._width = width = basis.columns.shape[1]
        self._size = width + len(core)
        self._slots = np.full(basis.items + 1, self._size)
        self._slots[core] = np.arange(width, self._size)
        self._is_outer = self._slots == self._size
        self._is_outer[NOTHING] = False
        self._rows = 3 if self._is_outer[self._sides].any() else 1
        self._layouts = [self._layout(blocks) for blocks in self.blocks]

    def no_terms(self) -> Sites:
        shape = (self._rows, len(self._data))
        return Sites(np.zeros(shape), np.zeros(shape))

    def taste_covariance(self, items: Ints, variances: Floats, spreads: PriorVariances) -> Floats:
        """Of a person's utilities for the items along the last axis, given variances by kind."""
        rows = self._columns[items]
        own = variances[RESIDUAL] * (items != NOTHING)[..., None] * np.eye(items.shape[-1])
        covariance: Floats = (rows * (spreads.kinds @ variances)) @ rows.mT + own
        return covariance

    def solve(self, terms: Sites, spreads: PriorVariances) -> Solution:
        members = [self._member(blocks, terms, spreads) for blocks in self.blocks]
        prior = np.full(self._size, spreads.shared[RESIDUAL])
        prior[: self._width] = spreads.kinds @ spreads.shared
        *joint, joint_evidence = self._joint(members, prior)
        *outer, outer_evidence = self._outer(terms, spreads.shared[RESIDUAL])
        posterior = Posterior(self._columns, self._slots, *joint, *outer)
        mean, variance = np.empty_like(terms.shift), np.empty_like(terms.shift)
        if self._rows > 1:
            mean[1:] = posterior.outer_mean[self._sides] * [[1.0], [-1.0]]
            variance[1:] = posterior.outer_variance[self._sides]
        taste = np.zeros((2, 3))
        for blocks, member in zip(self.blocks, members, strict=True):
            local = posterior.joint_mean(blocks.items)[..., None]
            covariance = posterior.joint_covariance(blocks.items)
            if member.taste is not None:
                error = member.shift - member.precision @ local
                reach = member.precision @ covariance
                stiffness = member.precision - reach @ member.precision
                taste += self._taste_usage(blocks.items, error, stiffness, spreads)
                cross = member.taste @ reach
                local = local + member.taste @ error
                covariance += member.taste - member.taste @ stiffness @ member.taste
                covariance -= cross + cross.mT
            mean[0, blocks.answers], variance[0, blocks.answers] = blocks.gaps(local, covariance)
        shared = self._shared_usage(posterior, prior, spreads)
        return Solution(
            posterior, mean, variance, shared, Usage(*taste), joint_evidence + outer_evidence
        )

    def _layout(self, blocks: Blocks) -> tuple[Ints, Ints, "sparse.csr_array | None"]:
        slots = self._slots[blocks.items]
        cells = slots[:, :, None] * (self._size + 1) + slots[:, None, :]
        scatter = None
        if self._width:
            entries = (np.ones(slots.size), (slots.ravel(), np.arange(slots.size)))
            scatter = sparse.csr_array(entries, shape=(self._size + 1, slots.size))
        return slots.ravel(), cells.ravel(), scatter

    def _member(self, blocks: Blocks, terms: Sites, spreads: PriorVariances) -> _Member:
        precision, shift = blocks.gather(terms.precision[0], terms.shift[0])
        if not self._data.is_crowd:
            return _Member(precision, shift, None)
        taste = self.taste_covariance(blocks.items, spreads.taste, spreads)
        damping = np.eye(taste.shape[-1]) + precision @ taste
        both = np.linalg.solve(damping, np.concatenate([precision, shift], axis=-1))
        return _Member(both[..., :-1], both[..., -1:], taste)

    def _joint(self, members: list[_Member], prior: Floats) -> tuple[Floats, Floats, float]:
        size, width = self._size, self._width
        precision, shift = np.zeros((size + 1, size + 1)), np.zeros(size + 1)
        for blocks, layout, member in zip(self.blocks, self._layouts, members, strict=True):
            slots, cells, scatter = layout
            added = np.bincount(cells, member.precision.ravel(), precision.size)
            precision += added.reshape(precision.shape)
            shift += np.bincount(slots, member.shift.ravel(), size + 1)
            if scatter is not None:
                rows = self._columns[blocks.items]
                loaded = (member.precision @ rows).reshape(-1, width)
                precision[:, :width] += scatter @ loaded
                precision[:width, :width] += rows.reshape(-1, width).T @ loaded
                shift[:width] += member.shift.ravel() @ rows.reshape(-1, width)
        precision[:width, width:] = precision[width:, :width].T
        covariance = np.zeros_like(precision)
        covariance[:size, :size], log_determinant = _inverse(
            precision[:size, :size] + np.diag(1 / prior)
        )
        mean = covariance @ shift
        return mean, covariance, 0.5 * (mean @ shift - log_determinant - np.log(prior).sum())

    def _outer(self, terms: Sites, prior: float) -> tuple[Floats, Floats, float]:
        count = len(self._slots)
        if self._rows == 1:
            return np.zeros(count), prior * self._is_outer, 0.0
        items = self._sides.ravel() % count
        precision = np.bincount(items, terms.precision[1:].ravel(), count)
        shift = np.bincount(items, (terms.shift[1:] * [[1.0], [-1.0]]).ravel(), count)
        variance = self._is_outer / (1 / prior + precision)
        log_evidence = 0.5 * (variance * shift**2 - self._is_outer * np.log1p(prior * precision))
        return variance * shift, variance, log_evidence.sum()

    def _shared_usage(self, posterior: Posterior, prior: Floats, spreads: PriorVariances) -> Usage:
        width = self._width
        squares = posterior.mean[:-1] ** 2
        freedom = 1 - posterior.covariance.diagonal()[:-1] / prior
        outer_freedom = (self._is_outer - posterior.outer_variance / spreads.shared[RESIDUAL]).sum()
        return spreads.usage(
            Usage(squares[:width], freedom[:width]),
            squares[width:].sum() + float(posterior.outer_mean @ posterior.outer_mean),
            freedom[width:].sum() + outer_freedom,
        )

    def _taste_usage(
        self, items: Ints, error: Floats, stiffness: Floats, spreads: PriorVariances
    ) -> Floats:
        rows, real = self._columns[items], items != NOTHING
        columns = Usage(
            ((rows.mT @ error) ** 2).sum(axis=(0, 2)), (rows * (stiffness @ rows)).sum(axis=(0, 1))
        )
        diagonal = np.diagonal(stiffness, axis1=1, axis2=2)
        usage = spreads.usage(columns, (error[real] ** 2).sum(), diagonal[real].sum())
        return np.stack([usage.squares * spreads.taste**2, usage.freedom * spreads.taste])


def _inverse(matrix: Floats) -> tuple[Floats, float]:
    """Of a positive definite matrix, with its log determinant."""
    if not matrix.size:
        return matrix, 0.0
    root = np.linalg.cholesky(matrix)
    inverse_root, _ = lapack.dtrtri(root, lower=1)
    return inverse_root.T @ inverse_root, 2 * np.log(root.diagonal()).sum()


def cavity(mean: Floats, variance: Floats, terms: Sites) -> tuple[Floats, Floats]:
    """The belief about each gap that the other answers give."""
    widening = 1 / np.maximum(1 - terms.precision * variance, 1e-3)
    return (mean - variance * terms.shift) * widening, variance * widening


def matching_terms(mean: Floats, variance: Floats, slope: Floats, curvature: Floats) -> Sites:
    """The Gaussian terms that move those beliefs as the answers themselves do."""
    gain = 1 / (1 - curvature * variance)
    return Sites(curvature * gain, (slope + curvature * mean) * gain)
