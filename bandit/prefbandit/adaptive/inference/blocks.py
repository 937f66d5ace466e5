"""Groups answers into small dense blocks, so that no step needs all pairs of items."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prefbandit.adaptive.model.data import Data
from prefbandit.arrays import Floats, Ints
from prefbandit.method import NOTHING

# One person's answers can be split anywhere. A crowd member's share a taste only within a block.
_PERSON_BLOCK_ITEMS = 32
_CROWD_BLOCK_ITEMS = 128


@dataclass(frozen=True, eq=False)
class Blocks:
    """Blocks of one size, each holding some answers of one respondent."""

    items: Ints
    """A row for each block, padded with NOTHING."""
    answers: Ints
    sides: Ints
    """For each answer, where its left and right items are in the flattened `items`."""
    cells: Ints
    """For each answer, its four cells in the flattened matrices: ll, rr, lr, rl."""

    def gather(self, precision: Floats, shift: Floats) -> tuple[Floats, Floats]:
        """From Gaussian terms on the answers' gaps to terms on each block's items."""
        count, size = self.items.shape
        values = (_CELL_SIGNS * precision[self.answers]).ravel()
        matrices = np.bincount(self.cells.ravel(), values, count * size * size)
        values = (_SIDE_SIGNS * shift[self.answers]).ravel()
        vectors = np.bincount(self.sides.ravel(), values, count * size)
        return (
            matrices.astype(np.float64, copy=False).reshape(count, size, size),
            vectors.astype(np.float64, copy=False).reshape(count, size, 1),
        )

    def gaps(self, mean: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        """From a belief about each block's items to the mean and variance of its answers' gaps."""
        left, right = mean.ravel()[self.sides]
        return left - right, _CELL_SIGNS[:, 0] @ covariance.ravel()[self.cells]


_CELL_SIGNS = np.array([[1.0], [1.0], [-1.0], [-1.0]])
_SIDE_SIGNS = np.array([[1.0], [-1.0]])


def make_blocks(data: Data) -> list[Blocks]:
    by_size: dict[int, list[tuple[list[int], dict[int, int]]]] = {}
    for answers, places in _runs(data):
        by_size.setdefault(max(len(places) - 1, 15).bit_length(), []).append((answers, places))
    left, right = data.left.tolist(), data.right.tolist()
    made = []
    for runs in by_size.values():
        size = max(len(places) for _, places in runs)
        items = [[*places, *[NOTHING] * (size - len(places))] for _, places in runs]
        rows = [
            (answer, block * size, places[left[answer]], places[right[answer]])
            for block, (run, places) in enumerate(runs)
            for answer in run
        ]
        answer, start, first, second = np.array(rows).T
        sides = start + np.stack([first, second])
        cells = sides[[0, 1, 0, 1]] * size + np.stack([first, second, second, first])
        made.append(Blocks(np.array(items), answer, sides, cells))
    return made


def _runs(data: Data) -> Iterator[tuple[list[int], dict[int, int]]]:
    """Each block's answers, and each of its items' place in it."""
    most = _CROWD_BLOCK_ITEMS if data.is_crowd else _PERSON_BLOCK_ITEMS
    # Sorted, so that the answers' order changes nothing, and those to one query stay together.
    lower, upper = np.minimum(data.left, data.right), np.maximum(data.left, data.right)
    order = np.lexsort((data.seconds, data.choice, data.left, lower, upper, data.respondent))
    columns = (order, data.respondent[order], data.left[order], data.right[order])
    answers: list[int] = []
    places: dict[int, int] = {}
    current = 0
    for answer, respondent, left, right in zip(*(c.tolist() for c in columns), strict=True):
        new = (left not in places) + (right not in places)
        if respondent != current or len(places) + new > most:
            yield answers, places
            answers, places, current = [], {}, respondent
        answers.append(answer)
        places.setdefault(left, len(places))
        places.setdefault(right, len(places))
    if answers:
        yield answers, places
