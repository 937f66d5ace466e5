"""Whether a table's sides and order are those in which the questions were put.

A live study's always are. A file may have the winner first, or be sorted by question. Read as
they stand, those would be someone who always picks the left, or who never changes their mind.
"""

from dataclasses import replace

import numpy as np

from prefbandit.adaptive.model.data import Data, question_numbers

_RUN_IN_A_TALLY = 8


def has_real_sides(data: Data) -> bool:
    """False if every winner is on one side, or if questions recur but never change sides."""
    questions = question_numbers(data)
    distinct = len(np.unique(questions))
    recur = len(data) >= max(2 * distinct, _RUN_IN_A_TALLY)
    swap = len(np.unique(2 * questions + (data.left < data.right))) > distinct
    both_win = (data.choice > 0).any() and (data.choice < 0).any()
    return bool(both_win and (swap or not recur))


def without_sorted_repeats(data: Data) -> Data:
    """The same answers, but in a table that was sorted, none counts as a repeat of another.

    It was sorted if most repeats directly follow their own question, which a study avoids. With
    one question they all must, so there the sign is that one side's wins all come first.
    """
    questions, repeats = question_numbers(data), ~np.isnan(data.earlier)
    if not repeats.any():
        return data
    if (questions == questions[0]).all():
        changes = np.count_nonzero((data.earlier != data.choice)[repeats])
        is_sorted = 0 < changes <= len(data.names) <= len(data) // _RUN_IN_A_TALLY
    else:
        directly = repeats[1:] & (questions[1:] == questions[:-1])
        is_sorted = 2 * directly.sum() > repeats.sum()
    return replace(data, earlier=np.full(len(data), np.nan)) if is_sorted else data
