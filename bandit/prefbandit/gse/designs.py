"""Experimental designs: how often to ask each query.

A design λ minimises the largest yᵀA(λ)⁻¹y over the differences y of the surviving items, where
A(λ) = Σ λ·slope·xxᵀ over the queries x. Slopes are 1 in the transductive design, and
`logistic_slopes` in the weak-preference design.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from prefbandit.arrays import Floats
from prefbandit.errors import NotConverged
from prefbandit.gse.vectors import Differences, Vectors

FAST_TOLERANCE = 0.02
"""The fast solver stops once it has proved that its value is this close to the optimum."""

_MOST_STEPS = 1_000
_LEAST_SLOPE = 1e-6
_RANK_TOLERANCE = 1e-11
# An optimal design may leave directions that no y needs unmeasured, and so A singular.
_RIDGE = 1e-8


def logistic_slopes(queries: Vectors, theta: Floats) -> Floats:
    """The logistic function's slope at each xᵀθ, as a share of its largest.

    It is floored, since separable choices would otherwise leave no query worth asking.
    """
    logit = queries.dot(theta)
    return np.maximum(4 * expit(logit) * expit(-logit), _LEAST_SLOPE)


@dataclass(frozen=True, eq=False)
class DesignProblem:
    """Build it with `of`. Designs are weights that sum to 1, in the order of `queries.sides()`."""

    queries: Vectors
    targets: Differences
    slopes: Floats

    @classmethod
    def of(
        cls, queries: Vectors, survivors: Floats, slopes: Floats | None = None
    ) -> "DesignProblem":
        """Restates it within the span of the queries, where the uniform design's A is I."""
        slopes = queries.ones() * (1.0 if slopes is None else slopes)
        sizes, axes = np.linalg.eigh(queries.gram(slopes / queries.ones().sum()))
        spanned = sizes > _RANK_TOLERANCE * sizes.max(initial=0)
        basis = axes[:, spanned] / np.sqrt(sizes[spanned])
        targets = Differences((survivors - survivors[0]) @ basis)
        return cls(type(queries)(queries.points @ basis), targets, slopes)

    def value(self, design: Floats) -> float:
        """The largest yᵀA(λ)⁻¹y."""
        x = self.queries.rows()
        gram = (x.T * (design * self.queries.listed(self.slopes))) @ x
        return float(self.targets.norms(_inverse(gram)).max())

    def solve_fast(self) -> Floats:
        """Multiplicative updates of the design, against a mixture μ of the worst-measured y.

        With M = Σ μ·yyᵀ, a query's gain is slope·xᵀA⁻¹MA⁻¹x. By Cauchy–Schwarz no design has a
        value below (mean gain)² / (largest gain), which tells when to stop.
        """
        queries, targets = self.queries, self.targets
        design = best = _shares(queries.ones())
        if not targets.points.any():
            return _shares(queries.listed(design))
        mixture, push = _shares(targets.ones()), queries.ones()
        upper, lower = np.inf, 0.0
        for step in range(_MOST_STEPS):
            inverse = _inverse(queries.gram(design * self.slopes))
            variances = targets.norms(inverse)
            worst = variances.max()
            if worst < upper:
                upper, best = worst, design
            # The rare problem on which the two sides chase each other settles with shorter steps.
            mixture = _shares(mixture * (variances / worst) ** min(1, 60 / (step + 1)) + 1e-12)
            mean_gain = np.vdot(mixture, variances)
            gains = self.slopes * queries.norms(inverse @ targets.gram(mixture) @ inverse)
            lower = max(lower, mean_gain**2 / gains.max())
            if upper <= (1 + FAST_TOLERANCE) * lower:
                break
            # Half of the last step is kept as momentum, which halves the number of steps.
            push = np.sqrt(push * gains / mean_gain + 1e-12)
            design = _shares(design * push + 1e-14)
        return _shares(queries.listed(best))

    def solve_cvxpy(self) -> Floats:
        """The optimum, as a semidefinite program.

        With B a basis of the targets, [[A, B], [Bᵀ, U]] ⪰ 0 says that U ⪰ BᵀA⁻¹B, which makes
        each target's constraint linear in U.
        """
        if not self.targets.points.any():
            return self.solve_fast()
        import cvxpy as cp

        _, sizes, axes = np.linalg.svd(self.targets.points, full_matrices=False)
        basis = axes[sizes > 1e-7 * sizes[0]].T
        dimension, rank = basis.shape
        y = self.targets.rows() @ basis
        y /= np.linalg.norm(y, axis=1).max()
        x = self.queries.rows() * np.sqrt(self.queries.listed(self.slopes))[:, None]

        design = cp.Variable(len(x), nonneg=True)
        bound = cp.Variable((rank, rank), symmetric=True)
        worst = cp.Variable()
        gram = cp.reshape(_outer_products(x).T @ design, (dimension, dimension), order="C")
        constraints = [
            cp.sum(design) == 1,
            cp.bmat([[gram, basis], [basis.T, bound]]) >> 0,
            _outer_products(y) @ cp.vec(bound, order="C") <= worst,
        ]
        program = cp.Problem(cp.Minimize(worst), constraints)
        try:
            with warnings.catch_warnings():
                # "Inaccurate" is Clarabel's reduced tolerance of 1e-4, ample for drawing queries.
                warnings.filterwarnings("ignore", "Solution may be inaccurate")
                program.solve(solver=cp.CLARABEL)
        except cp.SolverError as error:
            raise NotConverged("cvxpy found no design; use the fast solver") from error
        if program.status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
            raise NotConverged(f"cvxpy ended as {program.status}; use the fast solver")
        return _shares(np.maximum(design.value, 0))


def _inverse(gram: Floats) -> Floats:
    gram.flat[:: len(gram) + 1] += _RIDGE
    return np.asarray(np.linalg.inv(gram))


def _shares(weights: Floats) -> Floats:
    shares: Floats = weights / weights.sum()
    return shares


def _outer_products(rows: Floats) -> Floats:
    return (rows[:, :, None] * rows[:, None, :]).reshape(len(rows), -1)
