"""Writes the API reference, as Markdown, from the comments of the .proto files."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto

_HEAD = """# API reference

<!-- Made by proto/generate.py from the comments in the .proto files. Edit those. -->

Package `prefbandit_api.v1`, service `StudyService`, over gRPC and over HTTP by the Connect \
protocol. [The service](service.md) has examples, errors and limits. In JSON, a field may be named \
in snake_case or lowerCamelCase, a `Duration` is a string such as `"1.4s"`, and `bytes` are base64.
"""


class _File:
    def __init__(self, file: FileDescriptorProto) -> None:
        self.proto = file
        self._comments = {
            tuple(place.path): " ".join(place.leading_comments.split())
            for place in file.source_code_info.location
        }

    def each(
        self, parent: Any, field: str, path: tuple[int, ...] = ()
    ) -> Iterator[tuple[Any, tuple[int, ...], str]]:
        """The members of a repeated field of the descriptor, with their paths and comments."""
        number = parent.DESCRIPTOR.fields_by_name[field].number
        for index, member in enumerate(getattr(parent, field)):
            place = (*path, number, index)
            yield member, place, self._comments.get(place, "")


def render(protos: Sequence[FileDescriptorProto]) -> str:
    """The first file holds the service, with its requests and responses."""
    first, *others = map(_File, protos)
    fields = {m.name: _fields(first, m, at) for m, at, _ in first.each(first.proto, "message_type")}
    service, path, about = next(first.each(first.proto, "service"))
    methods = [(method.name, text) for method, _, text in first.each(service, "method", path)]
    parts = [_HEAD, f"{about}\n", "## Calls\n"]
    parts.append(" · ".join(_link(name) for name, _ in methods) + "\n")
    for name, text in methods:
        parts.append(f"### {name}\n\n{text}\n")
        for side in ("Request", "Response"):
            if own := fields[name + side]:
                parts.append(_table(side.lower(), own))
    parts.append("## Messages\n")
    for file in others:
        for message, path, text in file.each(file.proto, "message_type"):
            parts += [
                f"### {message.name}\n\n{text}\n",
                _table("field", _fields(file, message, path)),
            ]
    parts.append("## Enums\n")
    for file in others:
        for enum, path, text in file.each(file.proto, "enum_type"):
            rows = [
                f"| `{v.name}` | {meaning} |\n" for v, _, meaning in file.each(enum, "value", path)
            ]
            parts += [
                f"### {enum.name}\n\n{text}\n",
                "| value | meaning |\n|---|---|\n" + "".join(rows),
            ]
    return "\n".join(parts)


def _fields(file: _File, message: Any, path: tuple[int, ...]) -> list[tuple[str, str, str]]:
    maps = {nested.name: nested.field for nested in message.nested_type}
    rows = []
    for field, _, text in file.each(message, "field", path):
        kind = _type(field)
        if entry := maps.get(field.type_name.rpartition(".")[2]):
            kind = f"map of {_type(entry[0])} to {_type(entry[1])}"
        elif field.label == FieldDescriptorProto.LABEL_REPEATED:
            kind = f"repeated {kind}"
        elif field.proto3_optional:
            kind = f"optional {kind}"
        elif field.HasField("oneof_index"):
            kind = f"{kind}, one of `{message.oneof_decl[field.oneof_index].name}`"
        rows.append((f"`{field.name}`", kind, text))
    return rows


def _type(field: FieldDescriptorProto) -> str:
    package, _, name = field.type_name.rpartition(".")
    if not name:
        return FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    return name if package == ".google.protobuf" else _link(name)


def _link(name: str) -> str:
    """A request is described under its call."""
    return f"[{name}](#{name.removesuffix('Request').lower()})"


def _table(what: str, rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {what} | type | meaning |", "|---|---|---|"]
    return "\n".join(lines + [f"| {' | '.join(row)} |" for row in rows]) + "\n"
