"""`--parameter`, for the commands that name a method for a server to run."""

import json
from contextlib import suppress
from typing import Any

import click


def _parsed(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for entry in given:
        name, equals, text = entry.partition("=")
        if not (name and equals):
            raise click.BadParameter(f"{entry!r} must be NAME=VALUE, such as prior=2")
        parameters[name] = {"True": True, "False": False, "None": None}.get(text, text)
        with suppress(ValueError, RecursionError):
            parameters[name] = json.loads(text)
    return parameters


PARAMETER: dict[str, Any] = {
    "multiple": True,
    "metavar": "NAME=VALUE",
    "callback": _parsed,
    "help": "One of the method's own, as JSON or a word. Repeat it for more.",
}
"""The settings of the option, whose value is then a dict."""
