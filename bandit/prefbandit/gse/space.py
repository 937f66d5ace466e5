"""The coordinates that GSE works in, which are free of the features' units and redundancy."""

from dataclasses import dataclass

import numpy as np

from prefbandit.arrays import Floats
from prefbandit.gse.vectors import Differences, Singles, Vectors
from prefbandit.method import Brief


@dataclass(frozen=True, eq=False)
class Space:
    queries: Vectors
    """Its points have orthogonal columns of one length, and rows of about unit length."""
    to_weights: Floats | None
    """Turns θ in these coordinates into θ by feature, in the caller's units."""

    @classmethod
    def of(cls, brief: Brief) -> "Space":
        kind = Differences if brief.form == "pair" else Singles
        if brief.features is None:
            return cls(kind(np.eye(brief.size)), None)
        # Scaled before anything is summed or squared, so that no finite feature overflows.
        unit = _largest(brief.features)
        features = brief.features / unit
        if kind is Differences:
            features = features - features[0]
            # What varies only by rounding must not be magnified into a feature.
            features[:, np.abs(features).max(axis=0) < 1e-14] = 0
            features -= features.mean(axis=0)
        spread = _largest(features)
        columns, sizes, axes = np.linalg.svd(features / spread, full_matrices=False)
        spanned = sizes > 1e-7 * sizes[0]
        length = np.sqrt(brief.size / max(1, spanned.sum()))
        to_weights = axes[spanned].T * (length / sizes[spanned]) / spread[:, None] / unit[:, None]
        return cls(kind(columns[:, spanned] * length), to_weights)

    @property
    def points(self) -> Floats:
        return self.queries.points


def _largest(features: Floats) -> Floats:
    """Each column's largest magnitude, or ∞ for one that is all but 0, to divide it away."""
    largest = np.abs(features).max(axis=0)
    return np.where(largest > 1e-200, largest, np.inf)
