"""An SQLite file, which one server owns. One thread writes, and commits in groups."""

import asyncio
import sqlite3
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import cast

import sqlalchemy as sa
from filelock import FileLock, Timeout

from prefbandit import Conflict, InvalidInput
from prefbandit_server.storage import migrate, sql, sqlite_append
from prefbandit_server.storage.base import READERS, Hold, Store, Work, cause_of
from prefbandit_server.storage.rows import Change, Record, no_such_study

# A commit costs more than a call. So when many callers are at work, it waits while more come.
_MANY_CALLERS = 4
_GATHER_SECONDS = 0.003
_GATHER_ROUNDS = 4

_SCRUB_SHARE = 0.01
"""Of the writer's time, for scrubbing after studies are deleted. An erasure does not wait."""

_REWRITE_ENTRIES = (
    "BEGIN IMMEDIATE",
    "CREATE TEMP TABLE kept AS SELECT * FROM entries",
    "DELETE FROM entries",
    "INSERT INTO entries SELECT * FROM kept",
    "DROP TABLE kept",
)


def sqlite_path(db: str) -> Path | None:
    """The file that `db` names, or None if it is the URL of another kind of database."""
    if "://" in db and not db.startswith("sqlite:///"):
        return None
    name = db.removeprefix("sqlite:///")
    if name in ("", ":memory:"):
        raise InvalidInput("db must be a file's path, so that answers outlive the server")
    return Path(name).expanduser().resolve()


def read_only_uri(path: Path) -> str:
    return f"{path.as_uri()}?mode=ro"


class SqliteStore(Store):
    def __init__(self, path: Path) -> None:
        with ExitStack() as opened:
            # The file holds the links' tokens. SQLite gives its side files the same mode.
            if not path.exists():
                path.touch(mode=0o600)
            try:
                opened.enter_context(FileLock(f"{path}.lock", timeout=0, thread_local=False))
                # A reader can't roll back a journal. `upgrade` checks again in any case.
                if not Path(f"{path}-journal").exists():
                    _check_known(path)
                super().__init__(_engine(path))
                opened.callback(super().close)
                self._connection = opened.enter_context(self._engine.connect())
                self._connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                # The driver would begin no transaction for a change of schema.
                self._connection.exec_driver_sql("BEGIN IMMEDIATE")
                migrate.upgrade(self._connection)
                self._scrub_due = bool(self._connection.scalar(sa.text("PRAGMA user_version")))
                self._connection.commit()
            except Timeout:
                raise Conflict(
                    f"another server is using {path}; stop it, or give this one another db "
                    "(servers can share only PostgreSQL)"
                ) from None
            except sa.exc.DBAPIError as error:
                raise InvalidInput(f"db {path} can't be opened: {cause_of(error)}") from None
            self._writer = opened.enter_context(ThreadPoolExecutor(1, "prefbandit-writer"))
            self._opened = opened.pop_all()
        self._group: list[tuple[Change, asyncio.Future[None]]] = []
        self._committer: asyncio.Task[None] | None = None
        self._recent_callers: deque[tuple[str, str | None]] = deque(maxlen=2 * _MANY_CALLERS)
        self._next_scrub = 0.0

    @asynccontextmanager
    async def hold(self, study_id: str, known: Record | None) -> AsyncIterator[Hold]:
        def load(connection: sa.Connection) -> Hold:
            if (record := sql.read_record(connection, study_id)) is None:
                raise no_such_study(study_id)
            return Hold(record, sql.read_news(connection, record, None), self._commit)

        # No other server writes here, so what this one knows is current.
        yield await self._read(load) if known is None else Hold(known, (), self._commit)

    async def check(self) -> None:
        await super().check()
        if self._scrub_due and time.monotonic() >= self._next_scrub:
            await self._in_writer(self._scrub)

    def close(self) -> None:
        self._opened.close()

    async def _write(self, work: Work[None]) -> None:
        await self._in_writer(lambda: self._transact(work))

    def _in_writer(self, work: Callable[[], None]) -> Awaitable[None]:
        return asyncio.get_running_loop().run_in_executor(self._writer, work)

    def _transact(self, work: Work[object]) -> None:
        with self._writing(), self._connection.begin():
            work(self._connection)

    async def _commit(self, change: Change) -> None:
        if change.only_appends:
            stored = asyncio.get_running_loop().create_future()
            self._group.append((change, stored))
            self._recent_callers.extend((change.record.id, e.respondent) for e in change.entries)
            self._committer = self._committer or asyncio.create_task(self._commit_groups())
            await stored
            return

        def apply(connection: sa.Connection) -> None:
            sql.apply(connection, change)
            if change.removes:
                self._set_scrub_due(True)

        await self._write(apply)
        if change.erased is not None:
            await self._in_writer(self._scrub)

    async def _commit_groups(self) -> None:
        """What arrives during one commit shares the next."""
        while self._group:
            if len(set(self._recent_callers)) >= _MANY_CALLERS:
                await self._gather()
            group, self._group = self._group, []
            await self._commit_group(group)
        self._committer = None

    async def _gather(self) -> None:
        for _ in range(_GATHER_ROUNDS):
            size = len(self._group)
            await asyncio.sleep(_GATHER_SECONDS)
            if len(self._group) == size:
                return

    async def _commit_group(self, group: list[tuple[Change, asyncio.Future[None]]]) -> None:
        changes = [change for change, _ in group]
        try:
            await self._in_writer(lambda: self._append(changes))
        except Exception as error:
            for _, stored in group:
                stored.set_exception(error)
        else:
            for _, stored in group:
                stored.set_result(None)

    def _append(self, changes: list[Change]) -> None:
        driver = cast(sqlite3.Connection, self._connection.connection.driver_connection)
        with self._writing():
            sqlite_append.append(driver, changes)

    def _scrub(self) -> None:
        """Clears the file of removed entries. Other writes wait for it.

        `secure_delete` alone misses the copies that stay behind when rows move between pages.
        VACUUM would do, but it would copy every image too.
        """

        def rewrite(connection: sa.Connection) -> None:
            for statement in _REWRITE_ENTRIES:
                connection.exec_driver_sql(statement)

        def empty_the_wal(connection: sa.Connection) -> None:
            # Busy while a backup reads it. Then `check` tries again.
            busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
            self._set_scrub_due(bool(busy))

        started = time.monotonic()
        try:
            self._transact(rewrite)
            self._transact(empty_the_wal)
        finally:
            self._next_scrub = started + (time.monotonic() - started) / _SCRUB_SHARE

    def _set_scrub_due(self, due: bool) -> None:
        """Noted in the file too, so that the next server scrubs if this one dies first."""
        self._connection.exec_driver_sql(f"PRAGMA user_version = {due:d}")
        self._scrub_due = due


def _check_known(path: Path) -> None:
    engine = sa.create_engine(
        "sqlite://",
        creator=lambda: sqlite3.connect(read_only_uri(path), uri=True),
        poolclass=sa.NullPool,
    )
    with engine.connect() as connection:
        migrate.check_known(connection)


def _engine(path: Path) -> sa.Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path, timeout=0.5, check_same_thread=False)
        # On macOS, only fullfsync reaches the disk.
        for pragma in ("synchronous = FULL", "fullfsync = ON", "secure_delete = ON"):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    return sa.create_engine(
        "sqlite://",
        creator=connect,
        poolclass=sa.QueuePool,
        pool_size=READERS + 1,
        hide_parameters=True,
    )
