"""Runs each study's calls in order, stores what they did, and only then lets them return.

A study's waiting calls share a turn: one hold, and one commit. Turns run in tasks of their own,
so a caller who vanishes interrupts nothing.
"""

import asyncio
import time
from collections import OrderedDict, deque
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from prefbandit import Error, Overloaded
from prefbandit_server import limits
from prefbandit_server.loaded_study import LoadedStudy
from prefbandit_server.storage import Hold, Store
from prefbandit_server.workers import Workers

T = TypeVar("T")
Operation = Callable[[LoadedStudy], Coroutine[Any, Any, T]]
"""It awaits nothing but `Workers.in_thread`, since it may be run whole in a thread."""

_IDLE_SECONDS = 900.0
_CALLS_PER_TURN = 64
_QUICK_CATCH_UP_BYTES = 10_000


@dataclass(slots=True)
class _Call:
    operation: Operation[Any]
    alone: bool
    future: asyncio.Future[Any]
    value: Any = None
    error: Exception | None = None


@dataclass(slots=True)
class _Slot:
    calls: deque[_Call] = field(default_factory=deque)
    task: asyncio.Task[None] | None = None
    loaded: LoadedStudy | None = None
    size: int = 0
    used_at: float = 0.0


class Host:
    def __init__(self, store: Store, workers: Workers, cache_bytes: int) -> None:
        self._store = store
        self._workers = workers
        self._cache_bytes = cache_bytes
        self._slots: OrderedDict[str, _Slot] = OrderedDict()
        """The least recently used first."""
        self._size = 0

    def __len__(self) -> int:
        return len(self._slots)

    def run(self, study_id: str, operation: Operation[T], alone: bool = False) -> Awaitable[T]:
        """`alone` gives it a turn to itself: for large changes, and those the store may refuse."""
        if (slot := self._slots.get(study_id)) is None:
            slot = self._slots[study_id] = _Slot()
        if len(slot.calls) >= limits.MAX_WAITING_CALLS:
            raise Overloaded(
                f"{limits.MAX_WAITING_CALLS:,} calls are waiting for this study; try again shortly"
            )
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        slot.calls.append(_Call(operation, alone, future))
        slot.task = slot.task or asyncio.create_task(self._serve(study_id, slot))
        return future

    def drop_idle(self) -> None:
        """Drops the studies that are long unused or don't fit. Their logs can rebuild them."""
        stale = time.monotonic() - _IDLE_SECONDS
        excess, dropped = self._size - self._cache_bytes, []
        newest = next(reversed(self._slots), None)
        for study_id, slot in self._slots.items():
            if slot.used_at > stale and (excess <= 0 or study_id == newest):
                break
            if slot.task is None:
                excess -= slot.size
                dropped.append(study_id)
        for study_id in dropped:
            self._size -= self._slots.pop(study_id).size

    async def finish(self) -> None:
        while tasks := [slot.task for slot in self._slots.values() if slot.task]:
            await asyncio.wait(tasks)

    async def _serve(self, study_id: str, slot: _Slot) -> None:
        while slot.calls:
            await self._take_turn(study_id, slot, _next_calls(slot.calls))
        slot.task, slot.used_at = None, time.monotonic()
        size = 0 if slot.loaded is None else slot.loaded.size
        self._size += size - slot.size
        slot.size = size
        if slot.loaded is None:
            del self._slots[study_id]
        else:
            self._slots.move_to_end(study_id)
        if self._size > self._cache_bytes:
            self.drop_idle()

    async def _take_turn(self, study_id: str, slot: _Slot, calls: list[_Call]) -> None:
        # The slot gets the study back only if memory and the store agree again.
        loaded, slot.loaded = slot.loaded, None
        try:
            async with self._store.hold(study_id, loaded.stored if loaded else None) as hold:
                loaded = await self._catch_up(loaded, hold)
                is_apart = self._is_apart(loaded)
                await _run(calls, loaded, is_apart)
                if calls[0].alone or is_apart:
                    change = await loaded.workers.in_thread(loaded.take_change)
                else:
                    change = loaded.take_change()
                if change is not None:
                    await hold.commit(change)
            sound = all(isinstance(call.error, Error | None) for call in calls)
            if sound and not (change and change.deleted):
                slot.loaded = loaded
        except Exception as error:
            for call in calls:
                call.error = error
        for call in calls:
            if call.future.cancelled():
                continue
            if call.error is None:
                call.future.set_result(call.value)
            else:
                call.future.set_exception(call.error)

    async def _catch_up(self, loaded: LoadedStudy | None, hold: Hold) -> LoadedStudy:
        record, entries, _ = hold
        if loaded is None or (entries and entries[0].position == 0):
            return await self._workers.in_thread(
                lambda: LoadedStudy(record, entries, self._workers)
            )
        size = sum(len(entry.body) for entry in entries)
        if size > (0 if self._is_apart(loaded) else _QUICK_CATCH_UP_BYTES):
            await loaded.workers.in_thread(lambda: loaded.catch_up(record, entries))
        else:
            loaded.catch_up(record, entries)
        return loaded

    def _is_apart(self, loaded: LoadedStudy) -> bool:
        """Whether its method is someone else's. Any call may then be slow, even for a status."""
        return loaded.workers is not self._workers


def _next_calls(waiting: deque[_Call]) -> list[_Call]:
    calls = [waiting.popleft()]
    while waiting and len(calls) < _CALLS_PER_TURN and not (calls[0].alone or waiting[0].alone):
        calls.append(waiting.popleft())
    return calls


async def _run(calls: list[_Call], loaded: LoadedStudy, is_apart: bool) -> None:
    for call in calls:
        if call is not calls[0]:
            # Other studies' calls get in between those of a busy one.
            await asyncio.sleep(0)
        if not call.future.cancelled():
            try:
                work = call.operation(loaded)
                if is_apart:
                    work = loaded.workers.in_thread(partial(asyncio.run, work))
                call.value = await work
            except Exception as error:
                call.error = error
