"""How much of a server one link may use."""

import asyncio
import time

from prefbandit import Overloaded
from prefbandit_server.limits import LINK_BURST_SECONDS, MAX_WAITING_CALLS

_UNPACED_CALLS = 4
"""So many in a row don't wait, such as those with which a page starts."""


class Allowance:
    """Lets calls start evenly, at most `per_second` of them, and at most `at_once` together.

    A burst waits its turn. Let in at once, it would stand before every other study's calls;
    refused, it would come straight back.
    """

    def __init__(self, per_second: float, at_once: int = MAX_WAITING_CALLS) -> None:
        self._per_second = per_second
        self._next_start = 0.0
        self._under_way = 0
        self._turns = asyncio.Semaphore(at_once)

    async def __aenter__(self) -> None:
        now, gap = time.monotonic(), 1 / self._per_second
        start = max(self._next_start, now - (_UNPACED_CALLS - 1) * gap)
        if start - now > LINK_BURST_SECONDS or self._under_way >= MAX_WAITING_CALLS:
            raise Overloaded(
                f"this link is past its limit of {self._per_second:,g} calls a second, or "
                f"{MAX_WAITING_CALLS:,} at once; try again shortly"
            )
        self._next_start = start + gap
        self._under_way += 1
        try:
            if start > now:
                await asyncio.sleep(start - now)
            await self._turns.acquire()
        except asyncio.CancelledError:
            self._under_way -= 1
            raise

    async def __aexit__(self, *_: object) -> None:
        self._under_way -= 1
        self._turns.release()
