"""Who a token belongs to."""

import enum
import hmac
import re
import secrets
from collections import defaultdict
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field

from prefbandit import Unauthenticated
from prefbandit_api.limits import MAX_LINK_MESSAGE_BYTES, MAX_MESSAGE_BYTES, MAX_RESPONSE_BYTES
from prefbandit_server.allowance import Allowance
from prefbandit_server.limits import LINK_BULK_CALLS_AT_ONCE
from prefbandit_server.storage import Record, Store

ID = re.compile("[0-9a-f]{16}")
"""Of a study or an image."""

_LINK_TOKEN = re.compile(rf"({ID.pattern})\.[\w-]{{32}}", re.ASCII)
_LINKS_KEPT = 10_000
# Their responses are large. Results have a queue of their own, since they may wait for a fit.
_BULK_METHODS = (
    ("GetImage", "ListItems", "ListAnswers"),
    ("GetResult", "CompareItems", "GetHistory"),
)


class Role(enum.Enum):
    OWNER = "the server's token"
    RESPONDENT = "a respondent's token"
    RESULTS = "a results token"


@dataclass(frozen=True)
class Caller:
    role: Role
    token: str = field(default="", repr=False)
    study_id: str | None = None
    allowances: Mapping[str, Allowance] = field(default_factory=dict)
    """By method. The owner has none."""
    max_response_bytes: int = MAX_RESPONSE_BYTES

    @property
    def max_message_bytes(self) -> int:
        return MAX_MESSAGE_BYTES if self.role is Role.OWNER else MAX_LINK_MESSAGE_BYTES

    def allowance(self, method: str) -> AbstractAsyncContextManager[None]:
        return nullcontext() if self.role is Role.OWNER else self.allowances[method]

    def check_current(self, record: Record) -> None:
        """A link's token may have been replaced since it was looked up, by any server."""
        current = (record.respondent_token, record.results_token)
        if self.role is not Role.OWNER and self.token not in current:
            raise _unknown()


class Access:
    def __init__(self, store: Store, owner_token: str, link_calls_per_second: float) -> None:
        self._store = store
        self._owner_token = owner_token
        self._owner = Caller(Role.OWNER)
        self._rate = link_calls_per_second
        self._links: dict[str, Caller] = {}

    async def authenticate(self, authorization: str | None) -> Caller:
        scheme, _, token = (authorization or "").partition(" ")
        if scheme.lower() != "bearer" or not (token := token.strip()):
            raise Unauthenticated(
                "no token was sent; send the header `authorization: Bearer TOKEN`"
            )
        if _same(token, self._owner_token):
            return self._owner
        if token not in self._links:
            caller = await self._look_up(token)
            if len(self._links) >= _LINKS_KEPT:
                del self._links[next(iter(self._links))]
            self._links.setdefault(token, caller)
        return self._links[token]

    async def _look_up(self, token: str) -> Caller:
        match = _LINK_TOKEN.fullmatch(token)
        if match and (record := await self._store.record(match[1])):
            tokens = {Role.RESPONDENT: record.respondent_token, Role.RESULTS: record.results_token}
            for role, current in tokens.items():
                if _same(token, current):
                    return Caller(role, token, record.id, _allowances(self._rate))
        raise _unknown()


def new_link_token(study_id: str) -> str:
    return f"{study_id}.{secrets.token_urlsafe(24)}"


def _allowances(per_second: float) -> Mapping[str, Allowance]:
    ordinary = Allowance(per_second)
    allowances = defaultdict[str, Allowance](lambda: ordinary)
    for methods in _BULK_METHODS:
        allowances.update(dict.fromkeys(methods, Allowance(per_second, LINK_BULK_CALLS_AT_ONCE)))
    return allowances


def _same(given: str, expected: str) -> bool:
    return given.isascii() and hmac.compare_digest(given.encode(), expected.encode())


def _unknown() -> Unauthenticated:
    return Unauthenticated(
        "the token is unknown or was replaced; use the server's token, or a study's current link"
    )
