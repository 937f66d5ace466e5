"""Checks that any method can run. They are seeded, and need no test framework."""

from collections.abc import Callable
from dataclasses import dataclass

from prefbandit.errors import Error
from prefbandit.method import Method
from prefbandit.registry import NamedMethod, resolved
from prefbandit.testing.checks import checks_for
from prefbandit.testing.trial import Trial

__all__ = ["Check", "check_method", "method_checks"]


@dataclass(frozen=True)
class Check:
    """Calling it raises `AssertionError` if the method fails it. As a string, it is its name."""

    function: Callable[[Trial], None]
    trial: Trial

    def __str__(self) -> str:
        return f"{self.function.__name__}-{self.trial.form}"

    def __call__(self) -> None:
        try:
            self.function(self.trial)
        except Error as error:
            raise AssertionError(str(error)) from error


def method_checks(method: Method | NamedMethod | str) -> list[Check]:
    """The checks of all that a method says it can do, such as for `pytest.mark.parametrize`.

    Args:
        method: As for `Study`.
    """
    made = resolved(method)
    trials = [Trial(made, form) for form in made.forms]
    return [Check(function, trial) for trial in trials for function in checks_for(trial)]


def check_method(method: Method | NamedMethod | str) -> None:
    """Run all of `method_checks`.

    Args:
        method: As for `Study`.

    Raises:
        AssertionError: It has a line for each check that failed.
    """
    checks, failures = method_checks(method), []
    for check in checks:
        try:
            check()
        except AssertionError as failure:
            failures.append(f"- {check}: {failure}")
    if not checks:
        raise AssertionError(f"{method} has no forms, so it can run no study")
    if failures:
        heading = f"{method} fails {len(failures)} of {len(checks)} checks:"
        raise AssertionError("\n".join([heading, *failures]))
