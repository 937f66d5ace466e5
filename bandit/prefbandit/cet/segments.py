"""Section 6.1: k-means segments of respondents, and how well they match known groups."""

import numpy as np
import pandas as pd
from scipy.cluster.vq import kmeans, vq
from scipy.optimize import linear_sum_assignment

from prefbandit import checks
from prefbandit.errors import InvalidInput


def segments(features: pd.DataFrame, count: int = 2, seed: int = 0) -> "pd.Series[int]":
    """k-means on standardised columns. Segments are numbered from 1, by their first column's mean.

    Args:
        features: Finite numbers, with a row for each respondent.
        count: How many segments. There are fewer if there are fewer distinct rows.
        seed: For the starting centres.
    """
    values = features.to_numpy(dtype=np.float64)
    if not values.size or not np.isfinite(values).all():
        raise InvalidInput("features must have rows and columns, and only finite numbers")
    scale = values.std(axis=0)
    values = (values - values.mean(axis=0)) / np.where(scale > 0, scale, 1)
    count = min(checks.check_count("count", count), len(np.unique(values, axis=0)))
    # Sorted, so that the order of the rows changes nothing.
    centres, _ = kmeans(values[np.lexsort(values.T)], count, 20, 1e-9, seed=seed)
    labels, _ = vq(values, centres[np.argsort(centres[:, 0])])
    return pd.Series(labels.astype(int) + 1, index=features.index, name="segment")


def jaccard(groups: pd.Series, found: pd.Series) -> float:
    """The mean Jaccard index of two labellings' sets, matched as well as can be. 1 is the same.

    Args:
        groups: Each respondent's known group.
        found: The same respondents' segments.
    """
    both = pd.crosstab(groups, found).to_numpy()
    if not both.sum() == len(groups) == len(found) > 0:
        raise InvalidInput("groups and segments must label the same respondents")
    index = both / (both.sum(axis=0) + both.sum(axis=1, keepdims=True) - both)
    return float(index[linear_sum_assignment(index, maximize=True)].sum() / max(index.shape))
