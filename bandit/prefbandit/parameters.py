"""A method's parameters as plain values, which a log and a request can carry."""

import dataclasses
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
    """The fields of a dataclass, or else the attributes of any other object."""
    if not dataclasses.is_dataclass(method):
        return dict(vars(method))
    return {f.name: getattr(method, f.name) for f in dataclasses.fields(method) if f.init}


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
    takes_any = any(each.kind is each.VAR_KEYWORD for each in declared.values())
    arguments = dict(parameters)
    for key, value in parameters.items():
        if key in declared:
            arguments[key] = _as_declared(key, value, declared[key].annotation)
        elif not takes_any:
            known = f"it has {', '.join(declared)}" if declared else "it has none"
            raise InvalidInput(f"method {name!r} has no parameter {checks.shown(key)}; {known}")
    for key, each in declared.items():
        is_named = each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
        if is_named and each.default is each.empty and key not in parameters:
            raise InvalidInput(f"method {name!r} needs the parameter {key!r}")
    return arguments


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
