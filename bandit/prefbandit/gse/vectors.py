"""Sets of query vectors, held as their items so that pairs cost no vector each."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from prefbandit.arrays import Floats, Ints
from prefbandit.method import NOTHING


@dataclass(frozen=True, eq=False)
class Vectors(ABC):
    """A number per vector is held in a table shaped like `ones()`; `listed` flattens one."""

    points: Floats
    """A row per item."""

    @abstractmethod
    def sides(self) -> tuple[Ints, Ints]:
        """The left and right item of each vector, in the order of `rows` and `listed`."""

    @abstractmethod
    def listed(self, table: Floats) -> Floats:
        """A table's number for each vector."""

    @abstractmethod
    def ones(self) -> Floats:
        """The table with 1 for every vector."""

    @abstractmethod
    def dot(self, theta: Floats) -> Floats:
        """The table of xᵀθ."""

    @abstractmethod
    def norms(self, matrix: Floats) -> Floats:
        """The table of xᵀ·matrix·x, for a positive semidefinite matrix."""

    @abstractmethod
    def gram(self, weights: Floats) -> Floats:
        """Σ weight·xxᵀ over a table of weights."""

    def rows(self) -> Floats:
        return query_rows(self.points, *self.sides())


class Singles(Vectors):
    """Each item alone: the queries of a yes/no study."""

    def sides(self) -> tuple[Ints, Ints]:
        return np.arange(len(self.points)), np.full(len(self.points), NOTHING)

    def listed(self, table: Floats) -> Floats:
        return table

    def ones(self) -> Floats:
        return np.ones(len(self.points))

    def dot(self, theta: Floats) -> Floats:
        return self.points @ theta

    def norms(self, matrix: Floats) -> Floats:
        return np.asarray(np.abs(np.vecdot(self.points @ matrix, self.points)))

    def gram(self, weights: Floats) -> Floats:
        return (self.points.T * weights) @ self.points


class Differences(Vectors):
    """Every difference of two items. Its tables are square, with each pair in both orders."""

    def sides(self) -> tuple[Ints, Ints]:
        left, right = np.triu_indices(len(self.points), 1)
        return left, right

    def listed(self, table: Floats) -> Floats:
        return table[self.sides()]

    def ones(self) -> Floats:
        return 1 - np.eye(len(self.points))

    def dot(self, theta: Floats) -> Floats:
        utility = self.points @ theta
        return utility[:, None] - utility

    def norms(self, matrix: Floats) -> Floats:
        inner = self.points @ matrix @ self.points.T
        half = inner.diagonal() - inner
        return np.abs(half + half.T)

    def gram(self, weights: Floats) -> Floats:
        points = self.points
        pulls: Floats = weights.sum(axis=1)[:, None] * points - weights @ points
        return 2 * points.T @ pulls


def query_rows(points: Floats, left: Ints, right: Ints) -> Floats:
    """x for each query: the left item's point, less the right item's if there is one."""
    return points[left] - np.where((right == NOTHING)[:, None], 0.0, points[right])
