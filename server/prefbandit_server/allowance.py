"""How much of a server one link may use."""

import asyncio
import time

from prefbandit import Overloaded
from prefbandit_server.limits import LINK_BURST_SECONDS, MAX_WAITING_CALLS


class Allowance:
    """A token bucket, and a cap on calls under way. Past `at_once` of those, the rest wait."""

    def __init__(self, per_second: float, at_once: int = MAX_WAITING_CALLS) -> None:
        self._per_second = per_second
        self._most = self._left = per_second * LINK_BURST_SECONDS
        self._at = time.monotonic()
        self._under_way = 0
        self._turns = asyncio.Semaphore(at_once)

    async def __aenter__(self) -> None:
        now = time.monotonic()
        self._left = min(self._most, self._left + (now - self._at) * self._per_second)
        self._at = now
        if self._left < 1 or self._under_way >= MAX_WAITING_CALLS:
            raise Overloaded(
                f"this link is past its limit of {self._per_second:,g} calls a second, or "
                f"{MAX_WAITING_CALLS:,} at once; try again shortly"
            )
        self._left -= 1
        self._under_way += 1
        try:
            await self._turns.acquire()
        except asyncio.CancelledError:
            self._under_way -= 1
            raise

    async def __aexit__(self, *_: object) -> None:
        self._under_way -= 1
        self._turns.release()
