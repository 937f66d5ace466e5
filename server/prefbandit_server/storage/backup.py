"""A consistent copy of an SQLite store, taken while a server may be writing to it."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from prefbandit import Conflict, InvalidInput, NotFound, Unavailable, Unsupported
from prefbandit_server.storage.location import sqlite_path
from prefbandit_server.storage.sqlite import read_only_uri


def back_up(db: str, target: Path) -> int:
    """Returns how many studies the copy holds. `target` appears whole or not at all."""
    source = sqlite_path(db)
    if source is None:
        raise Unsupported("only an SQLite file is backed up this way; for PostgreSQL, use pg_dump")
    if not source.is_file():
        raise NotFound(f"db {source} does not exist; name the file that the server uses")
    if target.exists():
        raise Conflict(f"{target} exists already; name a new file")
    if not target.parent.is_dir():
        raise InvalidInput(f"the folder {target.parent} does not exist")
    with tempfile.TemporaryDirectory(prefix=".backup-", dir=target.parent) as folder:
        draft = Path(folder, target.name).resolve()
        draft.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(read_only_uri(source), uri=True)) as live:
                # Or the copy would have stray duplicates of entries, which an erasure can't find.
                live.execute("PRAGMA secure_delete = ON")
                live.execute("VACUUM INTO ?", [str(draft)])
            with closing(sqlite3.connect(draft)) as copy:
                (studies,) = copy.execute("SELECT count(*) FROM studies").fetchone()
        except sqlite3.Error as error:
            raise Unavailable(f"db {source} could not be backed up: {error}") from None
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    return int(studies)
