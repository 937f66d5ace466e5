"""Numbers that Python allows and a float can't hold."""

from fractions import Fraction

import numpy as np
import pytest

import prefbandit as pb

ODD = {
    "past a float": 10**400,
    "negative": -(10**400),
    "past what Python prints": 10**5000,
    "fraction": Fraction(10**5000, 3),
    "in a list": [10**5000],
    "seconds with a unit": np.timedelta64(2, "s"),
    "nanoseconds with a unit": np.timedelta64(2, "ns"),
}
odd_numbers = pytest.mark.parametrize("value", ODD.values(), ids=ODD)


@odd_numbers
def test_odd_seconds_are_refused_and_the_query_stays_open(value):
    study = pb.Study(["tea", "coffee"], max_answers=3)
    query = study.ask()
    with pytest.raises(pb.InvalidInput, match=r"^seconds .{10,110}$"):
        study.tell(query, "left", value)
    assert study.ask() == query


@odd_numbers
@pytest.mark.parametrize("name", ["budget_seconds", "max_answers", "confidence", "seed", "form"])
def test_an_odd_setting_is_refused_by_name(name, value):
    with pytest.raises(pb.InvalidInput, match=rf"^{name} .{{10,130}}$"):
        pb.Study(["tea", "coffee"], **{name: value})
