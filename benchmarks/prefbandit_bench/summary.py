"""From a row for each run to a mean with its standard error."""

from collections.abc import Sequence

import pandas as pd


def summarize(runs: pd.DataFrame, by: Sequence[str], values: Sequence[str]) -> pd.DataFrame:
    """A row for each group, in order of appearance: `by`, runs, then each value and `value_se`.

    A missing value is left out of its own column's mean.
    """
    groups = runs.astype(dict.fromkeys(values, float)).groupby(list(by), sort=False, dropna=False)
    columns = {"runs": groups.size()}
    for value in values:
        columns |= {value: groups[value].mean(), f"{value}_se": groups[value].sem()}
    return pd.DataFrame(columns).reset_index()
