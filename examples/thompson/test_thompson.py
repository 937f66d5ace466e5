"""Run it with pytest, once the package is installed."""

import pytest

from prefbandit.testing import method_checks


@pytest.mark.parametrize("check", method_checks("thompson"), ids=str)
def test_it_keeps_the_rules_of_a_method(check):
    check()
