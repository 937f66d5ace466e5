"""Each RPC's handler, and who may call it."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from google.protobuf.message import Message

from prefbandit_api.v1 import service_pb2
from prefbandit_server.access import Role
from prefbandit_server.handlers import answering, items, reading, respondents, results, studies
from prefbandit_server.handlers.context import Context

__all__ = ["METHODS", "Context", "Rpc"]

Handler = Callable[[Context, Any], Awaitable[Message]]


class Rpc(NamedTuple):
    name: str
    request_type: type[Message]
    handler: Handler
    roles: tuple[Role, ...]


_HANDLERS: dict[tuple[Role, ...], dict[str, Handler]] = {
    (Role.OWNER,): {
        "CreateStudy": studies.create_study,
        "ListStudies": studies.list_studies,
        "UpdateStudy": studies.update_study,
        "DeleteStudy": studies.delete_study,
        "ReplaceToken": studies.replace_token,
        "AddItems": studies.add_items,
        "UploadImage": items.upload_image,
        "ExcludeRespondent": respondents.exclude,
        "IncludeRespondent": respondents.include,
        "EraseRespondent": respondents.erase,
    },
    (Role.OWNER, Role.RESPONDENT): {
        "NextQuery": answering.next_query,
        "SubmitAnswer": answering.submit_answer,
    },
    (Role.OWNER, Role.RESULTS): {
        "GetStudy": studies.get_study,
        "ListItems": items.list_items,
        "GetQuery": reading.get_query,
        "GetStatus": reading.get_status,
        "ListAnswers": reading.list_answers,
        "GetResult": results.get_result,
        "CompareItems": results.compare_items,
        "GetHistory": results.get_history,
    },
    tuple(Role): {"GetPage": answering.get_page, "GetImage": items.get_image},
}

METHODS = {
    name: Rpc(name, getattr(service_pb2, f"{name}Request"), handler, roles)
    for roles, handlers in _HANDLERS.items()
    for name, handler in handlers.items()
}
