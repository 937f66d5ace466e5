"""A method's parameters as plain values, which a log and a request can carry."""

import inspect
import json
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from prefbandit import checks
from prefbandit.errors import InvalidInput

MAX_BYTES = 65_536
_MAX_DEPTH = 16


def parameters_of(method: Any) -> dict[str, Any]:
    """Those arguments of its class that it keeps as attributes of the same name."""
    declared = inspect.signature(type(method)).parameters
    names = [*declared, *(vars(method) if _takes_any(declared) else ())]
    return {name: getattr(method, name) for name in names if hasattr(method, name)}


def stored_parameters(method: Any, name: str) -> dict[str, Any]:
    """Plain values from which its class makes the same method again, or `InvalidInput`."""
    kind = type(method)
    kept = parameters_of(method)
    for key, each in inspect.signature(kind).parameters.items():
        if _is_named(each) and key not in kept:
            raise InvalidInput(f"it must keep its argument {key!r} as self.{key}")
    stored = arguments_for(kind, name, check_parameters(kept))
    again = check_parameters(parameters_of(kind(**stored)))
    if changed := [key for key in stored if again.get(key) != stored[key]]:
        raise InvalidInput(f"it must keep its argument {changed[0]!r} unchanged")
    return stored


def check_parameters(parameters: object) -> dict[str, Any]:
    """A copy that a trip through JSON would not change. Sequences become tuples."""
    if not isinstance(parameters, Mapping):
        raise InvalidInput(f"parameters must map names to values, not {checks.shown(parameters)}")
    plain: dict[str, Any] = _plain("parameters", parameters, 0)
    checks.check_size("parameters: their bytes as JSON", len(json.dumps(plain)), MAX_BYTES)
    return plain


def arguments_for(kind: type, name: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters, checked against the names and the simple types that the class declares."""
    declared = inspect.signature(kind).parameters
    arguments = dict(parameters)
    for key, value in parameters.items():
        if key in declared:
            arguments[key] = _as_declared(key, value, declared[key].annotation)
        elif not _takes_any(declared):
            known = f"it has {', '.join(declared)}" if declared else "it has none"
            raise InvalidInput(f"method {name!r} has no parameter {checks.shown(key)}; {known}")
    for key, each in declared.items():
        if _is_named(each) and each.default is each.empty and key not in parameters:
            raise InvalidInput(f"method {name!r} needs the parameter {key!r}")
    return arguments


def _takes_any(declared: Mapping[str, inspect.Parameter]) -> bool:
    return any(each.kind is each.VAR_KEYWORD for each in declared.values())


def _is_named(parameter: inspect.Parameter) -> bool:
    return parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)


def _as_declared(key: str, value: Any, annotation: object) -> Any:
    written = annotation.__name__ if isinstance(annotation, type) else str(annotation)
    if value is None and written.endswith(" | None"):
        return None
    match written.removesuffix(" | None"):
        case "float":  # JavaScript and people write 1 for 1.0.
            return checks.check_number(key, value)
        case "int":
            return checks.check_count(key, value, -checks.MAX_SEED, checks.MAX_SEED)
        case "str":
            return checks.check_text(key, value, MAX_BYTES)
        case "bool" if not isinstance(value, bool):
            raise InvalidInput(f"{key} must be True or False, not {checks.shown(value)}")
    return value


def _plain(field: str, value: object, depth: int) -> Any:
    checks.check_size(f"{field}: the depth of nesting", depth, _MAX_DEPTH)
    if value is None:
        return None
    if type(value).__name__ == "bool":  # NumPy's has that name too.
        return bool(value)
    if isinstance(value, str):
        return checks.check_text(field, value, MAX_BYTES)
    if isinstance(value, Integral):
        return checks.check_count(field, value, -checks.MAX_SEED, checks.MAX_SEED)
    if isinstance(value, Real):
        return checks.check_number(field, value)
    if isinstance(value, list | tuple):
        return tuple(_plain(field, each, depth + 1) for each in value)
    if isinstance(value, Mapping):
        keys = [checks.check_text(f"{field}: a name", key) for key in value]
        return {key: _plain(field if depth else key, value[key], depth + 1) for key in keys}
    raise InvalidInput(
        f"{field} must be a number, a string, a bool, None, or a list or dict of those, "
        f"not {checks.shown(value)}"
    )
