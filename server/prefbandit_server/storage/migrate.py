"""Brings a database's schema up to this release's."""

import threading
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from prefbandit import InvalidInput, Unsupported
from prefbandit_server.storage.schema import VERSION_TABLE, metadata

_SCRIPTS = Path(__file__).with_name("migrations")

# Alembic keeps the running migration in module globals.
_alembic_lock = threading.Lock()


def revision_of(connection: sa.Connection) -> str | None:
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    return context.get_current_revision()


def check_known(connection: sa.Connection) -> None:
    """Refuses a database of a newer release or of another program. It only reads."""
    revision = revision_of(connection)
    if revision is None:
        if taken := sorted(metadata.tables.keys() & set(sa.inspect(connection).get_table_names())):
            raise InvalidInput(
                f"db has another program's table {taken[0]!r}; give prefbandit its own database"
            )
    elif revision not in {script.revision for script in ScriptDirectory(_SCRIPTS).walk_revisions()}:
        raise Unsupported(
            f"db is from a newer release (schema {revision}) and was left untouched; "
            "upgrade prefbandit"
        )


def upgrade(connection: sa.Connection) -> None:
    """The caller has begun a transaction, and keeps other servers out until it ends."""
    check_known(connection)
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    with _alembic_lock:
        command.upgrade(config, "head")
