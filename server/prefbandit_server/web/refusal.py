"""An error as the Connect protocol writes it, for refusals made before its library is reached."""

from http import HTTPStatus

from starlette.responses import JSONResponse, Response

from prefbandit import Error
from prefbandit_api.errors import ERROR_TRAILER, to_status

_HTTP_STATUS = {
    "INVALID_ARGUMENT": HTTPStatus.BAD_REQUEST,
    "FAILED_PRECONDITION": HTTPStatus.BAD_REQUEST,
    "UNAUTHENTICATED": HTTPStatus.UNAUTHORIZED,
    "PERMISSION_DENIED": HTTPStatus.FORBIDDEN,
    "NOT_FOUND": HTTPStatus.NOT_FOUND,
    "ALREADY_EXISTS": HTTPStatus.CONFLICT,
    "RESOURCE_EXHAUSTED": HTTPStatus.TOO_MANY_REQUESTS,
    "INTERNAL": HTTPStatus.INTERNAL_SERVER_ERROR,
    "UNAVAILABLE": HTTPStatus.SERVICE_UNAVAILABLE,
}


def refusal(error: Error, status: HTTPStatus | None = None) -> Response:
    code, message, kind = to_status(error)
    return JSONResponse(
        {"code": code.lower(), "message": message},
        status or _HTTP_STATUS[code],
        {f"trailer-{ERROR_TRAILER}": kind},
    )
