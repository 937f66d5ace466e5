"""Methods by name: the built-in ones, and those that installed packages register.

A name is only ever looked up here, so no request or file can name code to import.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from prefbandit import checks, deferred
from prefbandit.errors import Error, InvalidInput, Unsupported
from prefbandit.parameters import arguments_for, check_parameters, stored_parameters

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from prefbandit.method import Method

GROUP = "prefbandit.methods"

_BUILT_IN = {
    "adaptive": ("prefbandit.adaptive", "Adaptive"),
    "gse": ("prefbandit.gse", "GSE"),
    "random": ("prefbandit.random_queries", "RandomQueries"),
    "double-thompson": ("prefbandit.double_thompson", "DoubleThompson"),
}


@dataclass(frozen=True)
class NamedMethod:
    """A method as it is stored and sent. Its package need not be installed here.

    Args:
        name: That under which it is registered.
        parameters: Numbers, strings, bools, None, and lists or dicts of those, by name.
    """

    name: str
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        checks.check_text("method", self.name)
        object.__setattr__(self, "parameters", check_parameters(self.parameters))


def method_names() -> list[str]:
    """The names of the built-in methods, and then of those that installed packages register."""
    return [*_BUILT_IN, *sorted(_registered())]


def is_built_in(method: Method) -> bool:
    """Whether its class is one of those that come with prefbandit."""
    return _built_in_name(type(method)) is not None


def method_named(name: str, /, **parameters: Any) -> Method:
    """A built-in or installed method.

    Args:
        name: One of `method_names()`.
        parameters: The method's own.

    Raises:
        Unsupported: No such method is installed, or its package is broken.
        InvalidInput: The method has no such parameter, or refuses its value.
    """
    return resolved(NamedMethod(name, parameters))


def resolved(method: Method | NamedMethod | str) -> Method:
    """The method that an argument stands for."""
    given = check_method(method)
    if not isinstance(given, NamedMethod):
        return given
    kind = _class_named(given.name)
    try:
        return kind(**arguments_for(kind, given.name, given.parameters))
    except Error:
        raise
    except Exception as error:
        raise InvalidInput(f"method {given.name!r} refuses its parameters: {error!r}") from error


def check_method(method: object) -> Method | NamedMethod:
    """A name is not looked up, since it may be meant for a server."""
    if isinstance(method, str):
        return NamedMethod(method)
    if isinstance(method, NamedMethod):
        return method
    if not isinstance(method, deferred.load("prefbandit.method").Method):
        what = f"the class {method.__name__}" if isinstance(method, type) else checks.shown(method)
        raise InvalidInput(
            f'method must be a name such as "gse", or a pb.Method such as pb.GSE(), not {what}'
        )
    checked: Method = method
    return checked


def named(method: Method | NamedMethod) -> NamedMethod:
    """The name and parameters from which `resolved` makes the same method again.

    Raises:
        Unsupported: Its class is not registered, or its parameters are not plain values.
    """
    if isinstance(method, NamedMethod):
        return method
    kind: type = type(method)
    name = _name_of(kind)
    try:
        return NamedMethod(name, stored_parameters(method, name))
    except InvalidInput as error:
        raise Unsupported(f"method: {kind.__name__} can't be stored or sent: {error}") from None


class _Offer(NamedTuple):
    package: str
    entry: EntryPoint


@cache
def _registered() -> dict[str, list[_Offer]]:
    """By name. It reads every installed package's metadata, and imports none of them."""
    from importlib.metadata import distributions  # It is slow to import.

    found: dict[str, list[_Offer]] = {}
    for package in distributions():
        try:
            entries = package.entry_points.select(group=GROUP)
        except (TypeError, ValueError):  # `entry_points()` would fail for all of them.
            warnings.warn(f"the entry points of {package.name} are damaged", stacklevel=2)
            continue
        for entry in entries:
            if entry.name.lower() in _BUILT_IN:
                warnings.warn(
                    f"{package.name} registers the method {entry.name!r}, which is ignored, since "
                    "that is a built-in method's name",
                    stacklevel=2,
                )
            elif all(entry.value != other.entry.value for other in found.get(entry.name, ())):
                found.setdefault(entry.name, []).append(_Offer(package.name, entry))
    return found


def _class_named(name: str) -> type[Method]:
    if name in _BUILT_IN:
        module, attribute = _BUILT_IN[name]
        kind: type[Method] = getattr(deferred.load(module), attribute)
        return kind
    if name not in _registered():
        _registered.cache_clear()  # It may have been installed since.
    if not (offers := _registered().get(name)):
        raise Unsupported(
            f"method {checks.shown(name)} is not installed; "
            f"the installed methods are {', '.join(method_names())}"
        )
    if len(offers) > 1:
        packages = " and ".join(sorted(offer.package for offer in offers))
        raise Unsupported(f"method {name!r} is registered by {packages}; keep only one of them")
    package, entry = offers[0]
    refusal = f"method {name!r} of {package} can't be loaded"
    try:
        kind = entry.load()
    except (Exception, SystemExit) as error:
        raise Unsupported(f"{refusal}: {error!r}") from error
    if not (isinstance(kind, type) and issubclass(kind, deferred.load("prefbandit.method").Method)):
        raise Unsupported(f"{refusal}: {entry.value} is no subclass of pb.Method")
    return kind


def _built_in_name(kind: type) -> str | None:
    for name, (module, attribute) in _BUILT_IN.items():
        if getattr(sys.modules.get(module), attribute, None) is kind:
            return name
    return None


@cache
def _name_of(kind: type) -> str:
    if built_in := _built_in_name(kind):
        return built_in
    _registered.cache_clear()
    # Those of its own package come first, so that other packages are seldom imported.
    own = kind.__module__.partition(".")[0]
    offers = _registered()
    for name in sorted(offers, key=lambda n: (not offers[n][0].entry.value.startswith(own), n)):
        with suppress(Unsupported):
            if _class_named(name) is kind:
                return name
    raise Unsupported(
        f"method: {kind.__name__} has no name, so it can't be stored or sent; install it from a "
        f"package that registers it under the entry point {GROUP}"
    )
