"""The service, whatever the transport. Both fronts hand each call to `Service.call`."""

import asyncio
import logging
import time
from contextlib import nullcontext

from google.protobuf.message import DecodeError, Message

from prefbandit import Error, InvalidInput, Overloaded, PermissionDenied, checks
from prefbandit_api.errors import ServerFault, to_status
from prefbandit_server.access import ID, Access, Caller, Role
from prefbandit_server.config import Config
from prefbandit_server.handlers import METHODS, Context, Rpc
from prefbandit_server.host import Host
from prefbandit_server.observe import Metrics
from prefbandit_server.storage import Store
from prefbandit_server.workers import Workers

_BULK = {"GetImage", "ListItems", "ListAnswers"}

logger = logging.getLogger(__name__)


class Service:
    def __init__(self, store: Store, config: Config, token: str, public_url: str) -> None:
        self._store = store
        self._public_url = public_url.rstrip("/")
        self._access = Access(store, token, config.link_rate)
        self.workers = Workers(config.workers)
        self._host = Host(store, self.workers, config.cache_mb * 2**20)
        self.in_flight = 0
        self.metrics = Metrics(self._host.__len__)
        self.metrics.in_flight.set_function(lambda: self.in_flight)

    async def authenticate(self, authorization: str | None, method: str = "unknown") -> Caller:
        """For a front to call before it reads a request, so that strangers' are never buffered."""
        started = time.perf_counter()
        try:
            return await self._access.authenticate(authorization)
        except Error as error:
            self.metrics.count(method, to_status(error)[0], time.perf_counter() - started)
            raise

    async def call(
        self, method: str, request: Message | bytes, authorization: str | None
    ) -> Message:
        """Returns the response, or raises a `prefbandit.Error` that is fit for the caller."""
        caller = await self.authenticate(authorization, method)
        rpc, code, started = METHODS[method], "CANCELLED", time.perf_counter()
        subject: object = None
        self.in_flight += 1
        try:
            async with (caller.bulk_calls if method in _BULK else caller.calls) or nullcontext():
                subject = request = _admit(rpc, caller, request)
                response = await self._handle(rpc, caller, request)
            code, subject = "OK", getattr(response, "study", request)
            return response
        except Error as error:
            code = to_status(error)[0]
            raise
        finally:
            self.in_flight -= 1
            self._report(rpc, caller, subject, code, time.perf_counter() - started)

    async def check(self) -> bool:
        """Whether the database works. A server calls this every second, and it tidies up too."""
        self._host.drop_idle()
        try:
            await asyncio.wait_for(self._store.check(), 10)
        except (Error, TimeoutError):
            self.metrics.database_up.set(0)
            return False
        self.metrics.database_up.set(1)
        return True

    async def close(self) -> None:
        self.workers.close()
        await self._host.finish()

    async def _handle(self, rpc: Rpc, caller: Caller, request: Message) -> Message:
        context = Context(caller, self._host, self._store, self.workers, self._public_url)
        try:
            return await rpc.handler(context, request)
        except Error:
            raise
        except MemoryError:
            logger.error("out of memory", extra={"fields": {"method": rpc.name}})
            raise Overloaded("the server is out of memory; try later, or with less") from None
        except Exception:
            logger.exception("a call met a fault", extra={"fields": {"method": rpc.name}})
            raise ServerFault("the server met a fault of its own; see its log") from None

    def _report(self, rpc: Rpc, caller: Caller, subject: object, code: str, seconds: float) -> None:
        self.metrics.count(rpc.name, code, seconds)
        level = logging.INFO if rpc.roles == (Role.OWNER,) else logging.DEBUG
        if logger.isEnabledFor(level):
            study_id = getattr(subject, "study_id", getattr(subject, "id", ""))
            fields = {
                "method": rpc.name,
                "role": caller.role.name.lower(),
                # Anything else in that field could be a token, pasted by mistake.
                "study": study_id if ID.fullmatch(study_id) else None,
                "code": code,
                "seconds": round(seconds, 6),
            }
            logger.log(level, "call", extra={"fields": fields})


def _admit(rpc: Rpc, caller: Caller, request: Message | bytes) -> Message:
    if caller.role not in rpc.roles:
        needed = " or ".join(role.value for role in rpc.roles)
        raise PermissionDenied(f"{caller.role.value} can't call {rpc.name}; use {needed}")
    if isinstance(request, bytes):
        checks.check_size("the request's bytes", len(request), caller.max_message_bytes)
        try:
            request = rpc.request_type.FromString(request)
        except DecodeError:
            raise InvalidInput(f"the request is not a {rpc.name}Request") from None
    if caller.study_id is not None and getattr(request, "study_id", None) != caller.study_id:
        raise PermissionDenied("study_id is not that of this token's study; use that study's link")
    return request
