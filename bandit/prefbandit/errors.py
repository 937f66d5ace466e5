"""Every refusal, local or remote, is one of these."""


class Error(Exception):
    """Base of all of prefbandit's errors."""


class InvalidInput(Error, ValueError):
    """An argument or a file is wrong. The message names the field and the fix."""


class TooLarge(InvalidInput):
    """The input is past a stated size limit."""


class NotFound(Error, LookupError):
    """No such study, query or respondent."""


class Conflict(Error):
    """The call contradicts what is stored, such as a changed answer."""


class Unsupported(Error):
    """The study's method can't honour the request, or an optional package is missing."""


class MethodFailed(Error):
    """A method from another package raised an exception, or returned what can't be used."""


class NotConverged(Error):
    """A solver or sampler did not reach an answer that can be trusted."""


class Overloaded(Error):
    """Too many calls or open queries. Try again later."""


class Unauthenticated(Error):
    """The token is missing or unknown."""


class PermissionDenied(Error):
    """The token is known, but may not make this call."""


class Unavailable(Error):
    """The server or its database can't be reached. The call is safe to repeat."""
