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
from prefbandit.gse import GSE
from prefbandit.settings import Limits
from prefbandit.study.comparison import Comparison
from prefbandit.study.events import Query
from prefbandit.study.fitting import fit
from prefbandit.study.items import Item
from prefbandit.study.progress import Status
from prefbandit.study.result import Result
from prefbandit.study.study import Study

__all__ = [
    "GSE",
    "Adaptive",
    "Comparison",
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
