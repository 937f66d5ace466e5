"""An SQLite file, which one server owns. One thread writes, and commits in groups."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock, Timeout

from prefbandit import Conflict, InvalidInput
from prefbandit_server.storage import migrate, sql
from prefbandit_server.storage.base import READERS, Hold, Store, Work, cause_of
from prefbandit_server.storage.rows import Change, Record, no_such_study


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
                _check_known(path)
                super().__init__(_engine(path))
                opened.callback(super().close)
                self._connection = opened.enter_context(self._engine.connect())
                self._connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                # The driver would begin no transaction for a change of schema.
                self._connection.exec_driver_sql("BEGIN IMMEDIATE")
                migrate.upgrade(self._connection)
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
        # The last server may have died between a removal and its scrubbing.
        self._scrub_due = True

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
        if self._scrub_due:
            await self._write(self._scrub)

    def close(self) -> None:
        self._opened.close()

    async def _write(self, work: Work[None]) -> None:
        def write() -> None:
            with self._writing(), self._connection.begin():
                work(self._connection)

        await asyncio.get_running_loop().run_in_executor(self._writer, write)

    async def _commit(self, change: Change) -> None:
        if change.only_appends:
            stored = asyncio.get_running_loop().create_future()
            self._group.append((change, stored))
            self._committer = self._committer or asyncio.create_task(self._commit_groups())
            await stored
            return
        await self._write(lambda connection: sql.apply(connection, change))
        if change.removes:
            self._scrub_due = True
            await self._write(self._scrub)

    async def _commit_groups(self) -> None:
        """What arrives during one commit shares the next."""
        while self._group:
            group, self._group = self._group, []
            await self._commit_group(group)
        self._committer = None

    async def _commit_group(self, group: list[tuple[Change, asyncio.Future[None]]]) -> None:
        changes = [change for change, _ in group]
        try:
            await self._write(lambda connection: sql.append(connection, changes))
        except Exception as error:
            for _, stored in group:
                stored.set_exception(error)
        else:
            for _, stored in group:
                stored.set_result(None)

    def _scrub(self, connection: sa.Connection) -> None:
        """Empties the write-ahead log of removed rows. If a backup is reading it, `check` will."""
        busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
        self._scrub_due = bool(busy)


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
