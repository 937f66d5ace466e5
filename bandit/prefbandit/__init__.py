"""Find what people like best in the fewest seconds of their time."""

from prefbandit.adaptive import Adaptive
from prefbandit.errors import (
    Conflict,
    Error,
    InvalidInput,
    NotConverged,
    NotFound,
    Overloaded,
    PermissionDenied,
    TooLarge,
    Unauthenticated,
    Unavailable,
    Unsupported,
)
from prefbandit.events import Query
from prefbandit.fitting import fit
from prefbandit.gse import GSE
from prefbandit.items import Item
from prefbandit.result import Result
from prefbandit.settings import Limits
from prefbandit.study import Status, Study

__all__ = [
    "GSE",
    "Adaptive",
    "Conflict",
    "Error",
    "InvalidInput",
    "Item",
    "Limits",
    "NotConverged",
    "NotFound",
    "Overloaded",
    "PermissionDenied",
    "Query",
    "Result",
    "Status",
    "Study",
    "TooLarge",
    "Unauthenticated",
    "Unavailable",
    "Unsupported",
    "fit",
]
