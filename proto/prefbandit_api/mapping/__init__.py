"""The one mapping between the engine's types and the proto's: `x_to` a message, `x_from` one."""

from prefbandit_api.mapping.answers import (
    answer_from,
    answer_to,
    progress_to,
    query_from,
    query_to,
    status_from,
    status_to,
)
from prefbandit_api.mapping.items import catalog_from, item_from, item_to, items_to
from prefbandit_api.mapping.results import result_from, result_to
from prefbandit_api.mapping.scalars import (
    choice_from,
    choice_to,
    ending_from,
    ending_to,
    form_from,
    form_to,
    seconds_from,
    seconds_to,
)
from prefbandit_api.mapping.settings import (
    limits_from,
    limits_given,
    limits_to,
    method_from,
    method_to,
    page_from,
    page_to,
    spec_from,
    spec_to,
    top_from,
)

__all__ = [
    "answer_from",
    "answer_to",
    "catalog_from",
    "choice_from",
    "choice_to",
    "ending_from",
    "ending_to",
    "form_from",
    "form_to",
    "item_from",
    "item_to",
    "items_to",
    "limits_from",
    "limits_given",
    "limits_to",
    "method_from",
    "method_to",
    "page_from",
    "page_to",
    "progress_to",
    "query_from",
    "query_to",
    "result_from",
    "result_to",
    "seconds_from",
    "seconds_to",
    "spec_from",
    "spec_to",
    "status_from",
    "status_to",
    "top_from",
]
