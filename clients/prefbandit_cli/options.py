"""Sets of options that several commands share, each handed over as one object."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def option_set(
    name: str, build: Callable[..., object], options: Sequence[click.Option]
) -> Decorator:
    """A decorator that adds `options` and passes the command `name=build(**their values)`."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def run(*args: Any, **values: Any) -> Any:
            own = {str(option.name): values.pop(str(option.name)) for option in options}
            return function(*args, **values, **{name: build(**own)})

        # Where click's own decorators collect parameters, last first.
        collected = [*getattr(function, "__click_params__", ()), *reversed(options)]
        vars(run)["__click_params__"] = collected
        return run

    return decorate
