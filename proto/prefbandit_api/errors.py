"""The engine's errors as status codes, and back."""

import prefbandit as pb

ERROR_TRAILER = "prefbandit-error"
"""Names the error's class, since some share a code."""

# A status message travels percent-encoded among headers that may have 8 KiB in all.
_MAX_MESSAGE_BYTES = 2_000


class StorageFull(pb.Unavailable):
    """The server's disk is full. The call is safe to repeat."""


class ServerFault(pb.Error):
    """The server met a fault of its own. Its log has the details."""


# Where no trailer names the class, a code stands for its first one here.
_CODES: dict[type[pb.Error], str] = {
    pb.InvalidInput: "INVALID_ARGUMENT",
    pb.TooLarge: "INVALID_ARGUMENT",
    pb.NotFound: "NOT_FOUND",
    pb.Conflict: "ALREADY_EXISTS",
    pb.Unsupported: "FAILED_PRECONDITION",
    pb.Overloaded: "RESOURCE_EXHAUSTED",
    StorageFull: "RESOURCE_EXHAUSTED",
    pb.Unauthenticated: "UNAUTHENTICATED",
    pb.PermissionDenied: "PERMISSION_DENIED",
    pb.Unavailable: "UNAVAILABLE",
    ServerFault: "INTERNAL",
    pb.NotConverged: "INTERNAL",
    pb.MethodFailed: "INTERNAL",
}


def to_status(error: pb.Error) -> tuple[str, str, str]:
    """The name of a gRPC or Connect status code, the message, and the trailer's value."""
    kind = next((kind for kind in type(error).__mro__ if kind in _CODES), ServerFault)
    message = str(error).encode(errors="replace")[:_MAX_MESSAGE_BYTES].decode(errors="ignore")
    return _CODES[kind], message, kind.__name__


def from_status(code: str, message: str, trailer: str | None) -> pb.Error:
    """Without a trailer, the status is the transport's or a proxy's own."""
    named = [kind for kind in _CODES if kind.__name__ == trailer]
    coded = [kind for kind in _CODES if _CODES[kind] == code]
    return next(iter(named + coded), pb.Unavailable)(message)
